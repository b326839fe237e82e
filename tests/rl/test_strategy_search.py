import numpy as np
import pytest
from form_bots import config

from walla.rl.episodes import Simulation, context_for
from walla.rl.evaluation import choosing, evaluate, play
from walla.rl.strategies import Strategy
from walla.rl.strategy_search import _play, _replay, best_strategy


def test_the_search_improves_on_the_default_strategy():
    contexts = [context_for(config())]
    found = best_strategy(contexts, 100, 0, "success", starts=1)
    ours, default = (evaluate(s, contexts, 300, 1, "success") for s in (found, Strategy()))
    # With no errors, confirming is a waste of a turn.
    assert ours.mean_return > default.mean_return + 0.8


@pytest.mark.parametrize("shape", ["form", "tasks"])
def test_holding_only_the_altered_dialogues_gives_what_holding_all_does(domains, shape):
    simulation = Simulation(context_for(domains[shape], {"channel.error_rate": 0.3}), 0, "success")
    first = played = _play(Strategy(), simulation, np.arange(50, 200))
    for rival in (Strategy(closes_if_stuck=2), Strategy(trusts="repeated"), Strategy(echoes=False)):
        played = _replay(rival, played)
        whole = play(choosing(rival), simulation, range(50, 200)).returns
        assert np.array_equal(played.returns, whole)
        assert not np.array_equal(played.returns, first.returns)
