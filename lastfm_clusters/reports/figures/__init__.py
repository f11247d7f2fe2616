"""Self-contained SVG figures for browsers, print and vector editors."""
