"""`chatdesk ask`: one turn with no window."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing

from chatdesk import system, terminal
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Directory
from chatdesk.model import Message, Outcome, Role, Target, UserError
from chatdesk.providers.catalogue import BUILTIN, load_catalogue
from chatdesk.providers.output import mend_surrogates
from chatdesk.providers.transport import Transport
from chatdesk.store import chats
from chatdesk.store.database import FILE_NAME, Database, data_folder

INPUT_LIMIT = 50 * 2**20


class WrongCallError(UserError):
    pass


def ask(prompt: str, choice: Mapping[str, str], *, as_json: bool, save: bool) -> int:
    try:
        reply = asyncio.run(_ask(_with_piped_input(prompt), choice, as_json=as_json, save=save))
    except UserError as error:
        status = terminal.WRONG_CALL if isinstance(error, WrongCallError) else 1
        return terminal.refuse(error, status, as_json=as_json)
    except KeyboardInterrupt:
        reply = Message(0, Role.ASSISTANT, (), Outcome.STOPPED)
    return terminal.report(reply, as_json=as_json)


def _with_piped_input(prompt: str) -> str:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if len(data) > INPUT_LIMIT:
        raise WrongCallError(f"The piped input is over the limit of {INPUT_LIMIT >> 20} MiB.")
    try:
        piped = data.decode(json.detect_encoding(data)).replace("\r\n", "\n").strip("\n")
    except UnicodeError as error:
        raise WrongCallError("The piped input is not UTF-8 or UTF-16 text. Convert it with iconv.") from error
    return "\n\n".join(text for text in (mend_surrogates(prompt), piped) if text.strip())


async def _ask(prompt: str, choice: Mapping[str, str], *, as_json: bool, save: bool) -> Message:
    async with AsyncExitStack() as stack:
        folder = data_folder()
        scratch = stack.enter_context(closing(Database(None)))
        has_file = save or (folder / FILE_NAME).exists()
        stored = stack.enter_context(closing(Database(folder))) if has_file else scratch
        try:
            directory = Directory(stored, Transport(), load_catalogue(), os.environ, folder / "models")
            target = directory.choose(**choice)
        except UserError as error:
            raise WrongCallError(str(error)) from error
        stack.push_async_callback(directory.aclose)
        if target is None:
            raise WrongCallError(_first_steps())
        if not prompt:
            raise WrongCallError(f'There is nothing to ask. Try: {system.command()} ask "Hello"')
        if target.provider == BUILTIN:
            await _fetch(directory, target)

        chat_id = chats.new_id()
        printer = terminal.Printer(streams=not as_json, unread=lambda: conversations.stop(chat_id))
        conversations = Conversations(stored if save else scratch, directory.connect, printer)
        try:
            await asyncio.shield(conversations.send(chat_id, prompt, target))
        except asyncio.CancelledError:  # Ctrl+C
            await conversations.aclose()
        if printer.error or not printer.reply:
            raise printer.error or UserError("Nothing was sent.")
        return printer.reply.message()


async def _fetch(directory: Directory, target: Target) -> None:
    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            print(f"\r{done / 1e6:.0f} of {total / 1e6:.0f} MB", end="\n" * (done == total), file=sys.stderr)

    if not directory.library.locate(target.model):
        terminal.tell(f"Downloading {target.model}. Ctrl+C pauses.")
        await directory.library.download(target.model, show)


def _first_steps() -> str:
    from chatdesk.providers.builtin.models import offers

    trial = offers()[-1]
    return (
        f"No model is set up. This downloads a small one ({trial.size / 1e6:.0f} MB) and asks it:\n"
        f'{system.command()} ask --provider builtin --model {trial.id} "Hello"'
    )
