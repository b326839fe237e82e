"""What a run against a paid model will take, what it has taken, and its cap."""

from walla.bots.client import Stopped
from walla.config.cost import CostConfig
from walla.config.project import Project
from walla.dialogue.transcript import Dialogue, TokenUse
from walla.store.store import Store

LARGE_RUN = 200  # Calls to the bot.
_TURNS_BESIDE_SLOTS = 3  # Naming the task, identifying oneself, and saying yes.


def tokens_used(store: Store) -> TokenUse:
    read = written = 0
    for part in store.parts():
        table = store.table("turns", part, ["input_tokens", "output_tokens"])
        read += int(table["input_tokens"].drop_null().to_numpy().sum())
        written += int(table["output_tokens"].drop_null().to_numpy().sum())
    return TokenUse(read, written)


def notice_of_calls(project: Project, dialogues: int) -> str | None:
    """What to tell the team before a large run that may cost money."""
    config, tasks = project.config, project.domain.tasks.values()
    if not (config.cost or config.tests_agent or config.bot.model or config.language.model):
        return None
    slots = sum(len(task.slots) for task in tasks) / len(tasks)
    likely = round(dialogues * min(slots + _TURNS_BESIDE_SLOTS, config.run.max_turns))
    if likely < LARGE_RUN:
        return None
    cap = config.cost.max if config.cost else None
    return (
        f"{dialogues:,} dialogues will take about {likely:,} calls to the bot, and at most "
        f"{dialogues * config.run.max_turns:,}. An agent calls its model again after each tool. "
        + ("To cap the cost, set [cost] max." if cap is None else f"The cost is capped at {cap:g}.")
    )


class SpendingCap:
    """Counts the dialogues that a worker holds, on top of what the run had spent before."""

    def __init__(self, prices: CostConfig, spent: float) -> None:
        self.prices, self.spent = prices, spent
        self.dearest = 0.0  # Of the dialogues counted here.

    def allows(self, under_way: int) -> bool:
        """Whether another dialogue may begin. Near the cap, they go one by one."""
        if not under_way:
            return not self.is_reached
        return 0 < self.dearest * (under_way + 1) <= (self.prices.max or 0) - self.spent

    def add(self, dialogue: Dialogue) -> None:
        used = [turn.token_use for turn in dialogue.turns if turn.token_use]
        cost = sum(map(self.prices.of, used))
        self.spent, self.dearest = self.spent + cost, max(self.dearest, cost)
        if not (used or self.spent) and len(dialogue.bot_turns) > 1:
            raise Stopped(
                "cost.max cannot be kept, because the bot reports no token use. Return "
                "Reply(token_use=...), or remove it and cap the calls with bot.max_requests."
            )

    @property
    def is_reached(self) -> bool:
        return self.prices.max is not None and self.spent >= self.prices.max

    def stop(self) -> Stopped:
        return Stopped(
            f"The run has spent {self.spent:.4g}, and cost.max is {self.prices.max:g}. "
            "Raise it to go on, or see what was found so far with `walla diagnose`."
        )
