"""Which encoded columns are always in a model, and which are candidates together."""

import numpy as np

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.regression.design.design import DesignMatrix
from penselect.regression.options import SubsetOptions


def assign_column_roles(design: DesignMatrix, options: SubsetOptions) -> tuple[list[int], list[list[int]]]:
    """The columns that are always in, and the groups of those that are candidates.

    Including a product includes its parts, and excluding a part excludes its products.
    """
    leaders = _find_group_representatives(design, options)
    included = design.terms_named(options.include, "include").tolist()
    included += [part for term in included for part in design.needs.get(term, ())]
    is_fixed = np.isin(leaders, leaders[np.isin(design.owners, included)])
    is_barred = np.isin(leaders, leaders[design.encoded(options.exclude, "exclude")])
    barred = set(design.owners[is_barred].tolist())
    is_barred |= np.isin(
        design.owners, [term for term, parts in design.needs.items() if barred.intersection(parts)]
    )
    if (both := np.flatnonzero(is_fixed & is_barred)).size:
        names = format_list(design.names[column] for column in both)
        raise InputError(f"Both included and excluded, alone or with their group: {names}.")
    columns = np.flatnonzero(~is_fixed & ~is_barred)
    candidates: dict[int, list[int]] = {}
    for column, leader in zip(columns.tolist(), leaders[columns].tolist(), strict=True):
        candidates.setdefault(leader, []).append(column)
    return np.flatnonzero(is_fixed).tolist(), list(candidates.values())


def _find_group_representatives(design: DesignMatrix, options: SubsetOptions) -> Int64Array:
    """For each column, the first of its group."""
    if options.groups is False:
        if design.needs:
            raise InputError("groups=False cannot go with interactions, which enter with whole columns.")
        return np.arange(len(design.owners))
    leaders = np.searchsorted(design.owners, design.owners)
    taken: set[int] = set()
    for group in () if options.groups is None else options.groups:
        members = design.encoded(group, "groups")
        if twice := taken.intersection(members):
            raise InputError(
                f"In two groups: {format_list(design.names[column] for column in sorted(twice))}."
            )
        if design.needs.keys() & set(design.owners[members].tolist()):
            raise InputError("groups cannot hold an interaction, which already enters with its parts.")
        taken.update(members)
        leaders[members] = members[:1]
    return leaders
