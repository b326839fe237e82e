"""Dialogue policies: `training` one, the `matrix` across user models, and both as `blocks`."""
