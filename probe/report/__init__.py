"""Results as terminal text, Markdown and JSON. It knows no feature."""
