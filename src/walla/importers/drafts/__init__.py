"""A first `walla.toml`: one module for each kind of thing that it can be drawn from."""
