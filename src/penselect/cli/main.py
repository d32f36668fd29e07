"""The ``penselect`` command. Heavy libraries load inside the commands, so that ``--help`` is instant."""

import gc
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from penselect import __version__
from penselect.cli.graph import graph
from penselect.cli.regress import regress
from penselect.cli.reproduce import reproduce
from penselect.cli.slope import slope
from penselect.cli.spikes import spikes
from penselect.errors import InputError

# Imports make some hundred thousand lasting objects, and the collector's usual pace spends a tenth of a short run
# on looking through them.
_OBJECTS_PER_COLLECTION = 100_000

app = App(
    name="penselect",
    help="Which variables matter, with no penalty to tune and no cross-validation.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for command in (graph, spikes, regress, slope, reproduce):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives a message and the status 2."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        from penselect.report.text import escape_control_characters

        print(
            f"penselect: {' '.join(map(escape_control_characters, str(error).splitlines()))}", file=sys.stderr
        )
        return 2
    except MemoryError:
        print(
            "penselect: There is not enough memory for this job. Keep fewer rows or columns.", file=sys.stderr
        )
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def program() -> int:
    """``main`` in a process of its own, whose collector it may tune."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    status = main()
    gc.freeze()  # The process ends here, so a last collection would be wasted.
    return status
