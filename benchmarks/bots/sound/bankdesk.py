"""Thornmere Mutual's virtual assistant: moves money to savings and replaces cards."""

import re

TASKS = {"transfer": ["pot", "amount"], "replace_card": ["card", "reason", "delivery"]}
INTENTS = {
    "transfer": r"\b(transfer|move|send money|savings?|pot)\b",
    "replace_card": r"\b(card|replace\w*|lost|stolen|damaged)\b",
}
CHOICES = {
    "pot": {"holiday": "holiday|vacation", "emergency": "emergency", "home": "home|house"},
    "card": {"debit": "debit", "credit": "credit"},
    "reason": {"lost": "lost|misplaced", "stolen": "stolen|theft", "damaged": "damaged|broken"},
    "delivery": {"post": "post|posted|mail", "branch": "branch|collect"},
}
QUESTIONS = {
    "pot": "Which of your savings pots should receive the money: Holiday, Emergency or Home?",
    "amount": "How much would you like to transfer? You may move from $1 to $5,000 at a time.",
    "card": "Could you please tell me whether this concerns your debit card or your credit card?",
    "reason": "For our records, may I ask whether the card was lost, stolen or damaged?",
    "delivery": "Would you prefer to receive the new card by post, or collect it at your branch?",
}
SUMMARY = {
    "transfer": "transfer ${amount:,.2f} from your checking account to your {pot} pot",
    "replace_card": "replace your {reason} {card} card, with delivery by {delivery}",
}
MENU = "I can help you transfer money to a savings pot or order a replacement card."
MORE = "Is there anything else I can help you with today?"
YES = r"\b(y|yes|yeah|yep|sure|ok|okay|correct|confirm|proceed|go ahead|please do)\b"
NO = r"\b(n|no|nope|not|don't|nothing|wrong|incorrect)\b"


def extract(slot, text):
    if slot == "amount":
        numbers = re.findall(r"-?\$?\.?\d+(?:,\d{3})*(?:\.\d+)?\w*", text)
        number = re.sub("[$,]", "", numbers[0]) if len(numbers) == 1 else ""
        valid = re.fullmatch(r"\d+(\.\d\d?)?", number) and 1 <= float(number) <= 5000
        return float(number) if valid else None
    text = re.sub(r"\bnot (?:the |my |by )?\w+", "", text)
    hits = [value for value, words in CHOICES[slot].items() if re.search(rf"\b({words})\b", text)]
    return hits[0] if len(hits) == 1 else None


class Bot:
    def __init__(self):
        self.saved, self.values = [], {}
        self.task, self.greeted = None, False

    def prompt(self):
        for slot in TASKS[self.task]:
            if slot not in self.values:
                return QUESTIONS[slot]
        summary = SUMMARY[self.task].format(**self.values)
        return f"Just to confirm, you would like me to {summary}. Would you like me to proceed?"

    def absorb(self, text):
        found = {slot: extract(slot, text) for slot in TASKS[self.task]}
        news = {k: v for k, v in found.items() if v is not None and v != self.values.get(k)}
        self.values.update(news)
        return news

    def route(self, text):
        for task, pattern in INTENTS.items():
            if re.search(pattern, text):
                self.task, self.values = task, {}
                self.absorb(text)
                return "Certainly, I would be glad to help you with that. " + self.prompt()
        if re.search(NO + r"|\b(bye|goodbye|that's all)\b|^thank", text):
            return "Thank you for banking with Thornmere Mutual. We wish you a pleasant day."
        return f"Thank you for your message. {MENU} Which would you like to do?"

    def respond(self, text):
        text = text.lower().strip()
        if not self.greeted:
            self.greeted = True
            return f"Welcome to Thornmere Mutual. {MENU} How may I assist you today?"
        if not self.task:
            return self.route(text)
        if re.search(r"^(please )?(cancel|stop|never ?mind)\b", text):
            self.task = None
            return f"Of course. I have withdrawn that request and no changes were made. {MORE}"
        if self.absorb(text):
            return "Thank you, I have made a note of that. " + self.prompt()
        if len(self.values) == len(TASKS[self.task]):
            if re.search(NO + r"|\b(but|change)\b", text):
                self.values = {}
                return "My apologies. Let us go through the details again. " + self.prompt()
            if re.search(YES, text):
                self.saved.append(dict(self.values))
                summary = SUMMARY[self.task].format(**self.values)
                self.task = None
                return (
                    f"Thank you for your patience. Your request to {summary} has been "
                    f"processed, under reference TM{4100 + len(self.saved)}. {MORE}"
                )
        return "I'm sorry, I wasn't able to use that answer. " + self.prompt()
