"""Walla tests task-oriented bots with crowds of simulated users."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that a bot's
# `from walla import Act` and `walla --help` stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
