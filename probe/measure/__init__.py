"""`verify`: runs loops against a scripted model, and counts their calls."""
