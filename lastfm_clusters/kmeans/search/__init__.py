"""The default algorithm: `search` applies `moves` to a `problem`, to lower its `objective`."""
