"""Experiments: pairs of dialogues that differ in one thing, and whose results must agree.

    >>> import walla
    >>> from walla.demo import FLIGHTS
    >>> from walla.engine.context import RunContext
    >>> from walla.engine.supervisor import Supervisor
    >>> from walla.experiments.running import run_experiments
    >>> with Supervisor(RunContext(walla.load_project(FLIGHTS))) as supervisor:
    ...     outcome = run_experiments(supervisor, calls=300)
    >>> [finding.key for finding in outcome.findings if finding.severity == "bug"]
    []

Each function of `built_in` is given a `Baseline`, the plain way through a task, and yields the
`Change`s to try. `user` makes them, `results` reads what the bot gave back, and `judging` says
what is wrong with that. `bench` holds the dialogues and confirms a fault, and `running` chooses
what to hold next. `replaying` holds one finding's pair again.
"""
