"""The options that a graph remembers, so that its report can say how it was made."""

from dataclasses import dataclass

from penselect.graph.options import Control, GraphOptions, Rule, Variation, is_calibrated


@dataclass(frozen=True)
class Method:
    """As in ``GraphOptions``, with ``control`` as it took effect, and with the names of columns as text."""

    alpha: float | None
    control: Control
    penalty: str
    rule: Rule
    max_size: int | None
    variation: Variation
    cluster: str | None
    weights: str | None
    n_required: int
    n_forbidden: int

    @classmethod
    def from_options(cls, options: GraphOptions) -> "Method":
        cluster, weights = (None if own is None else str(own) for own in (options.cluster, options.weights))
        n_required, n_forbidden = (
            0 if own is None else len(list(own)) for own in (options.required, options.forbidden)
        )
        return cls(
            alpha=None if options.alpha is None else float(options.alpha),
            control="fdr" if is_calibrated(options) else "fwer",
            penalty=str(options.penalty),
            rule=options.rule,
            max_size=None if options.max_size is None else int(options.max_size),
            variation=options.variation,
            cluster=cluster,
            weights=weights,
            n_required=n_required,
            n_forbidden=n_forbidden,
        )
