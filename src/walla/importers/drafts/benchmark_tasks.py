"""From the tasks of tau-bench or tau2-bench: a goal for each, and the tasks and slots they need.

A task's instruction is prose for a model to play, and is not used. The user asks outright for each
write that the task expects, so these goals are easier than the benchmark's own.
"""

import ast
import re
from typing import Any

import msgspec

from walla.config.tools import Tool
from walla.dialogue.acts import TASK, Value
from walla.dialogue.domain import Slot, Task
from walla.dialogue.goals import Goal, Write
from walla.errors import WallaError
from walla.importers.chats.tasks import actions_of, expected_of
from walla.importers.drafts.draft import Draft
from walla.importers.files import File
from walla.importers.records import document, has_keys
from walla.state.mentions import ids, leaves
from walla.state.tools import Tools, words
from walla.tables.text_files import read_text

GOALS = "goals.json"
_MOST_BYTES = 16 << 20
_USER_ID = re.compile(r"\b([a-z]+)_([a-z]+)_\d{4}\b")  # As in mia_li_3668.
_ZIP = re.compile(r"zip ?(?:code)?(?: is)?:? (\d{5})\b", re.IGNORECASE)


def recognises(name: str, head: bytes) -> bool:
    if name.endswith(".py"):
        return b"instruction" in head and b"actions" in head
    is_log = has_keys(head, "role") or has_keys(head, "reward") or has_keys(head, "git_commit")
    is_task = has_keys(head, "instruction", "actions") or has_keys(head, "user_scenario")
    return is_task and not is_log


def draft(file: File) -> Draft:
    bot = {
        "url": "http://localhost:8000/v1", "protocol": "openai", "model": "my-model",
        "system_file": "policy.md", "tools": "tools.json", "tool_function": "backend:run_tool",
    }  # fmt: skip
    made, given = Draft("benchmark tasks", bot), _read(file)
    goals = [goal for task in given if (goal := _goal(task, made))]
    if not goals:
        raise WallaError(f"{file.name}: no task expects a write, so there is no goal to draft.")
    made.advice.append("Set url and model, and give the policy, the tools and their function.")
    if left_out := len(given) - len(goals):
        made.advice.append(f"Left out {left_out:,} tasks that expect no write.")
    made.sections["goals"] = {"file": GOALS}
    made.files[GOALS] = "[\n" + ",\n".join(msgspec.json.encode(g).decode() for g in goals) + "\n]\n"
    return made


def _read(file: File) -> list[Any]:
    try:
        if not (file.name.endswith(".py") and file.on_disk):
            return document(file, list[Any])
        # tau-bench keeps its tasks as Python source, which is read here and never run.
        module = ast.parse(read_text(file.on_disk, _MOST_BYTES))
        lists = [n.value for n in module.body if isinstance(n, ast.Assign | ast.AnnAssign)]
        return [
            _literal(item) for each in lists if isinstance(each, ast.List) for item in each.elts
        ]
    except (ValueError, TypeError, SyntaxError, RecursionError) as error:
        raise WallaError(f"{file.name}: {error}. Give a list of tasks, as plain data.") from error


def _literal(node: ast.expr) -> Any:
    """`Task(actions=[Action(name=...)])` is read as nested dictionaries."""
    if isinstance(node, ast.Call):
        return {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
    return list(map(_literal, node.elts)) if isinstance(node, ast.List) else ast.literal_eval(node)


def _goal(task: Any, made: Draft) -> Goal | None:
    """A part for each write. Also adds their tasks and slots to the draft."""
    expected = expected_of(task, Tools({}))
    if expected is None or not expected.writes:
        return None
    facts = _identity(task)
    for name in facts:
        made.slots.setdefault(name, Slot(kind="text"))
    first, *later = (_part(write, facts, made) for write in expected.writes)
    return msgspec.structs.replace(first, then=later)


def _part(write: Write, facts: dict[str, Value], made: Draft) -> Goal:
    said = [f"I want to {' '.join(words(write.name))}"]
    task = made.tasks.setdefault(write.name, Task(said=said, tool=write.name))
    made.tools[write.name] = Tool(confirm=True)
    found: dict[tuple[str, ...], list[Any]] = {}
    for path, value in leaves(write.arguments):
        found.setdefault(path, []).extend([value] if value != "" else [])
    values: dict[str, Value] = {}
    for path, items in found.items():
        name = f"{write.name}_{TASK}" if path == (TASK,) else "_".join(path)
        is_list = isinstance(write.arguments[path[0]], list)
        kind = made.slots.setdefault(name, Slot(kind="list" if is_list else "text")).kind
        if items and not (name in facts and facts[name] == items[0]):
            values[name] = tuple(items) if kind == "list" else items[0]
        if name not in task.optional:  # Tasks differ in which arguments they give.
            task.optional.append(name)
        if (dotted := ".".join(path)) != name:
            task.arguments[dotted] = name
    own = {name: value for name, value in facts.items() if name not in values}
    return Goal(values, write.name, own, writes=[write])


def _identity(task: dict[str, Any]) -> dict[str, Value]:
    """What the user knows of itself: from the instruction, and from the look-ups expected."""
    text = f"{task.get('user_id', '')} {task.get('instruction') or task.get('user_scenario')}"
    facts: dict[str, Value] = {}
    if user := _USER_ID.search(text):
        facts |= {"user_id": user[0], "first_name": user[1].title(), "last_name": user[2].title()}
    if emails := [each for each in ids(text) if "@" in each]:
        facts["email"] = emails[0]
    if code := _ZIP.search(text):
        facts["zip"] = code[1]
    for action in actions_of(task) or ():
        if "user" in words(action.name) and not Tools({}).may_write(action.name):
            facts |= {k: v for k, v in action.arguments.items() if isinstance(v, str)}
    return facts
