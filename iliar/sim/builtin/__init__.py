"""The simulator that needs no GPU or display."""
