"""`walla.toml`: a module for each group of sections, and `project`, which reads the file."""
