"""The JSON files that probe keeps: loading, checking, saving and locking them."""
