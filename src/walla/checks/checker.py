from walla.dialogue.transcript import Dialogue, Violation


class Checker:
    @classmethod
    def for_run(cls, project, ontology):
        return cls()

    def check(self, dialogue: Dialogue) -> list[Violation]:
        return []
