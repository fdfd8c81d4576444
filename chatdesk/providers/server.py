"""A provider reached over HTTP: streams its replies, retrying before any output, and lists its models."""

import asyncio
import json
from dataclasses import dataclass, field, replace

from chatdesk.model import Failure, Outcome, UserError
from chatdesk.providers import chat_completions, failures
from chatdesk.providers.addresses import endpoint
from chatdesk.providers.body import as_dict, parse_json
from chatdesk.providers.events import Emit, Finished, Request, Retrying
from chatdesk.providers.sse import EVENT_LIMIT
from chatdesk.providers.transport import RequestError, Transport, read_text

_LINGER_SECONDS = 0.06  # for the body's end after its last event, so that the connection can be reused


@dataclass(frozen=True)
class Server:
    transport: Transport
    base_url: str
    key: str = field(default="", repr=False)
    ask_usage: bool = True

    async def reply(self, request: Request, emit: Emit) -> None:
        body, attempt = await asyncio.to_thread(self._encode, request), 0
        while True:
            try:
                return emit(await self._stream(body, attempt, emit))
            except RequestError as error:
                failure, wait = self._without_key(error.failure), error.retry_in
            if wait is None or attempt == failures.RETRIES:
                return emit(Finished(Outcome.ERROR, failure=failure))
            emit(Retrying(failure, wait))
            await asyncio.sleep(wait)
            attempt += 1

    async def models(self) -> list[str]:
        try:
            async with self.transport.open(endpoint(self.base_url, "models"), self.key) as (chunks, _):
                text = await read_text(chunks, EVENT_LIMIT)
        except RequestError as error:
            raise UserError(self._without_key(error.failure).message) from error
        document = parse_json(text)
        if not isinstance(document, list) and "data" not in as_dict(document):
            said = failures.server_message(failures.redact(text, self.key))
            raise UserError(f"The server sent no list of models: {said}")
        return chat_completions.model_ids(document)

    def _encode(self, request: Request) -> bytes:
        """Piece by piece: one call of `json.dumps` would hold the window up for all of a long chat."""
        body = chat_completions.request_body(request, ask_usage=self.ask_usage)
        return "".join(json.JSONEncoder(ensure_ascii=False).iterencode(body)).encode(errors="replace")

    async def _stream(self, body: bytes, attempt: int, emit: Emit) -> Finished:
        """Raises `RequestError` only while the server has not begun to answer."""
        decoder = chat_completions.Decoder(emit)
        url = endpoint(self.base_url, chat_completions.PATH)
        answered, broke = False, None
        try:
            async with self.transport.open(url, self.key, body, attempt) as (chunks, watchdog):
                answered = True
                async for chunk in chunks:
                    if decoder.done:
                        continue
                    watchdog.heard()
                    decoder.feed(chunk)
                    if decoder.done:
                        watchdog.allow(_LINGER_SECONDS)
        except RequestError as error:
            if not answered:
                raise
            broke = error.failure
        except asyncio.CancelledError:
            decoder.flush()
            raise
        finished = decoder.end()
        failure = broke if finished.outcome is Outcome.INTERRUPTED else finished.failure
        return replace(finished, failure=failure and self._without_key(failure))

    def _without_key(self, failure: Failure) -> Failure:
        return replace(failure, message=failures.redact(failure.message, self.key))
