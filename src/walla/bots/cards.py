"""The words and options inside cards: Bot Framework's, Adaptive Cards, Slack's blocks, and the
custom payloads that Rasa bots model on them."""

from collections.abc import Iterator
from typing import Any

from walla.language.reply import Button

# In the order in which a card shows them.
_CONTENT_KEYS = (
    "pretext", "header", "title", "subtitle", "label", "text", "message", "question", "prompt",
    "description", "content", "body", "blocks", "attachments", "attachment", "card", "cards",
    "payload", "data", "columns", "rows", "cells", "items", "elements", "element", "accessory",
)  # fmt: skip
_FACT_KEYS = ("facts", "fields")
_OPTION_KEYS = (
    "buttons", "quick_replies", "quickReplies", "suggestions", "choices", "options",
    "option_groups", "actions",
)  # fmt: skip
_MAY_BE_CODES = ("payload", "data")  # As plain text, these are for programs.
_TITLE_KEYS, _PAYLOAD_KEYS = ("title", "label", "text"), ("payload", "value", "data")
_RUNS_OF_TEXT = {"rich_text_section": "elements", "RichTextBlock": "inlines"}
_PICTURES = ("image", "Image", "ImageSet", "Media", "video")
# Pressing one of these sends the bot nothing.
_LINKS = (
    "openUrl", "signin", "call", "playAudio", "playVideo", "showImage", "downloadFile",
    "Action.OpenUrl", "Action.ToggleVisibility", "Action.ShowCard", "web_url", "phone_number",
)  # fmt: skip


def read_card(card: Any) -> Iterator[str | Button]:
    """A card's lines of text and its buttons."""
    if isinstance(card, list):
        for item in card:
            yield from read_card(item)
    elif isinstance(card, str) and card.strip():
        yield card
    elif isinstance(card, dict):
        yield from _read_element(card)


def read_buttons(data: Any) -> Iterator[Button]:
    """Titles, button objects, or menus and lists of them."""
    if isinstance(data, list):
        for item in data:
            yield from read_buttons(item)
    elif isinstance(data, dict):
        if (menu := first_of(data, _OPTION_KEYS)) is not None:
            yield from read_buttons(menu)
        elif data.get("type") not in _LINKS and (button := _button(data)):
            yield button
    elif data is not None:
        yield Button(str(data))


def first_of(data: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The value of the first of these keys that has one."""
    return next((data[key] for key in keys if data.get(key) is not None), None)


def _read_element(element: dict[str, Any]) -> Iterator[str | Button]:
    kind = str(element.get("type"))
    if kind in _PICTURES or element.get("isVisible") is False:
        return
    if kind == "button" or ("title" in element and isinstance(element.get("payload"), str)):
        yield from read_buttons(element)
    elif kind in _RUNS_OF_TEXT:
        runs = read_card(element.get(_RUNS_OF_TEXT[kind]))
        yield "".join(run for run in runs if isinstance(run, str))
    else:
        for key in _CONTENT_KEYS:
            if not (key in _MAY_BE_CODES and isinstance(element.get(key), str)):
                yield from read_card(element.get(key))
        yield from _read_facts(first_of(element, _FACT_KEYS))
        for key in _OPTION_KEYS:
            yield from read_buttons(element.get(key))


def _read_facts(facts: Any) -> Iterator[str | Button]:
    for fact in facts if isinstance(facts, list) else ():
        if isinstance(fact, dict) and "value" in fact:
            yield f"{first_of(fact, ('title', 'key', 'name', 'label')) or ''}: {fact['value']}"
        else:
            yield from read_card(fact)


def _button(data: dict[str, Any]) -> Button | None:
    title, payload = first_of(data, _TITLE_KEYS), first_of(data, _PAYLOAD_KEYS)
    if isinstance(title, dict):  # Slack's text object.
        title = title.get("text")
    if data.get("type") == "messageBack":
        payload = data.get("text")
    # A user's turn is text, so a button that would submit an object sends its title.
    payload = None if payload is None or isinstance(payload, dict | list) else str(payload)
    if title is None and payload is None:
        return None
    return Button(str(payload if title is None else title), payload)
