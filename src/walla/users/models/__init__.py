"""User models. To add one, subclass `base.Model` in a file here, and list it in `MODELS`."""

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
