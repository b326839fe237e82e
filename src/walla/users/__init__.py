"""Simulated users: their goals, their populations, and the models that choose their turns."""
