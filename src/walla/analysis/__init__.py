"""What stored dialogues say about a bot, or about a user model.

An `assessment` is all that is known of one store: its `summary`, the findings of `diagnosis` under
the `rules`, its `quality`, `latency` and `words`, and its `gates`. `flow` and `sampling` pick what
a page shows of it. `comparison` sets two stores side by side, and `models` sets simulated users
beside real ones.
"""
