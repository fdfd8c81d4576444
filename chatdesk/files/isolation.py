"""Runs each job on a file in a process of its own, which ends with it.

A file may crash its parser, pdfium must not meet two threads, and the libraries' memory is given back.
"""

import asyncio
import faulthandler
import pickle
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import Any

from chatdesk import children
from chatdesk.model import UserError
from chatdesk.phrases import tr

JOB_SECONDS = 60.0
_MEMORY = 2 * 2**30

_threads = ThreadPoolExecutor(3, thread_name_prefix="files")


async def run(reader: str, job: str, name: str, *arguments: object) -> Any:
    """Call the function `job` of this package's module `reader`. Cancelling ends the process."""
    left: Future[None] = Future()
    try:
        return await asyncio.wrap_future(_threads.submit(_ask, left, reader, job, name, *arguments))
    finally:
        left.set_result(None)


def _ask(left: Future[None], reader: str, job: str, name: str, *arguments: object) -> object:
    answer: object = UserError(
        tr("Could not read {}: it is damaged, or takes too much time or memory.").format(name)
    )
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # noqa: SIM117
        with children.start(__name__, reader, job, str(JOB_SECONDS)) as process:
            assert process.stdin and process.stdout
            left.add_done_callback(lambda _: process.kill())
            pickle.dump((name, *arguments), process.stdin)
            process.stdin.close()
            answer = pickle.load(process.stdout)
            process.kill()
    if isinstance(answer, UserError):
        raise answer
    return answer


def _answer(reader: str, job: str, seconds: str) -> None:
    children.confine(_MEMORY)
    faulthandler.dump_traceback_later(float(seconds), exit=True)  # even if the app is gone
    work = getattr(import_module(f"{__package__}.{reader}"), job)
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
