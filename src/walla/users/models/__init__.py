"""User models: each gives probabilities over the user's next action, and nothing else.

`ngram` and `networks` hold the 2006 paper's models and the default neural one, and `bayes` a
Bayesian network. To add one, subclass `base.Model` in a file here, and list it in `MODELS`.

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> logs = walla.run(FLIGHTS, n=10).store
    >>> walla.train(logs, "users.walla", model="ngram-2").dialogues
    40
    >>> walla.score("users.walla", logs).perplexity > 1
    True
"""

from walla.users.models.base import Model
from walla.users.models.bayes import Bayes
from walla.users.models.networks import Linear, Neural
from walla.users.models.ngram import Ngram

MODELS: dict[str, type[Model]] = {
    **{f"{kind}-{n}": Ngram for kind in ("ngram", "advanced") for n in range(2, 6)},
    "linear": Linear,
    "bayes": Bayes,
    "neural": Neural,
}
BEST = "neural"
