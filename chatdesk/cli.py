"""The command line: reads the arguments, then opens the window or runs a command that needs none."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from chatdesk import launches, system
from chatdesk.providers import PROTOCOLS
lazy from chatdesk import history
lazy from chatdesk.ask import Call, ask
lazy from chatdesk.terminal import refuse

_HISTORY_COMMANDS = ("import", "export", "search")


class _WrongCallError(Exception):
    """No `UserError`, whose module `quick` cannot wait for."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _WrongCallError(f"{message}\nSee: {system.command()} --help")


def _filled(value: str) -> str:
    """An unset shell variable must not send a prompt to whichever model was used last."""
    if not value.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return value


def _parser() -> argparse.ArgumentParser:
    model = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    model.add_argument(
        "--model", type=_filled, metavar="ID", help="default: the one that the window used last"
    )
    where = model.add_mutually_exclusive_group()
    where.add_argument(
        "--provider", type=_filled, metavar="NAME", help="a saved or well-known provider, or builtin"
    )
    where.add_argument(
        "--base-url", type=_filled, metavar="URL", help="any compatible server; key in CHATDESK_API_KEY"
    )
    model.add_argument("--protocol", choices=PROTOCOLS, help="what that server speaks; default: openai")

    parser = _Parser(prog="chatdesk", parents=[model], description="Chat with models. Opens the window.")
    parser.add_argument("--new-chat", action="store_true", help="open the window on a new chat")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    ask = commands.add_parser("ask", parents=[model], help="stream one reply to standard output")
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="piped input is added after it")
    ask.add_argument("--json", action="store_true", help="print one JSON object, also on failure")
    ask.add_argument("--save", action="store_true", help="keep the exchange as a chat")
    ask.add_argument("--preset", type=_filled, metavar="NAME", help="its prompt, template and model")
    ask.add_argument("--attach", action="append", default=[], metavar="FILE", help="may be repeated")
    ask.add_argument(
        "--allow-tool",
        action="append",
        default=[],
        type=_filled,
        metavar="NAME",
        help="offer and run this tool of mcp.json; may be repeated",
    )
    quick = commands.add_parser("quick", parents=[model], help="raise the small window for one question")
    quick.add_argument("--preset", type=_filled, metavar="NAME", help="run it on the selection or clipboard")
    bring = commands.add_parser("import", help="add the chats of an export or backup")
    bring.add_argument("file", metavar="FILE", help="a zip, an unpacked folder or a JSON file")
    bring.add_argument("--json", action="store_true", help="print the counts as one JSON object")
    export = commands.add_parser("export", help="write chats to a file, a folder or standard output")
    export.add_argument(
        "--format", default="chatdesk", help="chatdesk (the default), openai, markdown or html"
    )
    export.add_argument("--output", metavar="PATH", help="default: standard output")
    export.add_argument("--chat", action="append", metavar="ID", help="only this chat; may be repeated")
    export.add_argument("--force", action="store_true", help="replace the output file if it exists")
    search = commands.add_parser("search", help="find chats by their titles and messages")
    search.add_argument("text", nargs="+", metavar="TEXT")
    search.add_argument("--json", action="store_true", help="print a JSON list")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        options = _parser().parse_args(argv)
    except _WrongCallError as error:
        return refuse(error, system.WRONG_CALL, as_json="--json" in argv and argv[0] not in _HISTORY_COMMANDS)
    if options.command in _HISTORY_COMMANDS:
        return history.run(options)
    choice = {name: getattr(options, name, "") for name in ("provider", "base_url", "model", "protocol")}
    if options.command == "ask":
        prompt, preset = " ".join(options.prompt), options.preset or ""
        return ask(
            Call(prompt, choice, preset, options.attach, options.allow_tool, options.json, options.save)
        )
    is_quick = options.command == "quick"
    return _open(choice, {"quick": options.preset or ""} if is_quick else {"new_chat": options.new_chat})


def _open(choice: dict[str, str], request: launches.Request) -> int:
    """A model that is named must first be looked up, which takes the rest of the program."""
    try:
        if not any(choice.values()) and launches.hand_over(launches.data_folder(), request):
            return 0
    except TimeoutError:
        print("chatdesk is already running, but does not answer.", file=sys.stderr)
        return 1
    if not system.has_display():
        print(system.no_display_advice(), file=sys.stderr)
        return 1
    gc.disable()  # until the window is up, as all that is made before then is kept
    try:
        import chatdesk.ui  # noqa: F401 (it must be the first to load Qt)
        from chatdesk.app import run
    except ImportError as error:
        print(f"{error}\n{system.missing_advice(system.missing_packages())}", file=sys.stderr)
        return 1
    return run(choice, request)
