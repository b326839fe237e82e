"""The commands, by subject. `walla --help` cuts a first sentence of over 60 characters."""
