"""One function for each command. Each calls the lower layers in order, logs, and returns a value."""
