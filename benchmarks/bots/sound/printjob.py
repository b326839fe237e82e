"""Inkwell Copy Shop: a terse console script that queues a print job."""


def read_name(text):
    if not 2 <= len(text) <= 40 or not any(c.isalpha() for c in text):
        raise ValueError("Name must be 2-40 characters and contain a letter.")
    return text


def read_paper(text):
    if text.upper() not in ("A3", "A4", "A5"):
        raise ValueError("Invalid size.")
    return text.upper()


def read_copies(text):
    try:
        copies = int(text)
    except ValueError:
        raise ValueError("Please enter a whole number.") from None
    if not 1 <= copies <= 500:
        raise ValueError("Out of range.")
    return copies


def read_yes_no(text):
    if text.lower() in ("y", "yes"):
        return "yes"
    if text.lower() in ("n", "no"):
        return "no"
    raise ValueError("Please enter y or n.")


STEPS = [
    ("name", "Enter your name:", read_name),
    ("paper", "Paper size (A3/A4/A5):", read_paper),
    ("copies", "Number of copies (1-500):", read_copies),
    ("color", "Print in color? (y/n):", read_yes_no),
]


class Bot:
    def __init__(self):
        self.saved = []
        self.job = {}
        self.step = None

    def start(self):
        self.job = {}
        self.step = 0
        return "=== INKWELL COPY SHOP ===\nType q to quit.\n" + STEPS[0][1]

    def respond(self, text):
        text = text.strip()
        if self.step is None:
            return self.start()
        if self.step == len(STEPS):
            if text.lower() == "new":
                return self.start()
            return "Session ended. Type 'new' for another job."
        if text.lower() in ("q", "quit", "exit"):
            self.step = len(STEPS)
            return "Aborted."
        slot, prompt, read = STEPS[self.step]
        try:
            self.job[slot] = read(text)
        except ValueError as error:
            return f"Error: {error}\n{prompt}"
        self.step += 1
        if self.step < len(STEPS):
            return STEPS[self.step][1]
        self.saved.append(dict(self.job))
        return f"Job #{len(self.saved)} added to queue. Bye."
