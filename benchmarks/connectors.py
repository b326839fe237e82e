"""Turns a second through each connector, beside a bare client of the same library.

Every bot takes 5 ms a turn, and asks for the same slots until it has them.
"""

import asyncio
import json
import multiprocessing
import socket
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import aiohttp
from aiohttp import web
from harness import Figure
from http_bots import SLOTS

from walla import load_project
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

DELAY, LANES = 0.005, 4
DIALOGUES = {"small": 25, "medium": 250, "large": 1000}  # In each of four populations.
SENT = "I'd like a small one"
PROGRAM = f"""
import time
class Bot:
    def __init__(self):
        self.heard = ""
    def respond(self, text):
        time.sleep({DELAY})
        self.heard += text
        missing = [s for s, values in {SLOTS}.items() if not any(v in self.heard for v in values)]
        return f"Which {{missing[0]}} would you like?" if missing else "Your order is placed."
if __name__ == "__main__":
    import sys
    bot = Bot()
    print(bot.respond(""))
    for line in sys.stdin:
        print(bot.respond(line))
"""


def events(*items):
    return "text/event-stream", "".join(f"data: {json.dumps(item)}\n\n" for item in items)


def whole(data):
    return "application/json", json.dumps(data)


# By name: the keys of [bot], and the type and body of a reply with the words `t` in thread `k`.
SHAPES = {
    "plain text": ({}, lambda t, k: ("text/plain", t)),
    "NDJSON": ({}, lambda t, k: (
        "application/x-ndjson", "".join(json.dumps({"token": p}) + "\n" for p in (t[:5], t[5:])),
    )),
    "A2A": ({"protocol": "a2a"}, lambda t, k: whole(
        {"result": {"message": {"messageId": str(time.time()), "parts": [{"text": t}]}}},
    )),
    "AG-UI": ({"protocol": "ag-ui"}, lambda t, k: events(
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": str(time.time()), "delta": t},
        {"type": "RUN_FINISHED"},
    )),
    "Responses": ({"protocol": "responses", "request": {"user": "{id}"}}, lambda t, k: whole(
        {"output": [{"type": "message", "content": [{"type": "output_text", "text": t}]}]},
    )),
    "Vercel": ({"protocol": "vercel"}, lambda t, k: events(
        *({"type": f"text-{stage}", "id": "0", "delta": t * (stage == "delta")}
          for stage in ("start", "delta", "end")),
    )),
    "LangGraph": ({"protocol": "langgraph"}, lambda t, k: whole(
        {"messages": [{"id": str(time.time()), "type": "ai", "content": t}]},
    )),
    "Dify": ({"protocol": "dify"}, lambda t, k: events(
        {"event": "message", "answer": t, "conversation_id": k}, {"event": "message_end"},
    )),
}  # fmt: skip


def serve(listener):
    heard, arrivals = defaultdict(str), []

    async def answer(thread, sent):
        arrivals.append(time.perf_counter())
        await asyncio.sleep(DELAY)
        heard[thread] += sent
        missing = [s for s, values in SLOTS.items() if not any(v in heard[thread] for v in values)]
        return f"Which {missing[0]} would you like?" if missing else "Your order is placed."

    async def chat(request):
        thread = request.headers["X-Thread"]
        words = await answer(thread, await request.text())
        kind, body = SHAPES[request.query["shape"]][1](words, thread)
        return web.Response(text=body, content_type=kind)

    async def talk(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        async for frame in connection:
            words = await answer(request.headers["X-Thread"], frame.data)
            await connection.send_json({"reply": words, "done": True})
        return connection

    async def rate(request):
        measured = (len(arrivals) - LANES) / (arrivals[-1] - arrivals[0])
        arrivals.clear()
        heard.clear()
        return web.json_response(measured)

    app = web.Application()
    app.add_routes([web.post("/{path:.*}", chat), web.get("/ws", talk), web.get("/rate", rate)])
    web.run_app(app, sock=listener, print=None, access_log=None)


async def bare(url, dialogues):
    """Four turns a dialogue, and for a WebSocket a connection each, as Walla has."""

    async def lane(number):
        for k in range(dialogues):
            headers, turn = {"X-Thread": f"{number} {k}"}, {"message": SENT}
            if url.startswith("ws"):
                async with session.ws_connect(url, headers=headers) as connection:
                    for _ in range(4):
                        await connection.send_json(turn)
                        await connection.receive_json()
                continue
            for _ in range(4):
                async with session.post(url, json=turn, headers=headers) as response:
                    await response.read()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*map(lane, range(LANES)))


async def served(address):
    async with aiohttp.request("GET", f"http://{address}/rate") as response:
        return await response.json()


def hold(bot, n):
    """Turns a second, by Walla's clock."""
    slots = {slot: {"values": values} for slot, values in SLOTS.items()}
    with Supervisor(RunContext(load_project({"bot": bot, "slots": slots}))) as supervisor:
        began = time.perf_counter()
        store = simulate(supervisor, n=n, out="run", force=True)
        seconds = time.perf_counter() - began
    return sum(len(dialogue.bot_turns) for dialogue in store) / seconds


def over_pipes(processes, turns):
    """The program by itself, with a process for each dialogue or for all."""
    began = time.perf_counter()
    for _ in range(processes):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-u", "program.py"], **pipes) as process:
            process.stdout.readline()
            for _ in range(turns - 1):
                print(SENT, file=process.stdin, flush=True)
                process.stdout.readline()
    return processes * turns / (time.perf_counter() - began)


def measure(scale, scratch):
    n = DIALOGUES[scale]
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        server = multiprocessing.Process(target=serve, args=(listener,))
        server.start()
    bots = {name: {"url": f"http://{address}/?shape={name}"} | s[0] for name, s in SHAPES.items()}
    try:
        for name, bot in (bots | {"WebSocket": {"url": f"ws://{address}/ws"}}).items():
            asyncio.run(bare(bot["url"], n))
            theirs = asyncio.run(served(address))
            hold(bot | {"headers": {"X-Thread": "{id}"}}, n)
            yield Figure(name, asyncio.run(served(address)), "turns/s", "bare aiohttp", theirs)
    finally:
        server.terminate()
        server.join()
    Path("program.py").write_text(PROGRAM)
    ours = hold({"python": "program:Bot", "interpreter": sys.executable, "level": "text"}, n)
    yield Figure("Own interpreter", ours, "turns/s", "bare pipes", over_pipes(1, 16 * n))
    ours = hold({"command": [sys.executable, "program.py"], "concurrency": 1}, n // 5)
    yield Figure("Command", ours, "turns/s", "bare pipes", over_pipes(4 * n // 5, 4))
