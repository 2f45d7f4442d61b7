"""What the text of one file says: parsing, bindings and arguments."""
