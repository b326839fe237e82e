"""Reinforcement learning: the agent plays the bot, against the users that test real ones.

Importing this package registers `walla/Dialogue-v0` with Gymnasium.
"""

from walla.errors import WallaError

ID = "walla/Dialogue-v0"
INSTALL = 'Install the extra, in a clone of Walla: pip install ".[rl]"'

try:
    import gymnasium
except ImportError as error:
    raise WallaError(f"Reinforcement learning needs Gymnasium. {INSTALL}") from error

gymnasium.register(
    ID,
    entry_point="walla.rl.environments:DialogueEnv",
    vector_entry_point="walla.rl.environments:DialogueVectorEnv",
)
