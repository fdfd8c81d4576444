"""The words around a message, in the formats that people read."""

import time

from chatdesk.model import CallState, Message, Outcome, Role, ToolResult

_SPEAKERS = {Role.SYSTEM: "System", Role.USER: "You", Role.ASSISTANT: "Assistant"}
_ENDINGS = {
    Outcome.LENGTH: "Cut off at the length limit",
    Outcome.FILTERED: "Ended by a content filter",
    Outcome.INTERRUPTED: "Interrupted",
    Outcome.STOPPED: "Stopped",
    Outcome.ERROR: "Failed",
}
_RESULTS = {
    CallState.DONE: "Tool result",
    CallState.FAILED: "Tool failed",
    CallState.DENIED: "Tool denied",
    CallState.RUNNING: "Tool cut short",
}


def result(part: ToolResult) -> str:
    return _RESULTS.get(part.state, "Tool not run")


def speaker(message: Message) -> str:
    return _SPEAKERS[message.role] + (f" ({message.model})" if message.model else "")


def ending(message: Message) -> str:
    """Empty for a reply that is whole."""
    words = _ENDINGS.get(message.outcome or Outcome.COMPLETE, "")
    return f"{words}: {message.failure.message}" if message.failure else words


def date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
