"""The command line: parse the arguments, call the pipeline, and print the result."""
