"""Readers for users' files: listening exports, artist lists, tag tables and numeric tables.

`source.read_artists` is the entry point. It lists the files of a source (`archive`), opens each as a `Table`
(`detect`), and aggregates the rows into artists (`rows`, `merge`, `play_tally`; `tag_tally`).

To support another service's export, add an entry to `formats.FORMATS`. To support another file syntax,
subclass `table.Table` and add a branch to `detect.detect_table`.
"""
