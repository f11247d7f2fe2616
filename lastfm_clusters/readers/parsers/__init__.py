"""A parser for each file syntax. Each gives the rows of a file as a `table.Table`."""
