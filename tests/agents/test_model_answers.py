"""`[language.model]` reads with the history, and answers questions outside the goal."""

import pytest
from aiohttp import web
from servers import config, hold, serving


@pytest.mark.parametrize(
    ("answer", "is_used"),
    [("It is a holiday.", True), ("Yes", False), ("Room 12", False), ("Oslo or Lyon", False)],
)
def test_it_answers_what_the_goal_does_not_cover_but_may_not_change_it(answer, is_used):
    class Curious:
        def __init__(self):
            self.replies = iter(["Which city?", "What is the occasion?", "Booked."])

        def respond(self, text):
            return next(self.replies)

    shown = []

    async def handle(request):
        body = await request.json()
        shown.append(body["messages"])
        return web.json_response({"choices": [{"message": {"content": answer}}]})

    with serving(handle) as url:
        model = {"url": f"{url}/v1", "name": "m", "speaks": False}
        sections = {"language": {"model": model}, "populations": {"submissive": {"subdialogue": 0}}}
        [dialogue] = hold(config(sections, level="text"), n=1, bot=Curious)
    assert dialogue.turns[3].text.startswith(answer) == is_used
    reading, answering = shown[:2]
    assert "Bot: Which city?\nCustomer: " in reading[0]["content"]
    assert answering[-1]["content"].endswith("Bot: What is the occasion?")
