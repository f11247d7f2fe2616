"""The files of a clustering report. `files` lists them."""
