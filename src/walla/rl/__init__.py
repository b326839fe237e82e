"""Reinforcement learning: the agent plays the bot, against the users that test real ones.

Importing this package registers `walla/Dialogue-v0` with Gymnasium. `environments` and `ppo` both
step `episodes`, paid by `rewards`. `training` keeps the best policy, `evaluation` says what one
earns, `strategies` are the hand-written baseline, and `explanation` turns a policy into rules.

>>> import gymnasium
>>> config = {"slots": {"city": {"values": ["Oslo", "Lyon"]}}}
>>> env = gymnasium.make("walla.rl:walla/Dialogue-v0", config=config)
>>> observation, info = env.reset(seed=0)
>>> [name for name, is_open in zip(env.unwrapped.action_names, info["action_mask"]) if is_open]
['greet', 'request(city)']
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
