"""Whether a respondent who chose no option of a question answered it with "none" or did not reach it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import bdtrc, pdtr

from penselect._utils.types import BoolArray

_SIGNIFICANCE_LEVEL = 1e-3


def find_dropouts(
    is_chosen: BoolArray, later_answers: Iterable[BoolArray], previous_answer: BoolArray | None
) -> BoolArray:
    """Return the rows that chose no option and left the adjacent question empty.

    They count only if such rows leave that question empty significantly more often than the others do. A single checkbox
    has none: it is a flag, and the adjacent columns are often its details.

    Parameters
    ----------
    is_chosen : (rows, options) boolean array
    later_answers : iterable of (rows,) boolean arrays
        For each later question with a single answer, in order, the rows that answered it.
    previous_answer : (rows,) boolean array or None
        The same for the question before, which is used if no later one can be.
    """
    has_choice = np.asarray(is_chosen.any(axis=1))
    no_rows = np.zeros(len(has_choice), dtype=bool)
    if is_chosen.shape[1] < 2 or has_choice.all() or not has_choice.any():
        return no_rows
    is_answered = _find_next_question(is_chosen, has_choice, later_answers)
    if is_answered is None and (is_answered := previous_answer) is None:
        return no_rows
    is_dropout = ~has_choice & ~is_answered
    # With this number of empty cells, the count among the rows without a choice is at most binomial by chance.
    pvalue = bdtrc(is_dropout.sum() - 1, np.count_nonzero(~is_answered), np.mean(~has_choice))
    return is_dropout if is_dropout.any() and pvalue < _SIGNIFICANCE_LEVEL else no_rows


def _find_next_question(
    is_chosen: BoolArray, has_choice: BoolArray, later_answers: Iterable[BoolArray]
) -> BoolArray | None:
    """Skip optional comments, which most rows leave empty, and follow-ups, which only rows with a choice answer.

    If several later questions all look like follow-ups, then a choice was required, and the first is returned.
    """
    expected_without_choice = has_choice.sum() * np.prod(1 - is_chosen[has_choice].mean(axis=0))
    follow_ups = []
    for is_answered in later_answers:
        response_rate = is_answered[has_choice].mean()
        if response_rate <= 0.5:
            continue
        if (
            pdtr(is_answered[~has_choice].sum(), expected_without_choice * response_rate)
            >= _SIGNIFICANCE_LEVEL
        ):
            return is_answered
        follow_ups.append(is_answered)
    return follow_ups[0] if len(follow_ups) > 1 else None
