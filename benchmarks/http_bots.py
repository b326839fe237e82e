"""Requests a second to a bot behind HTTP, beside a plain load generator at the same concurrency."""

import asyncio
import multiprocessing
import socket
import time
from collections import defaultdict

import aiohttp
from aiohttp import web
from harness import Figure

from walla import load_project
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

SLOTS = {
    "size": ["small", "medium", "large"],
    "crust": ["thin", "deep", "stuffed"],
    "topping": ["olives", "ham", "corn", "tuna"],
    "shop": ["harbour", "station", "campus"],
}
CASES = [  # Whether the bot waits (on a model, say) or works (as Rasa does), seconds, concurrency.
    ("waits", 0.1, 4), ("waits", 0.1, 64), ("waits", 0.02, 4), ("waits", 0.005, 4),
    ("works", 0.005, 4), ("works", 0, 4), ("works", 0, 64),
]  # fmt: skip
SECONDS = {"small": 2, "medium": 8, "large": 30}


def serve(listener):
    """A form-filling bot that takes the seconds in its query, and times what it is sent."""
    orders, arrivals = defaultdict(dict), []

    async def chat(request):
        arrivals.append(time.perf_counter())
        turn = await request.json()
        order = orders[turn["session_id"]]
        order |= {s: v for s, values in SLOTS.items() for v in values if v in turn["message"]}
        if seconds := float(request.query.get("waits", 0)):
            await asyncio.sleep(seconds)
        if seconds := float(request.query.get("works", 0)):
            time.sleep(seconds)
        if missing := [slot for slot in SLOTS if slot not in order]:
            return web.json_response({"reply": f"Which {missing[0]} would you like?"})
        return web.json_response({"reply": f"Your order is placed: {', '.join(order.values())}."})

    async def rate(request):
        # Each lane's first request starts the clock, and so is not counted.
        answer = (len(arrivals) - int(request.query["lanes"])) / (arrivals[-1] - arrivals[0])
        arrivals.clear()
        orders.clear()
        return web.json_response(answer)

    app = web.Application()
    app.add_routes([web.post("/chat", chat), web.get("/rate", rate)])
    web.run_app(app, sock=listener, print=None, access_log=None)


async def generate(url, lanes, seconds):
    async def lane(number):
        while time.perf_counter() < end:
            turn = {"session_id": str(number), "message": "I'd like a small one"}
            async with session.post(url, json=turn) as response:
                await response.json()

    end = time.perf_counter() + seconds
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*map(lane, range(lanes)))


async def served(address, lanes):
    """As the bot counts it, from the first request to the last."""
    async with aiohttp.request("GET", f"{address}/rate?lanes={lanes}") as response:
        return await response.json()


def measure(scale, scratch):
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = multiprocessing.Process(target=serve, args=(listener,))
        server.start()
    try:
        for _ in range(2):  # The first requests wait for the server to start.
            asyncio.run(generate(f"{address}/chat", 1, 0.1))
        asyncio.run(served(address, 1))
        for manner, delay, lanes in CASES:
            url = f"{address}/chat?{manner}={delay}"
            asyncio.run(generate(url, lanes, SECONDS[scale] / 2))
            theirs = asyncio.run(served(address, lanes))
            slots = {slot: {"values": values} for slot, values in SLOTS.items()}
            project = load_project({"bot": {"url": url, "concurrency": lanes}, "slots": slots})
            n = max(round(theirs * SECONDS[scale] / 16), 1)  # Four populations, four turns each.
            with Supervisor(RunContext(project)) as supervisor:
                simulate(supervisor, n=n, out=scratch / "http", force=True)
            what = f"HTTP bot that {manner} {delay * 1000:g} ms, {lanes} at a time"
            ours = asyncio.run(served(address, lanes))
            yield Figure(what, ours, "requests/s", "aiohttp load generator", theirs)
    finally:
        server.terminate()
        server.join()
