"""One module a command. At import they need only click, which keeps the help fast."""
