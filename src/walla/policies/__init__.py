"""Learned bots."""
