"""An agent of the OpenAI Agents SDK, as Walla calls it."""

import json

from agents import Agent, RunConfig, Runner, function_tool
from shop import INSTRUCTIONS, MODEL, cancel_order

from walla import Reply, TokenUse, ToolCall

NO_TRACING = RunConfig(tracing_disabled=True)  # Or each simulated dialogue would be uploaded.


class Bot:
    def __init__(self, model=MODEL):
        tools = [function_tool(cancel_order)]
        self.agent = Agent(name="Shop", instructions=INSTRUCTIONS, tools=tools, model=model)
        self.history = []

    async def respond(self, text):
        given = [*self.history, {"role": "user", "content": text}]
        run = await Runner.run(self.agent, given, run_config=NO_TRACING)
        self.agent, self.history = run.last_agent, run.to_input_list()
        outputs = [item for item in run.new_items if item.type == "tool_call_output_item"]
        results = {item.raw_item["call_id"]: item.output for item in outputs}
        made = [item.raw_item for item in run.new_items if item.type == "tool_call_item"]
        calls = [ToolCall(c.name, json.loads(c.arguments), results[c.call_id]) for c in made]
        used = run.context_wrapper.usage
        tokens = TokenUse(used.input_tokens, used.output_tokens)
        return Reply([run.final_output], tool_calls=calls, token_use=tokens)
