"""Checks that each bot serves a user, and that each fault changes what its dialogue saves."""

from importlib import import_module

from index import BOTS


def saved_by(name, turns, fault=None):
    bot, other = (import_module(name).Bot(fault) for _ in range(2))
    bot.respond("")
    other.respond("")
    for turn in turns.split("|"):
        (other if turn.startswith(">") else bot).respond(turn.removeprefix(">"))
    return bot.saved


def main():
    for name, entry in BOTS.items():
        served = saved_by(name, entry.served_by)
        print(name, served)
        assert len(served) == 1, f"{name} did not serve its user"
        for fault, details in entry.faults.items():
            assert saved_by(name, entry.served_by, fault), f"{fault} stops every user"
            sound = saved_by(name, details.shown_by)
            try:
                faulty = saved_by(name, details.shown_by, fault)
            except Exception as error:
                faulty = repr(error)
            print(f"  {fault}\n    sound:  {sound}\n    faulty: {faulty}")
            assert faulty != sound, f"{fault} does not show in {name}"


if __name__ == "__main__":
    main()
