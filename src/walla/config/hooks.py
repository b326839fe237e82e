"""The `[hooks]` section."""

from walla.dialogue.domain import Section


class HooksConfig(Section, frozen=True, kw_only=True):
    """Each is "module:function", plain or async, and takes a `walla.Conversation`."""

    set_up: str | None = None
    result: str | None = None  # Returns what the back end saved.
    tear_down: str | None = None

    def __bool__(self) -> bool:
        return bool(self.set_up or self.result or self.tear_down)
