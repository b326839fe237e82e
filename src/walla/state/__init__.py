"""What is known at each point of a dialogue, computed alike for logs and live dialogues.

Users, checks, the judge, models and policies all read one `DialogueState`. It has two sides:
`tracker` holds the slots as the bot heard them, and `task` holds how the user's goal stands.

    >>> from walla import Act, Dialogue, Goal, Utterance
    >>> from walla.dialogue.domain import Domain, Slot, only_task
    >>> from walla.state.dialogue_state import DialogueState
    >>> from walla.state.ontology import Ontology
    >>> slots = {"city": Slot(values=["Oslo", "Lyon"])}
    >>> ontology = Ontology(Domain(slots=slots, tasks=only_task(slots)))
    >>> state = DialogueState(ontology, Dialogue("1", [], Goal({"city": "Oslo"})))
    >>> state.add(Utterance("user", [Act("inform", "city", "OSLO")]))
    >>> state.add(Utterance("bot", [Act("confirm", "city", "Lyon")]))
    >>> state.tracker.values["city"], state.task.prompt
    ('oslo', 'wrong_confirm')

`ontology`, `values`, `turns` and `database` put a domain and its acts into a form that can be
compared. `vocabulary`, `tokens` and `features` turn a state into a model's input.
"""
