"""Cards, error objects and replies of unknown shape."""

import pytest
from aiohttp import web
from servers import Agency, config, hold, outcomes, said, serving

QUESTION = "Which city?\n[Oslo] [Lyon]"
TITLES = ["Oslo", "Lyon"]


def plain(text):
    return {"type": "plain_text", "text": text}


HERO = {
    "type": "message",
    "text": "",
    "attachments": [
        {
            "contentType": "application/vnd.microsoft.card.hero",
            "content": {
                "text": "Which city?",
                "images": [{"url": "map.png", "alt": "A map"}],
                "buttons": [
                    *({"type": "imBack", "title": t, "value": f"to {t}"} for t in TITLES),
                    {"type": "openUrl", "title": "Terms", "value": "terms.html"},
                ],
            },
        }
    ],
}
ADAPTIVE = {
    "type": "AdaptiveCard",
    "body": [
        {"type": "FactSet", "facts": [{"title": "Day", "value": "Monday"}]},
        {"type": "Container", "items": [{"type": "TextBlock", "text": "Which city?"}]},
        {"type": "Input.ChoiceSet", "choices": [{"title": "Oslo", "value": "1"}]},
    ],
    "actions": [{"type": "Action.Submit", "title": "Lyon", "data": {"city": 2}}],
}
BLOCKS = [
    {"type": "image", "title": plain("A map"), "image_url": "map.png"},
    {
        "type": "section",
        "text": {"type": "mrkdwn", "text": "Which city?"},
        "accessory": {"type": "static_select", "options": [{"text": plain("Oslo"), "value": "1"}]},
    },
    {"type": "actions", "elements": [{"type": "button", "text": plain("Lyon"), "value": "2"}]},
]
QUICK = {"payload": "quickReplies", "data": [{"title": t, "payload": f"/{t}"} for t in TITLES]}


@pytest.mark.parametrize(
    ("data", "keys", "text"),
    [
        ({"activities": [{"type": "typing"}, HERO]}, {}, QUESTION),
        ({"out": [HERO]}, {"reply": "out.text"}, QUESTION),
        ({"attachments": [{"content": ADAPTIVE}]}, {}, f"Day: Monday\n{QUESTION}"),
        ({"text": "Which city?", "suggestedActions": {"actions": TITLES}}, {}, QUESTION),
        ({"text": "A new message", "blocks": BLOCKS}, {}, QUESTION),
        ([{"custom": {"blocks": BLOCKS}}], {"protocol": "rasa", "tracker": False}, QUESTION),
        ([{"text": "Which city?"}, {"custom": QUICK}], {}, QUESTION),
        ({"reply": "Is it booked? No.</think>\nWhich city?"}, {}, "Which city?"),
        ({"reply": "Which city?", "success": False, "error": "no_city"}, {}, "Which city?"),
        ({"message": "Which city?", "success": False}, {}, "Which city?"),
        ({"reply": "Hello", "error": {"code": 0, "message": "ok"}}, {}, "Hello"),
        ({"reply": "", "session_id": "s", "intent": "greet"}, {}, ""),
        ([{"type": "typing", "replyToId": "7"}], {}, ""),
    ],
)
def test_what_a_reply_shows(data, keys, text):
    async def handle(request):
        return web.json_response(data)

    with serving(handle) as url:
        [dialogue] = hold(config({"run": {"max_turns": 1}}, url=url, **keys), n=1)
    assert said(dialogue, "bot")[0] == text


def test_a_cards_button_is_pressed():
    async def mischief(agency, request, body):
        heard.append(body["message"])
        return None if body["message"].startswith("to ") else web.json_response([HERO])

    heard = []
    with serving(Agency(mischief).handle) as url:
        hold(config({"slots": {"city": {"values": TITLES}}}, url=url))
    assert {"to Oslo", "to Lyon"} <= set(heard)


@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        ({"status": "error", "message": "Internal server error"}, "bot_error"),
        ({"reply": "", "error": "upstream model failed"}, "bot_error"),
        ({"success": False, "message": "Database is down"}, "bot_error"),
        ({"errorMessage": "KeyError", "errorType": "KeyError"}, "bot_error"),
        ({"data": None, "errors": [{"message": "boom"}]}, "bot_error"),
        ({"code": 500, "message": "boom"}, "bot_error"),
        ({"widget": {"say": "You are booked."}}, "not_understood"),
        ([{"say": "Booked"}], "not_understood"),
        ({"reply": "", "widget": {"say": "You are booked."}}, "not_understood"),
        ([{"text": "", "custom": {"ticket": 7}}], "not_understood"),
    ],
)
def test_an_error_or_an_unknown_shape_is_not_speech_or_silence(data, outcome):
    async def mischief(agency, request, body):
        return web.json_response(data) if "Lyon" in body["message"] else None

    with serving(Agency(mischief).handle) as url:
        dialogues = hold(config(url=url))
    assert outcomes(dialogues) == {"success", outcome}
    words = "error object" if outcome == "bot_error" else "bot.reply"
    assert all(words in d.error for d in dialogues if d.outcome == outcome)
