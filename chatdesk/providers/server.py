"""A provider reached over HTTP: streams its replies, retrying before any output, and tells of its models."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
lazy from hashlib import sha256

from chatdesk.model import Failure, Model, Outcome, Remedy, UserError
from chatdesk.phrases import tr
from chatdesk.providers import addresses, failures, protocols, refusals
from chatdesk.providers.body import as_count, as_dict, parse_json
from chatdesk.providers.echo import Censor
from chatdesk.providers.events import Emit, Endpoint, Finished, Request, Retrying, Sent
from chatdesk.providers.output import mend_surrogates
from chatdesk.providers.sse import EVENT_LIMIT
from chatdesk.providers.transport import RequestError, StatusError, Transport, read_text
lazy from chatdesk.providers.local import ASK

_LINGER_SECONDS = 0.06  # for the body's end after its last event, so that the connection can be reused
_MOST_PAGES = 20
_REFUSALS = (400, 404, 413, 422)  # statuses that may be about something in the body
_SHORTEST_HEADER = 4  # a shorter value, such as "1", is no secret
_SHORTEST_REAL_KEY = 16  # a shorter one, such as "lm-studio", may well be a word of a reply


@dataclass(frozen=True)
class Access:
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    proxy: str = field(default="", repr=False)  # its address may hold a password
    variable: str = ""  # where the key usually is in the environment

    def disguised(self) -> Access:
        """With a shell variable in place of each secret."""
        headers = {name: f"$HEADER_{re.sub('[^A-Z0-9]', '_', name.upper())}" for name in self.headers}
        return Access(self.key and f"${self.variable or 'CHATDESK_API_KEY'}", headers)

    def redact(self, text: str) -> str:
        values = [each for value in self.headers.values() for each in (value, value.rpartition(" ")[2])]
        secrets = [value for value in values if len(value) >= _SHORTEST_HEADER]
        return failures.redact(
            text, [*secrets, self.key] if len(self.key) >= failures.SHORTEST_KEY else secrets
        )


class _Try(NamedTuple):
    finished: Finished
    refusal: str = ""  # the server's words, if they may be about the request
    retry_in: float | None = None


@dataclass(frozen=True)
class Server:
    transport: Transport
    endpoint: Endpoint
    access: Access = field(default_factory=Access)

    async def reply(self, request: Request, emit: Emit) -> None:
        if len(self.access.key) < _SHORTEST_REAL_KEY:
            return await self._reply(request, emit)
        censor = Censor(emit, self.access.key)
        try:
            return await self._reply(request, censor.take)
        finally:
            censor.flush()

    async def _reply(self, request: Request, emit: Emit) -> None:
        try:
            (body, sent), attempt = await asyncio.to_thread(self._prepare, request), 0
        except (ValueError, RecursionError) as error:
            return emit(
                Finished(
                    Outcome.ERROR, failure=Failure(tr("The request could not be written: {}").format(error))
                )
            )
        while True:
            emit(sent)
            finished, refusal, wait = await self._try(request, sent.url, body, attempt, emit)
            if not finished.failure:
                return emit(_at_limit(finished, request.settings.reply_limit))
            if refusal and (plainer := await asyncio.to_thread(self._plainer, request, sent, refusal)):
                request, body, sent = plainer
                continue
            remedy, context = refusals.explain(refusal, request.settings)
            failure = Failure(self.access.redact(finished.failure.message), remedy or finished.failure.remedy)
            if wait is None or remedy or attempt == failures.RETRIES:
                return emit(replace(finished, failure=failure, context=context))
            emit(Retrying(failure, wait))
            await asyncio.sleep(wait)
            attempt += 1

    async def models(self) -> list[Model]:
        """Sorted by id. Raises `UserError`."""
        found: dict[str, Model] = {}
        path = self._wire.models_path(None)
        for _ in range(_MOST_PAGES):
            text = await self._fetch(_join(self.endpoint.base_url, path))
            page = await asyncio.to_thread(parse_json, text)
            if (models := await asyncio.to_thread(self._wire.read_models, page)) is None:
                said = self.access.redact(failures.server_message(self.access.redact(text)))
                raise UserError(tr("The server sent no list of models: {}").format(said))
            found |= {mend_surrogates(model.id): model for model in models if model.id}
            if not (path := self._wire.models_path(as_dict(page))):
                break
        mended = (replace(found[id], id=id, title=mend_surrogates(found[id].title)) for id in sorted(found))
        return await asyncio.to_thread(list, mended)

    async def describe(self, model: Model) -> Model:
        """With its real window and whether it sees, if this is a server that can be asked."""

        async def fetch(path: str, posted: Mapping[str, Any] | None) -> Any:
            url = _join(re.sub(r"/v1/?(?=\?|$)", "", self.endpoint.base_url), path)
            return parse_json(await self._fetch(url, json.dumps(posted).encode() if posted else None))

        if not (ask := ASK.get(self.endpoint.dialect.get("describe", ""))):
            return model
        try:
            window, sees = await ask(fetch, model.id)
        except UserError:  # the reply that follows will say what is wrong
            return model
        sees = sees if isinstance(sees, bool) else model.sees
        return replace(model, context=as_count(window) or model.context, sees=sees)

    @property
    def _wire(self) -> protocols.Wire:
        return protocols.named(self.endpoint.protocol)

    def _headers(self, access: Access, request: Request | None = None) -> dict[str, str]:
        headers = self._wire.headers(self.endpoint.dialect, request)
        if access.key:
            name = self.endpoint.dialect.get("key_header", self._wire.KEY_HEADER)
            headers[name] = f"Bearer {access.key}" if name == "Authorization" else access.key
        return _overlaid(headers, access.headers)

    def _prepare(self, request: Request) -> tuple[bytes, Sent]:
        url = _join(self.endpoint.base_url, self._wire.path(request.model))
        body = protocols.encode(self.endpoint, request)
        headers = _overlaid(
            self.transport.usual_headers(url, body), self._headers(self.access.disguised(), request)
        )
        return body, Sent(url, headers, sha256(body).hexdigest(), tuple(request.without))

    def _plainer(self, request: Request, sent: Sent, refusal: str) -> tuple[Request, bytes, Sent] | None:
        """The request without an extra of ours that it held and that the refusal names."""
        for extra in (
            [] if refusals.is_too_long(refusal) else refusals.extras_named(refusal, self._wire.EXTRAS)
        ):
            plainer = replace(request, without=(*request.without, extra))
            body, resent = self._prepare(plainer)
            if resent.digest != sent.digest:
                return plainer, body, resent
        return None

    async def _try(self, request: Request, url: str, body: bytes, attempt: int, emit: Emit) -> _Try:
        decoder, headers = self._wire.Decoder(emit), self._headers(self.access, request)
        answered, broke = False, None
        try:
            async with self.transport.open(url, headers, body, attempt, proxy=self.access.proxy) as opened:
                answered, (chunks, watchdog) = True, opened
                async for chunk in chunks:
                    if decoder.done:
                        continue
                    watchdog.heard()
                    decoder.feed(chunk)
                    if decoder.done:
                        watchdog.allow(_LINGER_SECONDS)
        except StatusError as error:
            return self._refused(error, attempt)
        except RequestError as error:
            if not answered:
                return _Try(Finished(Outcome.ERROR, failure=error.failure), retry_in=error.retry_in)
            broke = error.failure
        except asyncio.CancelledError:
            decoder.flush()
            raise
        finished = decoder.end()
        if finished.outcome is Outcome.INTERRUPTED:
            return _Try(replace(finished, failure=broke))
        if finished.failure and decoder.error and not decoder.has_output:
            return _Try(finished, refusals.words_of(finished.failure.message, decoder.error))
        return _Try(finished)

    def _refused(self, error: StatusError, attempt: int) -> _Try:
        failure = self._failure(error)
        words = refusals.words_of(failure.message, failures.unwrap(parse_json(error.text)))
        is_about_body = error.status in _REFUSALS or (error.status == 500 and refusals.is_lasting(words))
        refusal = words if is_about_body and failure.remedy not in (Remedy.KEY, Remedy.CREDIT) else ""
        wait = failures.retry_delay(error.status, error.headers, failure, attempt, error.text)
        return _Try(Finished(Outcome.ERROR, failure=failure), refusal, wait)

    def _failure(self, error: StatusError) -> Failure:
        return failures.http_failure(error.status, error.headers, self.access.redact(error.text))

    async def _fetch(self, url: str, body: bytes | None = None) -> str:
        try:
            async with self.transport.open(
                url, self._headers(self.access), body, proxy=self.access.proxy
            ) as got:
                return await read_text(got[0], EVENT_LIMIT)
        except StatusError as error:
            failure = self._failure(error)
        except RequestError as error:
            failure = error.failure
        raise UserError(self.access.redact(failure.message))


def _at_limit(finished: Finished, limit: int | None) -> Finished:
    """In the Responses of Ollama and llama.cpp, a reply that was cut off passes for complete."""
    is_cut = finished.outcome is Outcome.COMPLETE and finished.usage and finished.usage.output == limit
    return replace(finished, outcome=Outcome.LENGTH, replay="") if is_cut else finished


def _join(base_url: str, path: str) -> str:
    """Both may have a query."""
    path, _, query = path.partition("?")
    url = addresses.endpoint(base_url, path)
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def _overlaid(headers: Mapping[str, str], over: Mapping[str, str]) -> dict[str, str]:
    taken = {name.lower() for name in over}
    return {name: value for name, value in headers.items() if name.lower() not in taken} | dict(over)
