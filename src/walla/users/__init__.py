"""Simulated users: who they are, what they want, and how they choose their turns.

A `Crowd` draws each numbered user's goal and habits from a population. A `UserSimulator` picks one
of the named `moves` for each turn, by the 1997 paper's probabilities; `learned.LearnedSimulator`
asks a trained model from `models` instead.

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> from walla.state.ontology import Ontology
    >>> from walla.users.crowd import Crowd
    >>> from walla.users.simulator import UserSimulator
    >>> project = walla.load_project(FLIGHTS)
    >>> user = Crowd(project, Ontology(project.domain)).user(seed=0, number=0)
    >>> user.state.add(walla.Utterance("bot", [walla.Act("request", "origin")]))
    >>> [turn] = UserSimulator().respond([user])
    >>> turn.move, turn.acts[0].slot
    ('answer', 'origin')
"""
