"""What each call may run, and which calls reach a model."""
