"""Runs each job on a file in a process of its own, which ends with it.

A file may crash its parser, pdfium must not meet two threads, and the libraries' memory is given back.
A thread would not do even for plain text: decoding holds the interpreter lock, and so the window.
"""

import asyncio
import faulthandler
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from chatdesk import children
from chatdesk.model import UserError
from chatdesk.phrases import tr

JOB_SECONDS = 60.0
_MEMORY = 2 * 2**30
_SHORT_TEXT, _SHORT_ASCII = 2**19, 5 * 2**20  # each is decoded in under 25 ms

_threads = ThreadPoolExecutor(3, thread_name_prefix="files")


async def run(job: str, name: str, *arguments: object) -> Any:
    """Call "module:function" with a file's name and the arguments. Cancelling ends the process."""
    left: Future[None] = Future()
    try:
        return await asyncio.wrap_future(_threads.submit(_ask, left, job, name, *arguments))
    finally:
        left.set_result(None)


async def run_on_text[T](job: Callable[..., T], name: str, data: bytes, *arguments: object) -> T:
    """A short text is not worth a process."""
    if len(data) <= _SHORT_TEXT or (len(data) <= _SHORT_ASCII and data.isascii()):
        return await asyncio.to_thread(job, name, data, *arguments)
    answer: T = await run(f"{job.__module__}:{job.__name__}", name, data, *arguments)
    return answer


def _ask(left: Future[None], job: str, name: str, *arguments: object) -> object:
    answer: object = UserError(
        tr("Could not read {}: it is damaged, or takes too much time or memory.").format(name)
    )
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # noqa: SIM117
        with children.start(__name__, job, str(JOB_SECONDS)) as process:
            assert process.stdin and process.stdout
            left.add_done_callback(lambda _: process.kill())
            pickle.dump((name, *arguments), process.stdin)
            process.stdin.close()
            answer = pickle.load(process.stdout)
            process.kill()
    if isinstance(answer, UserError):
        raise answer
    return answer


def _answer(job: str, seconds: str) -> None:
    children.confine(_MEMORY)
    faulthandler.dump_traceback_later(float(seconds), exit=True)  # even if the app is gone
    work = resolve_name(job)
    name, *arguments = pickle.load(sys.stdin.buffer)
    try:
        answer = work(name, *arguments)
    except UserError as error:
        answer = error
    except MemoryError:
        answer = UserError(tr("{} takes over {} GiB of memory to read.").format(name, _MEMORY >> 30))
    except Exception:  # parsers raise errors of every kind
        answer = UserError(tr("Could not read {}: it is damaged or incomplete.").format(name))
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _answer(*sys.argv[1:])
