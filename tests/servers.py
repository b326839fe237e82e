"""Local bots behind real HTTP, and runs against them."""

import asyncio
import socket
import threading
from collections import defaultdict
from contextlib import contextmanager

from aiohttp import web

from walla.config.project import load_project
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

CITIES = ["Oslo", "Lyon", "Porto"]


@contextmanager
def serving(app):
    """Serves an application, or one handler for every path, and gives its address."""
    if not isinstance(app, web.Application):
        handler, app = app, web.Application()
        app.router.add_route("*", "/{path:.*}", handler)
    loop, runner = asyncio.new_event_loop(), web.AppRunner(app, shutdown_timeout=0.01)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def serving_asgi(app):
    """Serves a Starlette application with Uvicorn, and gives its address."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def city_in(text):
    return next((city for city in CITIES if city.lower() in text.lower()), None)


def travel(text):
    city = city_in(text)
    return f"You are booked to {city}." if city else "Which city?"


class Agency:
    """A bot in the default shape. `mischief(agency, request, body)` may answer in its place."""

    def __init__(self, mischief=None):
        self.mischief, self.requests = mischief, 0
        self.turns = defaultdict(list)  # Those that it acted on, by conversation.

    async def handle(self, request):
        self.requests += 1
        body = await request.json()
        if self.mischief and (response := await self.mischief(self, request, body)) is not None:
            return response
        self.turns[body["session_id"]].append(body["message"])
        return web.json_response({"reply": travel(body["message"])})


def config(sections=None, **bot):
    return {
        "bot": bot,
        "slots": {"city": {"values": CITIES}},
        "users": {"populations": ["submissive"]},
        "channel": {"error_rate": 0},
        **(sections or {}),
    }


def hold(configuration, n=8, out="run", bot=None, **options):
    """A run's dialogues, without its diagnosis."""
    with Supervisor(RunContext(load_project(configuration, bot=bot))) as supervisor:
        return list(simulate(supervisor, n=n, out=out, **options))


def outcomes(dialogues):
    return {dialogue.outcome for dialogue in dialogues}


def said(dialogue, speaker="user"):
    return [turn.text for turn in dialogue.turns if turn.speaker == speaker]


def bugs(run):
    return {finding.kind: finding for finding in run.findings if finding.severity == "bug"}
