"""Holding dialogues: the loop, the workers that run it, and runs."""
