"""Options are declared once, as a dataclass with their types, defaults and documentation.

An estimator inherits that class. A function spells the options out, so that editors and type checkers see
them, and gathers them again at once. A test keeps every signature equal to the declaration.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

Options = TypeVar("Options")
Documented = TypeVar("Documented")

_PLACEHOLDER = re.compile(r"^( *)\(options\)\n", re.MULTILINE)
_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?:\n\n\S|\Z)", re.MULTILINE | re.DOTALL)


def collect_options(declaration: type[Options], arguments: Mapping[str, Any]) -> Options:
    """The options among a function's ``locals()``, or an estimator's ``vars``.

    Those that it does not take keep their defaults.
    """
    names = [option.name for option in fields(declaration)]  # type: ignore[arg-type]
    return declaration(**{name: arguments[name] for name in names if name in arguments})


def inject_option_docs(declaration: type) -> Callable[[Documented], Documented]:
    """Replace a docstring's line ``(options)`` by the declaration's text on each other option that it takes."""

    def decorate(target: Any) -> Any:
        entries = _collect_parameter_docs(declaration)
        own = _parse_parameter_section(target)
        names = [name for name in inspect.signature(target).parameters if name in entries and name not in own]
        text = "".join(entries[name] for name in names)
        target.__doc__ = _PLACEHOLDER.sub(lambda line: textwrap.indent(text, line[1]), target.__doc__ or "")
        return target

    return decorate


def _collect_parameter_docs(declaration: type) -> dict[str, str]:
    """The Parameters of a class and its bases, by name."""
    return {
        name: entry
        for own in reversed(declaration.__mro__)
        for name, entry in _parse_parameter_section(own).items()
    }


def _parse_parameter_section(documented: object) -> dict[str, str]:
    section = _PARAMETERS.search(inspect.cleandoc(documented.__doc__ or ""))
    entries = re.split(r"\n(?=\S)", section[1].rstrip()) if section else []
    return {entry.split()[0]: entry + "\n" for entry in entries}
