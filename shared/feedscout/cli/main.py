"""The entry point: run the command, and turn errors into messages and exit statuses."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from feedscout.cli.advice import ADVICE
from feedscout.cli.arguments import parser
from feedscout.cli.dispatch import run
from feedscout.errors import FormatError, InputError, PlatformError, advising
from feedscout.text.strings import printable

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""Reading a page makes many objects and no cycles, and at Python's default it is searched for them again and again."""


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = parser(words).parse_args(words)
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    logging.basicConfig(format="feedscout: %(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # pages hold characters that a terminal may lack
    try:
        with advising(ADVICE):
            status = run(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 141
    except (PlatformError, FormatError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return 130
    return status


def _fail(error: Exception, status: int) -> int:
    print(f"feedscout: {printable(str(error))}", file=sys.stderr)
    return status
