"""The tool parts of Vercel's AI SDK, in its model messages and in its UI messages."""

from walla.importers.chats.events import Content, Json, as_object, called, returned

_FAILED_OUTPUTS = ("error-text", "error-json", "execution-denied")
_FAILED_STATES = ("output-error", "output-denied")


def read_part(part: Json) -> list[Content] | None:
    kind, id = str(part.get("type")), part.get("toolCallId")
    if kind == "tool-invocation":  # Version 4 has `args` and `result` for `input` and `output`.
        return _call_with_result(as_object(part.get("toolInvocation")))
    if kind.startswith(("data-", "source", "tool-approval-")) or kind == "step-start":
        return []
    if "state" in part and (kind == "dynamic-tool" or kind.startswith("tool-")):
        return _call_with_result({"toolName": kind.removeprefix("tool-")} | part)
    if kind == "tool-call":
        return [called(id, part.get("toolName"), part.get("input", part.get("args")))]
    if kind == "tool-result" and "output" in part:
        output = as_object(part["output"])
        failed = output.get("type") in _FAILED_OUTPUTS
        return [returned(id, output.get("value", output.get("reason")), failed=failed)]
    if kind == "tool-result":
        return [returned(id, part.get("result"), failed=bool(part.get("isError")))]
    return None


def _call_with_result(part: Json) -> list[Content]:
    id, state = part.get("toolCallId"), part.get("state")
    call = called(id, part.get("toolName"), part.get("input", part.get("args")))
    if state in _FAILED_STATES:
        return [call, returned(id, part.get("errorText"), failed=True)]
    if state in ("output-available", "result"):
        return [call, returned(id, part.get("output", part.get("result")))]
    return [call]
