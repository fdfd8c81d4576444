"""`chatdesk ask`: one turn with no window."""

import asyncio
import gc
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, aclosing, closing
from dataclasses import replace

from chatdesk import system, terminal
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Directory
from chatdesk.model import Failure, Message, Outcome, Role, Target, UserError
from chatdesk.providers.catalogue import load_catalogue
from chatdesk.providers.output import mend_surrogates
from chatdesk.providers.transport import Transport
from chatdesk.store import chats
from chatdesk.store.database import FILE_NAME, Database, data_folder
from chatdesk.terminal import WrongCallError


def ask(prompt: str, choice: Mapping[str, str], *, as_json: bool, save: bool) -> int:
    try:
        reply = _ask(prompt, choice, streams=not as_json, save=save)
    except UserError as error:
        status = terminal.WRONG_CALL if isinstance(error, WrongCallError) else 1
        return terminal.refuse(error, status, as_json=as_json)
    except KeyboardInterrupt:
        reply = Message(0, Role.ASSISTANT, (), Outcome.STOPPED)
    finally:
        gc.freeze()  # the process is about to end, and collecting would take a fifth of a short call
    return terminal.report(reply, as_json=as_json)


def _ask(prompt: str, choice: Mapping[str, str], *, streams: bool, save: bool) -> Message:
    with ExitStack() as stack:
        folder = data_folder()
        scratch = stack.enter_context(closing(Database(None)))
        has_file = save or os.path.exists(folder / FILE_NAME)  # noqa: PTH110 (Path raises if it may not look)
        stored = stack.enter_context(closing(Database(folder))) if has_file else scratch
        directory = Directory(stored, Transport(), load_catalogue(), os.environ, folder / "models")
        target = _choose(directory, choice)
        question = _question(mend_surrogates(prompt))
        return asyncio.run(_converse(directory, stored if save else scratch, target, question, streams))


def _choose(directory: Directory, choice: Mapping[str, str]) -> Target:
    try:
        target = directory.choose(**{name: mend_surrogates(value) for name, value in choice.items()})
    except UserError as error:
        raise WrongCallError(str(error)) from error
    if target is None:
        raise WrongCallError(_first_steps())
    return target


def _question(prompt: str) -> str:
    piped = terminal.piped_input()
    if question := "\n\n".join(text for text in (prompt, piped) if text.strip()):
        return question
    raise WrongCallError(f'There is nothing to ask. Try: {system.command()} ask "Hello"')


async def _converse(directory: Directory, db: Database, target: Target, text: str, streams: bool) -> Message:
    chat_id = chats.new_id()
    printer = terminal.Printer(streams=streams, unread=lambda: conversations.stop(chat_id))
    conversations = Conversations(db, directory.connect, printer)
    async with aclosing(directory):
        if not target.base_url:
            await _fetch(directory, target.model)
        turn = conversations.send(chat_id, text, target)
        try:
            await asyncio.shield(turn)
        except asyncio.CancelledError:  # Ctrl+C
            conversations.stop(chat_id)
            await turn
    if not printer.reply:
        raise printer.error or UserError("Nothing was sent.")
    if printer.error:
        return replace(printer.reply.message(), outcome=Outcome.ERROR, failure=Failure(str(printer.error)))
    return printer.reply.message()


async def _fetch(directory: Directory, model: str) -> None:
    from chatdesk.providers.builtin.models import engine_available, is_hub_id

    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            print(f"\r{done / 1e6:.0f} of {total / 1e6:.0f} MB", end="\n" * (done == total), file=sys.stderr)

    if engine_available() and is_hub_id(model) and not directory.library.locate(model):
        terminal.tell(f"Downloading {model}. Ctrl+C pauses.")
        await directory.library.download(model, show)


def _first_steps() -> str:
    from chatdesk.providers.builtin.models import engine_available, offers

    command, trial = f"{system.command()} ask", offers()[-1]
    if not engine_available():
        return f'No model is set up. Name one, like this:\n{command} --provider ollama --model qwen3 "Hello"'
    return (
        f"No model is set up. This downloads a small one ({trial.size / 1e6:.0f} MB) and asks it:\n"
        f'{command} --provider builtin --model {trial.id} "Hello"'
    )
