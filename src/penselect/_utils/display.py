"""How results show in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Displayed(ABC):
    """A result that shows its ``repr``, its main table and its remarks."""

    @abstractmethod
    def _shown(self) -> pd.DataFrame: ...

    def _repr_html_(self) -> str:
        remarks = "".join(f"<li>{escape(remark)}</li>" for remark in getattr(self, "remarks", ()))
        table = self._shown().to_html(max_rows=20, escape=True)
        return (
            '<div class="tex2jax_ignore '
            f'mathjax_ignore"><p>{escape(repr(self))}</p>{table}<ul>{remarks}</ul></div>'
        )
