"""Real logs into a corpus, a store back out, and a first `walla.toml` from what a team has."""
