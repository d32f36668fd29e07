"""Figures of a document. They are drawn, and matplotlib imported, only when they are saved."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FormatName = Literal["png", "svg", "pdf"]
FORMATS: tuple[FormatName, ...] = get_args(FormatName)

Panel = Callable[[ModuleType, "Axes"], object]
"""Draws on the axes, given ``penselect.plot``."""

_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "penselect",
    "pdf.fonttype": 42,
    "text.usetex": False,
    "font.size": 9,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 200


class Drawing(NamedTuple):
    """A figure's file in each format, its width, and what its caption must add."""

    files: dict[str, bytes]
    inches: float
    remark: str


@dataclass(frozen=True)
class Figure:
    """A figure's file name and caption, and its panels.

    Attributes
    ----------
    size : (float, float)
        Of a panel, in inches.
    has_one_key : bool
        Whether the labeled parts of the first panel make a legend for them all.
    """

    name: str
    caption: str
    panels: Sequence[Panel]
    size: tuple[float, float] = (4.6, 3.8)
    columns: int = 3
    has_one_key: bool = False

    def render(self, formats: Sequence[str]) -> Drawing:
        """The same figure gives the same bytes."""
        from matplotlib import rc_context

        from penselect import plot
        from penselect.plot.fonts import apply_fallback_fonts, describe_missing_glyphs
        from penselect.plot.style import create_panels

        columns = min(self.columns, len(self.panels))
        files = {}
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The caption says so.
            figure, axes = create_panels(columns, -(-len(self.panels) // columns), self.size)
            for draw, ax in zip(self.panels, axes, strict=False):
                draw(plot, ax)
            for ax in axes[len(self.panels) :]:
                ax.remove()
            if self.has_one_key:
                keys = axes[0].get_legend_handles_labels()
                apply_fallback_fonts(
                    figure.legend(*keys, loc="outside upper center", ncols=2 * columns, frameon=False)
                )
            for kind in formats:
                file = io.BytesIO()
                figure.savefig(file, format=kind, dpi=_DOTS_PER_INCH, metadata=_UNDATED.get(kind))
                figure.set_layout_engine("none")
                files[kind] = file.getvalue()
        return Drawing(files, round(figure.get_figwidth(), 2), describe_missing_glyphs(figure))
