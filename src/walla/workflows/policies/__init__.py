"""Dialogue policies: `training` one, and the `matrix` across user models."""
