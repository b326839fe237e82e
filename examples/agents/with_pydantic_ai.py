"""A Pydantic AI agent, as Walla calls it."""

from pydantic_ai import Agent
from shop import INSTRUCTIONS, MODEL, cancel_order

from walla import Reply, TokenUse, ToolCall


class Bot:
    def __init__(self, model=f"openai:{MODEL}"):
        self.agent, self.history = Agent(model, instructions=INSTRUCTIONS, tools=[cancel_order]), []

    async def respond(self, text):
        run = await self.agent.run(text, message_history=self.history)
        self.history = run.all_messages()
        parts = [part for message in run.new_messages() for part in message.parts]
        results = {p.tool_call_id: p.content for p in parts if p.part_kind == "tool-return"}
        calls = [
            # A call that the library sent back to the model has no return.
            ToolCall(p.tool_name, p.args_as_dict(), results.get(p.tool_call_id, {"error": "retry"}))
            for p in parts
            if p.part_kind == "tool-call"
        ]
        tokens = TokenUse(run.usage.input_tokens, run.usage.output_tokens)
        return Reply([run.output], tool_calls=calls, token_use=tokens)
