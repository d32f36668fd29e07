"""Detection of cells that list several options, such as "bus;car"."""

from typing import Any

_JOINERS = (";", "|", ",")
_MAX_OPTIONS = 50
_MANY_COMBINATIONS = 2  # for each option. That many cannot be separate answers that happen to share words.


def group_cells_by_option(cells: tuple[Any, ...]) -> dict[str, list[str]]:
    """If a column's distinct cells list options, the cells that have each; else nothing."""
    if not cells or not all(isinstance(cell, str) for cell in cells):
        return {}
    for joiner in (joiner for joiner in _JOINERS if any(joiner in cell for cell in cells)):
        parts = {cell: [part for own in cell.split(joiner) if (part := own.strip())] for cell in cells}
        if _are_lists(list(parts.values())):
            return _merge_option_parts(parts, joiner)
    return {}


def _are_lists(cells: list[list[str]]) -> bool:
    """Whether parts combine freely. Those of "Paris, France" do not each occur alone, and 0|0 is a genotype."""
    options = {part for parts in cells for part in parts}
    if len(options) > _MAX_OPTIONS or any(len(set(parts)) < len(parts) for parts in cells):
        return False
    if len(cells) > _MANY_COMBINATIONS * len(options) and len(set(map(len, cells))) > 2:
        return True
    alone = {parts[0] for parts in cells if len(parts) == 1}
    return len(options) <= 2 * len(alone) and any(
        len(parts) > 1 and alone.issuperset(parts) for parts in cells
    )


def _merge_option_parts(parts: dict[str, list[str]], joiner: str) -> dict[str, list[str]]:
    """The cells of each option. Parts that always come together, as in "Car, van or taxi", are one option."""
    cells: dict[str, list[str]] = {}
    for cell, own in parts.items():
        for part in own:
            cells.setdefault(part, []).append(cell)
    together: dict[tuple[str, ...], list[str]] = {}
    for part, own in cells.items():
        together.setdefault(tuple(own), []).append(part)
    return dict(sorted((f"{joiner} ".join(pieces), list(own)) for own, pieces in together.items()))
