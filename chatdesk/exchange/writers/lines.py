"""What the formats in JSON Lines share."""

import json
import re

CHAT_END = "]}\n"  # the last piece of a chat

_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029]")


def one_line(value: object) -> str:
    """JSON with nothing that any reader takes for a line's end, or a terminal for a command."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
