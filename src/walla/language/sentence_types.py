"""The types of sentence that bots say. A reply's acts follow from these and from its values."""

EXAMPLES = {
    # Questions.
    "open": "How can I help?",
    "more": "Anything else?",
    "ask": "Which day would you like?",
    "wants": "Do you need a high chair?",
    "check": "Is that correct?",
    "yes_or_no": "Please answer yes or no.",
    "inverted": "Would you like to change anything?",
    "change": "Which part is wrong?",
    "propose": "How about 7 pm?",
    # Statements on the way.
    "greet": "Welcome to the clinic.",
    "ack": "Got it, Friday.",
    "confirming": "Just to confirm, two on Friday.",
    "readback": "You want a table on Friday.",
    "item": "Day: Friday",
    "offer": "I found a room at the Luna.",
    "examples": "We have small, medium and large.",
    "inform": "There is no booking fee.",
    "help": "You can say 'start over' at any time.",
    "undone": "Nothing has been booked yet.",
    "reprompt": "Sorry, I didn't catch that.",
    # Endings.
    "done": "Your table is booked.",
    "closing": "See you on Friday!",
    "cancelled": "Your order has been cancelled.",
    "no_match": "There are no tables on Friday.",
    "refuse": "I can't book a date in the past.",
    "error": "Your booking request failed.",
    "handoff": "I'll put you through to a colleague.",
    "bye": "Goodbye!",
    "unknown": "Zorp blarg.",
}

# Other names under which a phrasebook's `[bot]` table may list patterns for a type.
ALIASES = {"done_after_yes": "done", "instructions": "help", "trouble": "unknown"}

OPEN_PROMPTS = frozenset({"open", "more"})
YES_NO_QUESTIONS = frozenset({"wants", "check", "yes_or_no", "inverted", "propose"})
QUESTIONS = YES_NO_QUESTIONS | {"ask", "change"}  # They want an answer about the task in hand.
RECAPS = frozenset({"confirming", "readback", "item"})
FAILURES = frozenset({"no_match", "refuse", "error", "cancelled"})
