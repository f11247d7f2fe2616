"""Features, cluster names, changes, explanations and trends. Output formats belong to `reports`."""
