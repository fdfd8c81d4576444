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
from chatdesk.chat import presets
from chatdesk.chat.conversations import Conversations
from chatdesk.chat.directory import Directory
from chatdesk.chat.order import Draft, Order
from chatdesk.launches import data_folder
from chatdesk.model import Attachment, Failure, Message, Model, Outcome, Role, Target, ToolChoice, UserError
from chatdesk.providers.catalogue import load_catalogue
from chatdesk.providers.output import mend_surrogates
from chatdesk.providers.transport import Transport
from chatdesk.store import chats, options, parts
from chatdesk.store.database import FILE_NAME, Database
from chatdesk.store.options import Options
from chatdesk.store.presets import Preset
from chatdesk.terminal import WrongCallError
lazy from chatdesk.files.converting import Remark, convert, examine
lazy from chatdesk.files.reading import read_file
lazy from chatdesk.providers.builtin.models import engine_available, is_hub_id, offers
lazy from chatdesk.tools.toolbox import Kit, Toolbox


class Call(NamedTuple):
    prompt: str
    choice: Mapping[str, str]  # of a model
    preset: str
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
        preset = _preset(stored, call.preset)
        target = _choose(directory, call.choice, preset)
        order = Order(target, preset.options.settings or stored.read(options.defaults))
        question = _question(mend_surrogates(call.prompt), may_be_empty=bool(call.files))

        async def converse() -> Message:
            db = stored if call.save else scratch
            async with aclosing(directory), AsyncExitStack() as tools:
                files = [await _attach(db, Path(name)) for name in call.files]
                draft = presets.fill(preset.template, Draft(question, tuple(files)))
                offered = preset.options.tools
                equipped = await _with_tools(order, offered, call.tools, stored, directory, tools)
                if not order.target.base_url:
                    await _fetch(directory, order.target.model)
                reply = await _send(db, directory, draft, equipped, streams=not call.as_json)
                if reply.outcome not in (Outcome.ERROR, Outcome.STOPPED):
                    await _tell_remarks(db, draft.files, directory.known(target))
                return reply

        return asyncio.run(converse())


def _preset(db: Database, name: str) -> Preset:
    try:
        return db.read(presets.named, mend_surrogates(name)) if name else Preset("")
    except UserError as error:
        raise WrongCallError(str(error)) from error


def _choose(directory: Directory, choice: Mapping[str, str], preset: Preset) -> Target:
    """A model that the call names comes before the preset's."""
    try:
        target = directory.choose(**{name: mend_surrogates(value) for name, value in choice.items()})
        if not any(choice.values()):
            target = presets.lay_over(preset, Options(target), directory).target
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
    try:
        data = read_file(path)
        file = await examine(mend_surrogates(path.name), data)
    except UserError as error:
        raise WrongCallError(mend_surrogates(str(error))) from error
    await db.write(parts.put_blob, data)
    return file


async def _tell_remarks(db: Database, files: Sequence[Attachment], model: Model) -> None:
    """The turn has converted them already, and the results are at hand."""
    for file in files:
        remarks = {
            Remark.NO_PICTURES: "as text, without its pictures",
            Remark.FIRST_FRAME: "as an image of its first frame",
            Remark.ALSO_TEXT: "as text and page images",
        }
        if remark := (await convert(file, partial(db.read_long, parts.blob, file.hash or ""), model)).remark:
            terminal.tell(f"{file.name} was sent {remarks[remark]}.")


async def _with_tools(
    order: Order,
    of_preset: ToolChoice,
    allowed: Sequence[str],
    db: Database,
    directory: Directory,
    stack: AsyncExitStack,
) -> Order:
    """The allowed tools are looked for among the preset's, or else on every server."""
    if not allowed:
        if of_preset != ToolChoice():
            terminal.tell("The preset's tools are not used. Name those that may run with --allow-tool.")
        return order
    toolbox = Toolbox(db, data_folder(), directory.keys, directory.proxy)
    stack.push_async_callback(toolbox.aclose)
    kit = await toolbox.open(ToolChoice(of_preset.servers or tuple(toolbox.names()), of_preset.folder))
    for name in allowed:
        if name not in (nearest := kit.nearest(name)):
            if kit.problems:  # it may be a failed server's
                raise UserError("\n".join([*kit.problems, f"No server that started has the tool {name}."]))
            hint = f"The nearest are: {', '.join(nearest)}." if nearest else f"See {toolbox.path}."
            raise WrongCallError(f"There is no tool {name}. {hint}")

    async def open_kit() -> Kit:
        return kit

    return order._replace(open_kit=open_kit, allowed=allowed)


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
    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            print(f"\r{done / 1e6:.0f} of {total / 1e6:.0f} MB", end="\n" * (done == total), file=sys.stderr)

    if engine_available() and is_hub_id(model) and not directory.library.locate(model):
        terminal.tell(f"Downloading {model}. Ctrl+C pauses.")
        await directory.library.download(model, show, proxy=await directory.proxy())


def _first_steps() -> str:
    command, trial = f"{system.command()} ask", offers()[-1]
    if not engine_available():
        return f'No model is set up. Name one, like this:\n{command} --provider ollama --model qwen3 "Hello"'
    return (
        f"No model is set up. This downloads a small one ({trial.size / 1e6:.0f} MB) and asks it:\n"
        f'{command} --provider builtin --model {trial.id} "Hello"'
    )
