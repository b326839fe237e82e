"""Runs side by side: the `changes` between two, whether they are a `regression`, and a `sweep`."""
