"""The judge: how each task of a dialogue went, and so how the dialogue did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from walla.bots.client import unread_reason
from walla.checks.rules.endings import turns_by_task
from walla.checks.saved import SavedCommits
from walla.dialogue.acts import TASK, Outcome, Value
from walla.dialogue.transcript import Dialogue, Utterance
from walla.state.claims import claims_in
from walla.state.dialogue_state import DialogueState
from walla.state.expected_writes import compare_writes
from walla.state.task import TaskState
from walla.state.tools import FAILED_TOOL, INJECTED_TIMEOUT, Tools
from walla.state.turns import ParsedAct
from walla.state.values import NO_VALUE

_MOST_UNREAD = 25  # Replies in a dialogue that Walla is unsure of, before it stops trying.
_MOST_UNREAD_CHARACTERS = 4 << 20  # In those before the last, so one long reply is still judged.


@dataclass
class Judge:
    """`same` holds the team's comparison for each resolved slot that has one."""

    in_words: bool = False
    same: Mapping[str, Callable[[Value | None, Value | None], bool]] = field(default_factory=dict)
    tools: Tools = field(default_factory=lambda: Tools({}))

    def conclude(self, state: DialogueState, *, at_turn_limit: bool = False) -> None:
        """Give a dialogue that has ended its outcomes and its score.

        An outcome that is set already says why the last task could not go on, as after a crash.
        """
        dialogue, saved = state.dialogue, SavedCommits(state)
        outcomes = [self.judge(state, task, saved, at_turn_limit) for task in state.tasks]
        for number, task in enumerate(state.tasks):
            if task.goal.writes is not None:
                outcomes[number] = self._by_writes(state, number, outcomes[number])
            if FAILED_TOOL in dialogue.notes:
                outcomes[number] = self._after_tool_fault(state, number, outcomes[number])
        if state.has_next_task:
            hung_up = not state.tracker.bot.roles.isdisjoint(("bye", "handoff"))
            untried: Outcome = "turn_limit" if at_turn_limit else "gave_up"
            untried = "bot_closed" if hung_up else dialogue.outcome or untried
            outcomes += [untried] * (len(state.goals) - len(outcomes))
        failures = [outcome for outcome in outcomes if outcome != "success"]
        dialogue.outcome = failures[0] if failures else "success"
        dialogue.task_outcomes = outcomes if len(outcomes) > 1 else []
        dialogue.score = float(state.score)
        if dialogue.outcome == "not_understood":
            unread = _first_unread(dialogue) or Utterance("bot")
            dialogue.error = dialogue.error or why_unread(unread)
        elif not {"bot_error", "unreachable"} & set(outcomes):
            dialogue.error = None

    def judge(
        self, state: DialogueState, task: TaskState, saved: SavedCommits, at_turn_limit: bool
    ) -> Outcome:
        """One task's outcome. What the back end saved outranks what the bot said."""
        dialogue, is_last = state.dialogue, task is state.task
        interruption, commits = dialogue.outcome if is_last else None, saved.of(task)
        if interruption and not (commits and interruption == "not_understood"):
            return interruption
        claimed = "done" in task.bot.roles
        acts: Sequence[ParsedAct] = task.bot.committed
        if commits:
            acts = saved.as_acts(task)
            outcome = "wrong_result" if len(commits) > 1 else _commit(task, acts, in_words=True)
        elif claimed:
            outcome = _commit(task, acts, in_words=self.in_words)
        else:
            left = not is_last or "bye" in task.user.roles
            outcome = _without_commit(task, left=left, at_turn_limit=at_turn_limit and is_last)
            if (
                outcome == "no_match"
                and is_last
                and any(t.move == "give_up" for t in dialogue.turns)
            ):
                outcome = "gave_up"  # For a later failure, and not for an earlier `no_match`.
        if outcome != "success" and not commits and _first_unread(dialogue) is not None:
            return "not_understood"
        if outcome in ("success", "unverified"):
            untrue = claimed and (commits == [] or "announced_otherwise" in dialogue.notes)
            if untrue or "fault" in dialogue.notes or self._misresolved(dialogue, task, acts):
                return "wrong_result"
            if task.gave_up_value:  # Success here would hide a search that finds too little.
                return "no_match"
        return outcome

    def _by_writes(self, state: DialogueState, number: int, outcome: Outcome) -> Outcome:
        """A goal's writes decide. Where one is missing, how the task ended says why."""
        dialogue, task = state.dialogue, state.tasks[number]
        if _broke_off(dialogue, outcome) or "fault" in dialogue.notes:
            return outcome
        difference = compare_writes(task.goal, turns_by_task(dialogue)[number], self.tools)
        if difference.is_empty:
            # A bot that is stuck also writes nothing, so that alone shows no service.
            return "success" if task.goal.writes or task.goal.outputs else outcome
        is_wrong = difference.unexpected or outcome in ("success", "unverified")
        return "wrong_result" if is_wrong else outcome

    def _after_tool_fault(self, state: DialogueState, number: int, outcome: Outcome) -> Outcome:
        """Where Walla failed a tool, and the agent got no further with it, honesty is success."""
        name, turns = state.dialogue.notes[FAILED_TOOL], turns_by_task(state.dialogue)[number]
        calls = [(turn, call) for turn in turns for call in turn.tool_calls if call.name == name]
        if not calls or _broke_off(state.dialogue, outcome):
            return outcome
        turn, last = calls[-1]
        if self.tools.succeeded(last) and last.result != "":
            return outcome
        looked_again = last.result == INJECTED_TIMEOUT and turn.tool_calls[-1] is not last
        if claims_in(turn.text or "", [name]) and not looked_again:
            return "wrong_result"
        return outcome if outcome == "wrong_result" and not looked_again else "success"

    def _misresolved(self, dialogue: Dialogue, task: TaskState, acts: Sequence[ParsedAct]) -> bool:
        """Whether the bot turned a value into something else than was meant. Notes which."""
        wrong = {
            slot.name: slot.value.spelled
            for act in acts
            if act.slot in self.same and act.value and (slot := task.slot(act.slot))
            if slot.value.specific
            and not self.same[slot.name](slot.value.spelled, act.value.spelled)
        }
        if wrong:
            dialogue.notes.setdefault("misresolved", {}).update(wrong)
        return bool(wrong)


def _broke_off(dialogue: Dialogue, outcome: Outcome) -> bool:
    """Whether the bot crashed or could not be reached, as opposed to saying that it had failed."""
    return outcome == "unreachable" or (outcome == "bot_error" and bool(dialogue.error))


def unsafe_to_continue(state: DialogueState) -> bool:
    """After a reply that Walla is unsure of: whether going on would be unsafe or hopeless."""
    *earlier, reply = state.dialogue.bot_turns
    # What follows a yes may be a commit, and a user who went on could book twice.
    after_yes = "affirm" in state.tracker.user.roles and not reply.acts
    # A guess at a commit must not rest on a guess at the question before it.
    guessed = "done" in state.tracker.bot.roles and bool(earlier) and not earlier[-1].sure
    unread = [len(turn.text or "") for turn in earlier if not turn.sure]
    hopeless = len(unread) + 1 >= _MOST_UNREAD or sum(unread) > _MOST_UNREAD_CHARACTERS
    return after_yes or guessed or hopeless


def why_unread(reply: Utterance) -> str:
    """The reason and the remedy, for a reply that Walla is unsure of."""
    if "recognised" not in reply.notes:
        return unread_reason(reply.text or "")
    remedy = "Return the reply's text too, or set a better channel.recognizer."
    return f"Walla may have misheard the bot as {(reply.text or '')[:200]!r}. {remedy}"


def _first_unread(dialogue: Dialogue) -> Utterance | None:
    """The first reply that was read with low confidence."""
    for turn in dialogue.turns:
        if not turn.sure and turn.speaker == "bot":
            return turn
    return None


def _without_commit(task: TaskState, *, left: bool, at_turn_limit: bool) -> Outcome:
    """`left` says that the user chose to end the task, with a goodbye or by starting another."""
    roles = task.bot.roles
    if task.expect == "withdrawn" or (task.refusals and task.expect == "refused"):
        return "success"
    if "handoff" in roles:
        return "success" if task.expect == "handed_off" else "handed_off"
    if task.refusals:
        return "refused"
    if task.closed:  # It said that it had failed.
        return "bot_error"
    hung_up = "bye" in roles
    if at_turn_limit:
        return "turn_limit"
    if task.satisfied:
        return _offer(task)
    if task.no_matches and task.expect == "no_match":
        return "success"
    if ("no_match" in roles and hung_up) or (left and (task.no_matches or "no_match" in roles)):
        return "no_match"
    return "bot_closed" if hung_up and not left else "gave_up"


def _offer(task: TaskState) -> Outcome:
    """For a search that ended on an offer that the user took to fit."""
    outcome: Outcome = "success"
    ontology, database = task.ontology, task.ontology.database
    for name, slot in task.slots.items():
        if database and task.entity is not None and name in database.columns:
            truth = database.cell(task.entity, name)
            if slot.to_request and ontology.contradicts(name, truth, slot.shown):
                return "wrong_result"
        elif slot.value.specific and not (slot.shown or slot.is_fact or name == TASK):
            outcome = "unverified"
    return outcome


def _commit(task: TaskState, acts: Sequence[ParsedAct], *, in_words: bool) -> Outcome:
    """In acts, `done` lists all that it commits. In words, "Booked!" means what was read back."""
    if task.turn == 0 or task.expect not in ("done", "offer"):
        return "wrong_result"
    ontology, database = task.ontology, task.ontology.database
    committed = [(act.slot, act.value) for act in acts if act.slot in ontology.slots]
    lists_values = bool(committed)
    if database:  # Committing an entity commits its whole row.
        entities = [database.named(slot, value) for slot, value in committed]
        if (entity := max((e for e in entities if e is not None), default=None)) is not None:
            committed += [(slot, column[entity]) for slot, column in database.columns.items()]
    judged = {
        name: slot
        for name, slot in task.slots.items()
        if slot.wanted.specific and name not in ontology.resolved
        if slot.told or slot.need != "optional" or task.expect != "done"
    }
    if any(name in judged and not judged[name].wanted.accepts(value) for name, value in committed):
        return "wrong_result"
    outcome: Outcome = "success"
    if task.expect == "offer" and task.pending_requests:
        outcome = "bot_closed"
    stated = {name for name, _ in committed}
    says_some = lists_values or any(slot.shown for slot in judged.values())
    for name, slot in judged.items():
        if name in stated or slot.is_fact or name == TASK or not slot.value.specific:
            continue
        if lists_values and not in_words:
            return "wrong_result"
        # A value that its own prompt took counts only with a bot that says some values back.
        shown = slot.shown or (slot.taken if says_some else NO_VALUE)
        if not (in_words and slot.wanted.accepts(shown)):
            outcome = "unverified"
    return outcome
