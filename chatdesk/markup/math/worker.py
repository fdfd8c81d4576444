"""The child process: it answers each line of its input with a formula, until the input ends."""

import faulthandler
import gc
import json
import sys

from chatdesk import children
from chatdesk.markup.math.formula import to_line

_MAX_MEMORY = 256 * 2**20  # a macro that doubles its argument would take all there is


def main(formula_seconds: float) -> None:
    children.confine(_MAX_MEMORY)
    gc.disable()  # nothing that the imports make is garbage
    from chatdesk.markup.math.drawing import typeset  # slow, so only once the priority is low

    gc.freeze()
    gc.enable()
    for line in sys.stdin.buffer:
        # This timer needs no GIL, so it ends even a stuck regex, and even if the app is gone.
        faulthandler.dump_traceback_later(formula_seconds, exit=True)
        formula = typeset(*json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(to_line(formula))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]))
