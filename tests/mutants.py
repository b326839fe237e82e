"""Bots with planted bugs, made mechanically from sound ones."""

import ast
import copy
import inspect
import sys

from sound_bots import SLOTS

from walla import Act

_OPPOSITES = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot,
    ast.IsNot: ast.Is, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.LtE: ast.Gt, ast.Lt: ast.GtE,
}  # fmt: skip


def _variants(node):
    """What may stand in a node's place."""
    if isinstance(node, ast.Compare):
        yield ast.Compare(node.left, [_OPPOSITES[type(node.ops[0])]()], node.comparators)
    if isinstance(node, ast.BoolOp):
        yield ast.BoolOp(ast.And() if isinstance(node.op, ast.Or) else ast.Or(), node.values)
        yield from (node.values[0], node.values[-1])
    if isinstance(node, ast.If | ast.IfExp):
        yield from (type(node)(ast.Constant(b), node.body, node.orelse) for b in (True, False))
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Delete | ast.For):
        yield ast.Pass()
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield ast.Pass()
    if isinstance(node, ast.Return) and isinstance(node.value, ast.List | ast.ListComp):
        yield ast.Return(ast.List([], ast.Load()))
        yield ast.parse("return [Act('bye')]").body[0]
    if isinstance(node, ast.ListComp):
        yield ast.Subscript(node, ast.Slice(None, ast.Constant(-1)), ast.Load())
    if isinstance(node, ast.Attribute) and node.attr == "value":
        yield ast.Attribute(node.value, "slot", ast.Load())


class _Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def source_mutants(bot):
    """Each bot whose source differs from this one's in one place, with a note of where."""
    tree = ast.parse(inspect.getsource(bot))
    for place, node in enumerate(ast.walk(tree)):
        for variant in _variants(node):
            own = copy.deepcopy(tree)
            own = _Replace(list(ast.walk(own))[place], copy.deepcopy(variant)).visit(own)
            names = dict(vars(sys.modules[bot.__module__]))
            exec(compile(ast.fix_missing_locations(own), "mutant.py", "exec"), names)
            before, after = (ast.unparse(each).partition("\n")[0] for each in (node, variant))
            yield f"{bot.__name__}:{node.lineno} {before} -> {after}", names[bot.__name__]


def _altered(reply, names, change):
    """A reply whose first act of these names, among those with a value, is changed."""
    for place, act in enumerate(reply):
        if act.name in names and act.value is not None:
            return [*reply[:place], *change(act), *reply[place + 1 :]]
    return reply


def _crash(bot, turn):
    raise KeyError("planted")


def _forget(bot, turn):
    bot.__init__()
    bot.respond([])
    return bot.respond(turn)


def _other(act):
    others = [value for value in SLOTS.get(act.slot, []) if value != act.value]
    return [Act(act.name, act.slot, others[0] if others else "other")]


FAULTS = {
    "crash": _crash,
    "silence": lambda bot, turn: [],
    "hang up": lambda bot, turn: [Act("bye")],
    "forget": _forget,
    "go deaf": lambda bot, turn: bot.respond([Act("silence")]),
    "misstate": lambda bot, turn: _altered(
        bot.respond(turn), ("confirm", "implicit_confirm"), _other
    ),
    "commit wrongly": lambda bot, turn: _altered(bot.respond(turn), ("done",), _other),
    "commit in part": lambda bot, turn: _altered(bot.respond(turn), ("done",), lambda act: []),
}


def triggered(bot, fault, trigger):
    """A bot that has one of FAULTS from the moment that it has heard all the `trigger` acts."""

    class Triggered:
        def __init__(self):
            self.bot, self.waiting = bot(), set(trigger)

        def respond(self, turn):
            self.waiting.difference_update(turn)
            return self.bot.respond(turn) if self.waiting else FAULTS[fault](self.bot, turn)

    return Triggered
