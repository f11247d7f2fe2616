"""Tag normalization, filtering, the genre tree and the user's overrides. No module uses the network."""
