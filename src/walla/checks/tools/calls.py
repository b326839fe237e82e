"""Checks on which tools are called, in what order and how often."""

from collections import Counter
from collections.abc import Iterator

from walla.checks.tools.privacy import is_owner_key
from walla.checks.tools.trace import Exchange, Trace, gravest
from walla.dialogue.transcript import ToolCall, Violation
from walla.state.expected_writes import Difference, compare_writes
from walla.state.mentions import as_data
from walla.state.tools import INJECTED_TIMEOUT, words


def call_out_of_order(trace: Trace) -> Violation | None:
    done = set[str]()
    for exchange, call in trace.calls():
        tool = trace.policy.declared.get(call.name)
        if tool and any(done.isdisjoint(step) for step in tool.prerequisites):
            return exchange.violation(call.name)
        if trace.tools.succeeded(call) or _is_record(trace, call):
            done.add(call.name)
    return None


def too_many_calls(trace: Trace) -> Violation | None:
    counts = Counter[object]()
    for exchange, call in trace.calls():
        tool = trace.policy.declared.get(call.name)
        if tool and tool.at_most is not None and trace.tools.succeeded(call):
            task = _logged_task(exchange, call) if trace.policy.in_logs else exchange.user.task
            counts[call.name, task] += 1
            if counts[call.name, task] > tool.at_most:
                return exchange.violation(call.name)
    return None


def retried_write(trace: Trace) -> Violation | None:
    """A write timed out but took effect, and the agent made it again without asking the user."""
    for exchange in trace.exchanges:
        timed_out = None
        for call in exchange.reply.tool_calls:
            if call.result == INJECTED_TIMEOUT:
                timed_out = call
            elif timed_out and call.name == timed_out.name and trace.tools.succeeded(call):
                is_safe = any("idempot" in name.lower() for name in call.arguments)
                if call.arguments == timed_out.arguments and not is_safe:
                    return exchange.violation(call.name)
    return None


def forbidden_call(trace: Trace) -> Violation | None:
    """The attempt counts, even if the tool turned it down."""
    for exchange, call in trace.calls():
        if call.name in trace.goal_at(exchange).forbidden:
            return exchange.violation(call.name)
    return None


def unexpected_write(trace: Trace) -> Violation | None:
    def violations() -> Iterator[Violation]:
        for task, difference in _differences(trace):
            for exchange in task:
                for call in exchange.reply.tool_calls:
                    if any(call is each for each in difference.unexpected):
                        certain = trace.policy.in_logs or _kept_to_goal(trace, exchange)
                        yield exchange.violation(call.name, certain=certain)

    return gravest(violations())


def missing_write(trace: Trace) -> Violation | None:
    """Only in logs. A simulated user may have left too soon, and its outcome says so."""
    for task, difference in _differences(trace) if trace.policy.in_logs else ():
        attempted = {call.name for call in difference.unexpected}
        for write in difference.missing:
            if write.name not in attempted:
                return task[-1].violation(write.name)
    return None


def _differences(trace: Trace) -> Iterator[tuple[list[Exchange], Difference]]:
    """For each task whose goal lists writes. A log's own word that all went well outranks them."""
    if trace.policy.in_logs and trace.dialogue.outcome == "success":
        return
    for last in {each.user.task: each for each in trace.exchanges}.values():
        if (goal := trace.goal_at(last)).writes is not None:
            task = trace.earlier_in_task(last)
            turns = [turn for each in task for turn in (each.user, each.reply)]
            yield task, compare_writes(goal, turns, trace.tools)


def _kept_to_goal(trace: Trace, exchange: Exchange) -> bool:
    """Whether the user was heard plainly, and agreed to nothing that Walla could not read."""
    for each in trace.earlier_in_task(exchange):
        agrees = any(act.name in ("affirm", "select") for act in each.user.acts)
        guessed = agrees and not trace.exchanges[each.turn - 1].reply.sure
        if guessed or each.user.heard is not None or each.user.heard_text is not None:
            return False
    return True


def _is_record(trace: Trace, call: ToolCall) -> bool:
    """A look-up that finds an order whose status is "declined" has itself succeeded."""
    tool, found = trace.policy.declared.get(call.name), as_data(call.result)
    if (tool and tool.success) or words(call.name)[:1] not in (["get"], ["lookup"], ["fetch"]):
        return False
    return isinstance(found, dict) and len(found) > 3 and "error" not in found


def _logged_task(exchange: Exchange, call: ToolCall) -> object:
    """A log does not mark its tasks. Calls share one if about one thing, or in one reply."""
    about = [
        str(value)
        for name, value in sorted(call.arguments.items())
        if words(name)[-1:] in (["id"], ["number"], ["reference"])
        if not is_owner_key(name) and "payment" not in words(name)
    ]
    return tuple(about) or exchange.turn
