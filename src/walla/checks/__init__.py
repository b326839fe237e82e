"""The rules that any sound bot keeps, and the judge that says how each task went.

`Checker` applies every rule to a finished dialogue. The built-in rules are in `rules`, one function
each, and are written like a team's own (see `rule`). They read a `RuleState`, which `hearing` and
`replies` keep up to date: a `DialogueState` with a `SlotHistory` for each slot.

>>> from walla import Act
>>> from walla.checks.checker import Checker
>>> from walla.config.project import load_project
>>> from walla.dialogue.transcript import Dialogue, Utterance
>>> from walla.state.ontology import Ontology
>>> project = load_project({"slots": {"size": {"values": ["small", "large"]}}})
>>> question = Utterance("bot", [Act("request", "size")])
>>> answer = Utterance("user", [Act("inform", "size", "large")])
>>> checker = Checker.for_run(project, Ontology(project.domain))
>>> checker.check(Dialogue("1", [question, answer, question]))
[Violation(cause='size', turn=1, kind='ignored_value', severity='bug')]
"""
