"""Errors that a bot reports in the body of a successful response."""

from typing import Any

from walla.bots.cards import first_of
from walla.bots.client import BotFailure
from walla.bots.http_client import brief
from walla.bots.messages import BUTTON_KEYS, CARD_KEYS, TEXT_KEYS
from walla.json_paths import dig
from walla.state.commits import holds_error

_ERROR_KEYS = ("error", "errors", "errorMessage", "error_message", "exception", "traceback")
_STATUS_KEYS = ("status", "statusCode", "status_code", "type")
# Not "message", which is where error objects put their own text.
_SPEECH_KEYS = tuple(key for key in (*TEXT_KEYS, *BUTTON_KEYS, *CARD_KEYS) if key != "message")


def raise_for_error_object(data: Any, *reply_paths: str | None) -> None:
    """A `bot_error` if the JSON reports a failure of the bot's. `reply_paths` lead to its reply."""
    items = data if isinstance(data, list) else [data]
    paths = [path for path in reply_paths if path]
    if items and all(isinstance(item, dict) and _is_error(item, paths) for item in items):
        raise BotFailure("bot_error", f"The bot answered with an error object.\n{brief(items[0])}")


def _is_error(data: dict[str, Any], reply_paths: list[str]) -> bool:
    statuses = {str(data[key]).lower() for key in _STATUS_KEYS if key in data}
    classes = {status[0] for status in statuses if len(status) == 3 and status.isdecimal()}
    error = next((data[key] for key in _ERROR_KEYS if holds_error(data.get(key))), None)
    if "error" in statuses or "5" in classes or isinstance(error, dict):
        return True
    # A sound bot may set these beside its words, for a bad date or a booking not yet made.
    doubtful = (
        error is not None
        or "4" in classes
        or data.get("code") in range(400, 600)
        or not statuses.isdisjoint(("fail", "failed", "failure"))
        or first_of(data, ("ok", "success")) is False
        or data.keys() == {"detail"}
    )
    if not doubtful:
        return False
    if error is not None and reply_paths == ["message"]:
        reply_paths = []
    speaks = any(any(dig(data, path)) for path in reply_paths or _SPEECH_KEYS)
    return not (speaks or "?" in str(data.get("message")))
