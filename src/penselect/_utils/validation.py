"""Checks of options, and the wording that messages share."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real

from penselect.errors import InputError

_EXTRAS = {"dask": '"dask[distributed]"', "nwb": "pynwb", "matlab": "h5py", "readstat": "pyreadstat"}


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 0) -> None:
    """Refuse anything but a whole number from ``least`` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_between(name: str, value: object, low: float = 0.0, high: float = math.inf) -> None:
    """Refuse anything but a number strictly between the bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        bounds = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be a number {bounds}, not {value!r}.")


def check_flags(**options: object) -> None:
    """Refuse any of ``options`` that is not a boolean. A string such as "no" would count as true."""
    for name, value in options.items():
        check_choice(name, value, (True, False))


def check_unstructured(values: object, name: str) -> None:
    """Refuse a structured array, such as scikit-survival's (event, time), as the vector ``name``."""
    if field_names := getattr(getattr(values, "dtype", None), "names", None):
        raise InputError(
            f"{name} must hold one value for each row, and is a structured array with the fields "
            f"{format_list(field_names)}. Pass one field, as in {name}[{field_names[0]!r}]."
        )


def reject_unused_options(context: str, **options: object) -> None:
    """Refuse any of these options that is given, as anything but None, since it would have no effect."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{' and '.join(given)} would have no effect with {context}. Leave that out.")


def format_list(names: Iterable[object], most: int = 10) -> str:
    """Join names for a message, and count those past the first few."""
    words = [str(name) for name in names]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")


def format_count(number: int, noun: str) -> str:
    """Write a count with its noun: 1 edge, 2,000 edges."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_name(name: object, noun: str) -> str:
    """Write a name for a sentence, where a bare number would read as a quantity: unit 12."""
    return f"{noun} {name}" if str(name).isdigit() else str(name)


def make_missing_extra_error(feature: str, extra: str) -> InputError:
    """The error for a feature whose optional library is not installed."""
    return InputError(f"{feature} needs penselect's {extra} extra. Add it with: pip install {_EXTRAS[extra]}")
