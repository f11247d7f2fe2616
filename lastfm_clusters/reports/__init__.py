"""Renderers that turn analysis results into text, JSON, CSV, SVG and HTML strings."""
