"""`diff`, `snapshot`, `history` and `init`: what changed, and what was accepted."""
