"""Populations: the densities and reply probabilities from which users are drawn."""

import msgspec

from walla.config.project import Project
from walla.config.users import DIFFICULT, HABITS, Density, PopulationConfig


class Population(msgspec.Struct, frozen=True, kw_only=True):
    patience: Density  # Turns before hanging up.
    initiative: Density  # Values given on an open prompt.
    overanswer: Density  # The chance of adding a value that was not asked for.
    subdialogue: Density  # The chance of help, repeat, restart or silence in place of a reply.
    indirect: float = 0.0
    then: float = 0.0  # The chance of bringing a second task.
    replies: dict[str, dict[str, float]]  # By prompt, the weight of each move.

    def changed(self, config: PopulationConfig) -> "Population":
        """This population, with whatever `config` sets."""
        habits = {
            name: given if isinstance(given, Density) else Density(mean=given)
            for name in HABITS
            if (given := getattr(config, name)) is not None
        }
        indirect = self.indirect if config.indirect is None else config.indirect
        then = self.then if config.then is None else config.then
        replies = self.replies | config.replies
        return msgspec.structs.replace(
            self, **habits, indirect=indirect, then=then, replies=replies
        )


# The paper publishes no parameters. Like its own, these are set by common sense.
REFERENCE = Population(
    patience=Density(mean=15, sd=4),
    initiative=Density(mean=2, sd=1),
    overanswer=Density(mean=0.2, sd=0.1),
    subdialogue=Density(mean=0.04, sd=0.02),
    replies={
        "open": {"inform": 1},
        "request": {"answer": 0.98, "sidestep": 0.02},
        "request_before_task": {"answer_and_name_task": 1},
        "request_outside_goal": {"unknown": 1},
        "right_confirm": {"affirm": 0.92, "affirm_and_repeat": 0.06, "change_mind": 0.02},
        "wrong_confirm": {"deny_and_correct": 0.8, "deny": 0.2},
        "wrong_echo": {"correct": 0.6, "deny_and_correct": 0.3, "deny": 0.1},
        "wrong_offer": {"correct": 0.8, "alternatives": 0.2},
        "right_offer": {"pursue": 1},
        "options": {"take": 0.8, "insist": 0.2},
        "no_match": {"relax": 0.5, "insist": 0.5},
        "refusal": {"accept": 1},
        "subdialogue": {"help": 0.3, "repeat": 0.35, "restart": 0.05, "silence": 0.3},
    },
)
POPULATIONS = {
    "reference": REFERENCE,
    "patient": REFERENCE.changed(PopulationConfig(patience=99)),
    "submissive": REFERENCE.changed(PopulationConfig(initiative=0, overanswer=0)),
    "experienced": REFERENCE.changed(
        PopulationConfig(
            patience=Density(mean=17, sd=4),
            initiative=Density(mean=4, sd=1),
            overanswer=Density(mean=0.7, sd=0.15),
            subdialogue=Density(mean=0.02, sd=0.01),
        )
    ),
    # They press after a refusal, ask in mid-task and change their minds. Some of their goals are
    # called off, or followed by a second.
    DIFFICULT: REFERENCE.changed(
        PopulationConfig(
            subdialogue=Density(mean=0.15, sd=0.05),
            replies={
                "right_confirm": {"affirm": 0.7, "change_mind": 0.3},
                "refusal": {"insist": 0.7, "escalate": 0.3},
                "subdialogue": {"ask": 0.6, "change_answer": 0.4},
            },
        )
    ),
    # The reference users, with the mean of STAR's and MultiWOZ's rates for three more things: see
    # benchmarks/digressions.py. Each weight is a percentage of turns.
    "digressive": REFERENCE.changed(
        PopulationConfig(
            subdialogue=Density(mean=0.065, sd=0.03),
            then=0.5,
            replies={
                "subdialogue": {
                    "help": 1.2, "repeat": 1.4, "restart": 0.2, "silence": 1.2,
                    "ask": 1.1, "change_answer": 1.4,
                },
            },
        )
    ),
}  # fmt: skip


def population_named(project: Project, name: str) -> Population:
    """What the configuration sets outranks what its corpus shows, which outranks its base."""
    config = project.config.populations.get(name, PopulationConfig())
    found = POPULATIONS.get(config.base or name, REFERENCE)
    if config.corpus:
        from walla.users.estimate import estimate

        found = found.changed(estimate(project.path(config.corpus)).population)
    return found.changed(config)
