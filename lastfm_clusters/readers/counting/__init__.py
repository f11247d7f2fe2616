"""Counting the rows of tables: as artists with their plays, as tracks, or as tags."""
