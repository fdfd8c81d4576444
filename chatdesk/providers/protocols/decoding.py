"""What the decoders of all protocols share: framing, limits, errors and the rules for how a reply ends."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from chatdesk.model import Failure, Outcome, Remedy, Usage
from chatdesk.phrases import tr
from chatdesk.providers.body import DONE, WHOLE, BodyDecoder, parse_json
from chatdesk.providers.events import Emit, Event, Finished
from chatdesk.providers.failures import EXCERPT, message_in, server_message, unwrap
from chatdesk.providers.output import Output, joined
from chatdesk.providers.protocols.encoding import Json
from chatdesk.providers.protocols.tool_calls import ToolCalls
from chatdesk.providers.sse import SseEvent, TooLargeError, check_event_size


class BaseDecoder(ABC):
    """Takes the bytes of one successful response and emits its deltas."""

    FINISHES: ClassVar[Mapping[str, Outcome]]  # by the reason in lower case
    OTHER_FINISH: ClassVar[Outcome] = Outcome.COMPLETE
    MARK: ClassVar[str]  # a field that tells the protocol's events from other data

    def __init__(self, emit: Emit) -> None:
        self.done = False  # nothing more needs to be read
        self.error: Json = {}  # the document in which the server reported one
        self._body = BodyDecoder()
        self._emit, self._deltas = emit, list[Event]()
        self._output = Output(self._deltas.append)
        self._calls = ToolCalls(self._deltas.append, self._output)
        self._finish = ""
        self._usage: Usage | None = None
        self._failure: Failure | None = None
        self._kept = 0

    @property
    def has_output(self) -> bool:
        return self._output.size > 0

    def feed(self, chunk: bytes) -> None:
        if not self.done:
            self._take_all(self._body.feed(chunk))
            self._hand_on()

    def flush(self) -> None:
        """Emit text that was held back in case it began a tag or a surrogate pair."""
        self._output.flush()
        self._calls.flush()
        self._hand_on()

    def end(self) -> Finished:
        if not self.done:
            self._take_all(self._body.end())
        self.flush()
        outcome = self._outcome()
        if outcome is Outcome.TOOL_CALLS:
            self._calls.end()
            self._hand_on()
        elif outcome is Outcome.ERROR and not self._failure:
            self._fail(tr("The server ended the reply with: {}").format(self._finish[:EXCERPT]))
        replay = outcome.is_whole and self._replay()
        return Finished(outcome, self._usage, self._failure, json.dumps(replay) if replay else "")

    @abstractmethod
    def _take_event(self, event: Json) -> None: ...

    @abstractmethod
    def _take_whole(self, response: Json) -> bool:
        """From a server that does not stream. False if this is no response."""

    @abstractmethod
    def _replay(self) -> Any:
        """What must go back to the model, if anything does."""

    def _hand_on(self) -> None:
        for delta in joined(self._deltas):
            self._emit(delta)
        self._deltas.clear()

    def _keep(self, value: Any) -> Any:
        """Count what is held for the replay, which is limited as one event is."""
        self._kept += len(value if isinstance(value, str) else json.dumps(value))
        check_event_size(self._kept)
        return value

    def _fail(self, message: str, remedy: Remedy = Remedy.RETRY) -> None:
        self._failure, self.done = Failure(message, remedy), True

    def _report(self, document: Json) -> None:
        self.error = document
        self._fail(message_in(document) or json.dumps(document.get("error", document))[:EXCERPT])

    def _outcome(self) -> Outcome:
        if self._failure:
            return Outcome.ERROR
        if not (self._finish or self.done):
            return Outcome.INTERRUPTED
        outcome = self.FINISHES.get(self._finish.lower(), self.OTHER_FINISH)
        return Outcome.TOOL_CALLS if outcome is Outcome.COMPLETE and self._calls else outcome

    def _take_all(self, events: Iterable[SseEvent]) -> None:
        try:
            for event in events:
                self._take(event)
                if self.done:
                    break
        except TooLargeError as error:
            self._fail(str(error))
        except RecursionError:
            self._fail(tr("The server sent an event that is nested too deeply."))

    def _take(self, event: SseEvent) -> None:
        if event.name == "error":
            self.error = unwrap(parse_json(event.data))
            self._fail(server_message(event.data))
        elif event.data.strip() == DONE:
            self.done = True
        elif event.name == WHOLE:
            self._take_document(event.data)
        elif (parsed := parse_json(event.data)) is not None:
            document = unwrap(parsed)
            self._take_event(document)
            if document.get("error"):
                self._report(document)
        elif f'"{self.MARK}"' in event.data:  # reading goes on, but the reply may have a hole
            self._failure = Failure(tr("The server sent a damaged event: {}").format(event.data[:EXCERPT]))

    def _take_document(self, text: str) -> None:
        if text.startswith("<"):
            return self._fail(
                tr("The server sent a web page, not a reply: {}").format(text[:EXCERPT]), Remedy.ADDRESS
            )
        document = unwrap(parse_json(text))
        self.done = self._take_whole(document)
        if document.get("error"):
            self._report(document)
        elif not self.done and text.endswith(("}", "]")):  # else it was cut short
            self._fail(server_message(text))
        return None
