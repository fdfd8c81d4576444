"""`chatdesk ask`: one turn with no window."""

import asyncio
import gc
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, aclosing, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chatdesk import system, terminal
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Directory
from chatdesk.chat.order import Draft, Order
from chatdesk.model import Attachment, Failure, Message, Outcome, Role, Target, ToolChoice, UserError
from chatdesk.providers.catalogue import load_catalogue
from chatdesk.providers.output import mend_surrogates
from chatdesk.providers.transport import Transport
from chatdesk.store import chats, options, parts
from chatdesk.store.database import FILE_NAME, Database, data_folder
from chatdesk.terminal import WrongCallError


class Call(NamedTuple):
    prompt: str
    choice: Mapping[str, str]  # of a model
    files: Sequence[str]
    tools: Sequence[str]
    as_json: bool
    save: bool


def ask(call: Call) -> int:
    try:
        reply = _ask(call)
    except UserError as error:
        status = system.WRONG_CALL if isinstance(error, WrongCallError) else 1
        return terminal.refuse(error, status, as_json=call.as_json)
    except KeyboardInterrupt:
        reply = Message(0, Role.ASSISTANT, (), Outcome.STOPPED)
    finally:
        gc.freeze()  # the process is about to end, and collecting would take a fifth of a short call
    return terminal.report(reply, as_json=call.as_json)


def _ask(call: Call) -> Message:
    with ExitStack() as stack:
        folder = data_folder()
        scratch = stack.enter_context(closing(Database(None)))
        has_file = call.save or os.path.exists(folder / FILE_NAME)  # noqa: PTH110 (Path raises if it may not look)
        stored = stack.enter_context(closing(Database(folder))) if has_file else scratch
        directory = Directory(stored, Transport(), load_catalogue(), os.environ, folder / "models")
        order = Order(_choose(directory, call.choice), stored.read(options.defaults))
        question = _question(mend_surrogates(call.prompt), may_be_empty=bool(call.files))

        async def converse() -> Message:
            db = stored if call.save else scratch
            async with aclosing(directory), AsyncExitStack() as tools:
                draft = Draft(question, tuple([await _attach(db, Path(name)) for name in call.files]))
                if not order.target.base_url:
                    await _fetch(directory, order.target.model)
                equipped = _with_tools(order, call.tools, stored, directory, tools) if call.tools else order
                return await _send(db, directory, draft, equipped, streams=not call.as_json)

        return asyncio.run(converse())


def _choose(directory: Directory, choice: Mapping[str, str]) -> Target:
    try:
        target = directory.choose(**{name: mend_surrogates(value) for name, value in choice.items()})
    except UserError as error:
        raise WrongCallError(str(error)) from error
    if target is None:
        raise WrongCallError(_first_steps())
    return target


def _question(prompt: str, *, may_be_empty: bool) -> str:
    question = "\n\n".join(text for text in (prompt, terminal.piped_input()) if text.strip())
    if question or may_be_empty:
        return question
    raise WrongCallError(f'There is nothing to ask. Try: {system.command()} ask "Hello"')


async def _attach(db: Database, path: Path) -> Attachment:
    from chatdesk.files.converting import examine
    from chatdesk.files.reading import read_file

    try:
        data = read_file(path)
        file = await examine(mend_surrogates(path.name), data)
    except UserError as error:
        raise WrongCallError(mend_surrogates(str(error))) from error
    await db.write(parts.put_blob, data)
    return file


def _with_tools(
    order: Order, allowed: Sequence[str], db: Database, directory: Directory, stack: AsyncExitStack
) -> Order:
    from chatdesk.tools.toolbox import Toolbox

    toolbox = Toolbox(db, data_folder(), directory.keys, directory.proxy)
    stack.push_async_callback(toolbox.aclose)
    return order._replace(open_kit=partial(toolbox.open, ToolChoice(tuple(toolbox.names()))), allowed=allowed)


async def _send(db: Database, directory: Directory, draft: Draft, order: Order, *, streams: bool) -> Message:
    chat_id = chats.new_id()
    printer = terminal.Printer(streams=streams, unread=lambda: conversations.stop(chat_id))
    conversations = Conversations(db, directory.connect, printer)
    turn = conversations.send(chat_id, draft, order)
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
        await directory.library.download(model, show, proxy=await directory.proxy())


def _first_steps() -> str:
    from chatdesk.providers.builtin.models import engine_available, offers

    command, trial = f"{system.command()} ask", offers()[-1]
    if not engine_available():
        return f'No model is set up. Name one, like this:\n{command} --provider ollama --model qwen3 "Hello"'
    return (
        f"No model is set up. This downloads a small one ({trial.size / 1e6:.0f} MB) and asks it:\n"
        f'{command} --provider builtin --model {trial.id} "Hello"'
    )
