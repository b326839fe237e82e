"""Reinforcement learning: the agent plays the bot, against the users that test real ones.

Importing this package registers `walla/Dialogue-v0` with Gymnasium.
"""

from walla.errors import WallaError, how_to_install

ID = "walla/Dialogue-v0"

try:
    import gymnasium
except ImportError as error:
    raise WallaError(f"Reinforcement learning needs Gymnasium. {how_to_install('rl')}") from error

gymnasium.register(
    ID,
    entry_point="walla.rl.environments:DialogueEnv",
    vector_entry_point="walla.rl.environments:DialogueVectorEnv",
)
