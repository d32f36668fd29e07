"""Detection of columns that identify rows or clusters. A name counts only if the values agree with it."""

import math
import re
from collections.abc import Hashable

import numpy as np
from scipy.special import pdtr

from penselect._utils.types import Float64Array

MAX_SCALE_LEVELS = 20
"""Numbers with more distinct values are measurements, counts or identifiers. Every usual answer scale has fewer."""

MIN_DISTINCT_FRACTION = 0.9
"""An identifier of rows has this many distinct values for each row. One with fewer identifies clusters."""

_SIGNIFICANCE_LEVEL = 0.01  # of the test for fewer ties than a measurement has
_MIN_EXPECTED_TIES = 10  # With so many expected, a measurement has none less than once in 20,000 times.
_MIN_MONOTONE_FRACTION = 0.8  # of the steps from row to row
_MIN_FIXED_WIDTH = 6  # digits

_NUMBER_SUFFIX = r"(?: ?(?:id|no|nr|num|number|code))?"
_CLUSTER_NAME = re.compile(
    rf"(?!.*\bper\b)(?:.* )?p?id{_NUMBER_SUFFIX}"
    rf"|(?:study )?(?:subj|subject|participant|respondent|patient|person|user|animal|mouse){_NUMBER_SUFFIX}"
)
_POSTAL_CODE_NAME = re.compile(r"zip|(?:zip|post|postal) ?code")
_ROW_NAME = re.compile(
    rf"(?:index|case|record|row|sample|serial|obs|observation){_NUMBER_SUFFIX}"
    r"|code|s ?no|no|nr|num|number|idx|row ?names?|unnamed(?: \d+)?|"
)


def is_cluster_name(name: Hashable) -> bool:
    """Whether ``name`` is that of a person's or an animal's identifier: "Subject", but not "cost per patient"."""
    return bool(_CLUSTER_NAME.fullmatch(_split_words(name)))


def is_label_name(name: Hashable) -> bool:
    """Whether ``name`` is that of an identifier that rows can share: of a cluster, or a postal code."""
    return is_cluster_name(name) or bool(_POSTAL_CODE_NAME.fullmatch(_split_words(name)))


def is_identifier_name(name: Hashable) -> bool:
    """Whether ``name`` can be that of an identifier."""
    return isinstance(name, str) and (is_label_name(name) or bool(_ROW_NAME.fullmatch(_split_words(name))))


def is_row_identifier(name: Hashable, values: Float64Array) -> bool:
    """Whether ``name`` is that of an identifier, and ``values`` are distinct integers that confirm it.

    They do if they tie less often than a measurement would. Under a name such as "id", but not one such as "number",
    it is enough that they are mostly in order or have a fixed width. Missing values are ignored.
    """
    values = values[~np.isnan(values)]
    if (
        not is_identifier_name(name)
        or len(values) <= MAX_SCALE_LEVELS
        or np.isinf(values).any()
        or (values % 1).any()
    ):
        return False
    distinct = np.unique(values)
    if len(distinct) <= MIN_DISTINCT_FRACTION * len(values):
        return False
    # The spacings of a measurement are about exponential, and one is rounded to 0 with probability 1 / (2 mean).
    mean_spacing = np.median(np.diff(distinct)) / math.log(2)
    if pdtr(len(values) - len(distinct), len(values) / (2 * mean_spacing)) < _SIGNIFICANCE_LEVEL:
        return True
    rising_fraction = float(np.mean(values[1:] > values[:-1]))
    min_width, max_width = (len(f"{value:.0f}") for value in distinct[[0, -1]])
    is_ordered = max(rising_fraction, 1 - rising_fraction) > _MIN_MONOTONE_FRACTION
    return is_label_name(name) and (is_ordered or _MIN_FIXED_WIDTH <= min_width == max_width)


def excludes_ties(distinct: Float64Array) -> bool:
    """Whether integers that all differ are consecutive, or so dense that a measurement would have ties."""
    lower_quartile, upper_quartile = np.quantile(distinct, [0.25, 0.75])
    # The middle half of the rows has n^2 / 8 pairs, each of which ties with a probability of one over its range.
    expected_ties = len(distinct) ** 2 / 8 / (upper_quartile - lower_quartile + 1)
    return bool(expected_ties > _MIN_EXPECTED_TIES or np.ptp(distinct) == len(distinct) - 1)


def _split_words(name: Hashable) -> str:
    """Return the lower-case words of a name such as patient_no or userID, joined by spaces."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))
