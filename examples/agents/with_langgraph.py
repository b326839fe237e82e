"""A LangGraph agent, as Walla calls it."""

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from shop import INSTRUCTIONS, MODEL, cancel_order

from walla import Reply, TokenUse, ToolCall


def build_graph(model=None):
    if model is None:
        from langchain_openai import ChatOpenAI

        model = ChatOpenAI(model=MODEL).bind_tools([cancel_order])
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([cancel_order]))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile()


class Bot:
    def __init__(self, model=None):
        self.graph, self.history = build_graph(model), [SystemMessage(INSTRUCTIONS)]

    async def respond(self, text):
        before = [*self.history, HumanMessage(text)]
        self.history = (await self.graph.ainvoke({"messages": before}))["messages"]
        new = self.history[len(before) :]
        results = {m.tool_call_id: m.content for m in new if isinstance(m, ToolMessage)}
        said = [m for m in new if isinstance(m, AIMessage)]
        calls = [
            ToolCall(c["name"], c["args"], results[c["id"]]) for m in said for c in m.tool_calls
        ]
        used = [m.usage_metadata for m in said if m.usage_metadata]
        tokens = TokenUse(
            sum(u["input_tokens"] for u in used), sum(u["output_tokens"] for u in used)
        )
        return Reply([m.text for m in said if m.text], tool_calls=calls, token_use=tokens)
