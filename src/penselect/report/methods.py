"""A paragraph for a paper's methods: the phrases that all share, and the works that they cite."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from penselect import __version__

PROGRAM = f"penselect {__version__}"
DEPENDENCE = {
    "time series": "Tests allowed for the dependence between successive {row}s.",
    "clustered": "Tests allowed for the dependence between {row}s of one {cluster}.",
}

# By their authors and year, as a sentence gives them, with or without brackets.
_WORKS = {
    "Baraud, Giraud and Huet 2009": "Baraud, Y., Giraud, C. and Huet, S. (2009). Gaussian model selection with an unknown "
    "variance. The Annals of Statistics 37(2).",
    "Baraud, Giraud and Huet 2014": "Baraud, Y., Giraud, C. and Huet, S. (2014). Estimator selection in the Gaussian "
    "setting. Annales de l'Institut Henri Poincaré, Probabilités et Statistiques 50(3).",
    "Baudry, Maugis and Michel 2012": "Baudry, J.-P., Maugis, C. and Michel, B. (2012). Slope heuristics: overview and "
    "implementation. Statistics and Computing 22(2).",
    "Benjamini and Yekutieli 2005": "Benjamini, Y. and Yekutieli, D. (2005). False discovery rate-adjusted multiple "
    "confidence intervals for selected parameters. Journal of the American Statistical Association 100(469).",
    "Birgé and Massart 2007": "Birgé, L. and Massart, P. (2007). Minimal penalties for Gaussian model selection. "
    "Probability Theory and Related Fields 138.",
    "Lerasle and Takahashi 2016": "Lerasle, M. and Takahashi, D. Y. (2016). Sharp oracle inequalities and slope heuristic "
    "for specification probabilities estimation in discrete random fields. Bernoulli 22(1).",
}


class Methods(NamedTuple):
    paragraph: str
    references: list[str]

    @classmethod
    def from_sentences(cls, sentences: Iterable[str]) -> "Methods":
        """The sentences that are not empty, and the works that they cite."""
        paragraph = " ".join(filter(None, sentences))
        bare = re.sub(r"(?:, | \()(\d{4})", r" \1", paragraph)
        return cls(paragraph, [work for name, work in _WORKS.items() if name in bare])
