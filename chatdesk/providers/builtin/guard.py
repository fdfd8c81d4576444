"""A process that kills the worker when its own stdin closes, which happens however the app ends.

The worker cannot watch for that itself: while mistralrs loads a model, no other Python thread runs.
"""

import sys
from contextlib import suppress

import psutil

if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(sys.argv[1]))  # it can tell when the id has passed to another process
        sys.stdin.buffer.read()
        worker.kill()
