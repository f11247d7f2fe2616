"""Readers for users' files: listening exports, artist lists, tag tables and numeric tables.

`source.read_artists` and `source.read_tracks` are the entry points. They list the files of a source (`archive`),
open each as a `Table` (`parsers`) in a known format (`formats`) or an inferred one (`columns`), and count its rows
(`counting`). `parsers.numeric` reads tables of numbers, and `parsers.memory` reads Python objects.

To support another service's export, add an entry to `formats.FORMATS`. To support another file syntax,
subclass `parsers.table.Table` and add a branch to `source.detect_table`.
"""
