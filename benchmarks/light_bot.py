"""About the least that a sound bot can do, so that Walla's own share of a run shows."""

from walla import Act

SLOTS = ("origin", "destination", "day", "seat")


class LightBot:
    def __init__(self):
        self.values, self.confirming = {}, False

    def respond(self, turn):
        if not turn:
            return [Act("greet")]
        values, agreed = self.values, False
        for act in turn:
            if act.name == "inform":
                values[act.slot] = act.value
            elif act.name == "affirm":
                agreed = self.confirming
            elif act.name == "deny" and self.confirming and len(turn) == 1:
                values.clear()
        self.confirming = False
        for slot in SLOTS:
            if slot not in values:
                return [Act("request", slot)]
        self.confirming = not agreed
        name = "done" if agreed else "confirm"
        return [Act(name, slot, value) for slot, value in values.items()]
