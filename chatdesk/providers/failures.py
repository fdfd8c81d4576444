"""Reads a server's errors: what it said, what the user can do, and whether to try again."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote
lazy from email.utils import parsedate_to_datetime

from chatdesk.model import Failure, Remedy
from chatdesk.phrases import tr
from chatdesk.providers.body import as_dict, as_list, as_text, dig, parse_json
from chatdesk.providers.output import mend_surrogates

RETRIES = 2
FIRST_BACKOFF = 0.5
LONGEST_WAIT = 120.0
EXCERPT = 200  # characters of a body that has no message
LONGEST_MESSAGE = 2000

SHORTEST_KEY = 8  # a shorter one is a placeholder such as "ollama", and also a word

_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_usage_limit_exceeded",
    "_spend_limit_exceeded",
)
_MISFILED = {  # under a status that says something else
    Remedy.KEY: "API key not valid|API key expired|Incorrect API key",
    Remedy.CREDIT: "credit balance is too low|insufficient balance|余额不足",
}
_REMEDIES = {401: Remedy.KEY, 402: Remedy.CREDIT, 403: Remedy.KEY, 404: Remedy.MODEL, 405: Remedy.ADDRESS}


def unwrap(document: Any) -> dict[str, Any]:
    """Gemini wraps its errors in an array."""
    return as_dict(document[0] if isinstance(document, list) and len(document) == 1 else document)


def server_message(body: str) -> str:
    """The message of an error document, or else the start of the body."""
    return message_in(unwrap(parse_json(body))) or body.strip()[:EXCERPT]


def message_in(document: dict[str, Any]) -> str:
    error = document.get("error")
    found = (
        as_dict(error).get("message")
        or (error if isinstance(error, str) else None)
        or document.get("message")
        or document.get("detail")
        or ""
    )
    text = found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
    if upstream := as_text(dig(error, "metadata", "raw")):  # OpenRouter's own words say only that it failed
        text = f"{text}: {upstream}"
    return mend_surrogates(text[:LONGEST_MESSAGE])


def http_failure(status: int, headers: Mapping[str, str], body: str) -> Failure:
    if 300 <= status < 400:
        where = headers.get("location", tr("another address"))[:EXCERPT]
        return Failure(tr("HTTP {}: the server redirects to {}").format(status, where), Remedy.ADDRESS)
    error = as_dict(unwrap(parse_json(body)).get("error"))
    broke = status == 429 and any(str(error.get(key)).endswith(_NO_CREDIT) for key in ("type", "code"))
    remedy = Remedy.CREDIT if broke else _REMEDIES.get(status, Remedy.RETRY)
    message = server_message(body)
    remedy = next((each for each, words in _MISFILED.items() if re.search(words, message, re.I)), remedy)
    return Failure(f"HTTP {status}: {message}".removesuffix(": "), remedy)


def backoff(attempt: int) -> float:
    return math.ldexp(FIRST_BACKOFF, attempt)


def retry_delay(
    status: int, headers: Mapping[str, str], failure: Failure, attempt: int, body: str = ""
) -> float | None:
    """Seconds to wait before asking again, or None if that is of no use."""
    passing = (status in (408, 409, 429) or status >= 500) and failure.remedy is not Remedy.CREDIT
    if not {"true": True, "false": False}.get(headers.get("x-should-retry", "").lower(), passing):
        return None
    asked = _retry_after(headers, body)
    if asked > LONGEST_WAIT:
        return None
    return asked if asked > 0 else backoff(attempt)


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    for detail in as_list(dig(unwrap(parse_json(body)), "error", "details")):  # Gemini
        with suppress(ValueError):
            return float(as_text(dig(detail, "retryDelay")).removesuffix("s"))
    return 0.0


def redact(text: str, secrets: Iterable[str]) -> str:
    """Servers echo secrets in errors: as they are, or escaped for JSON or an address."""
    forms = {form for each in secrets for form in (each, json.dumps(each)[1:-1], quote(each, safe=""))}
    for secret in sorted(forms, key=len, reverse=True):
        if len(secret) < SHORTEST_KEY:
            text = re.sub(rf"(?<![\w\[]){re.escape(secret)}(?!\w)", "[key]", text)
            continue
        text = text.replace(secret, "[key]")
        at = text.rfind(secret[:SHORTEST_KEY])
        if at >= 0 and secret.startswith(text[at:]):  # cut short by the end of an excerpt
            text = f"{text[:at]}[key]"
    return text
