from fractions import Fraction

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penselect import InputError, penalty_path
from penselect.slope.rules import find_jump_constants, threshold_constant


@given(st.lists(st.tuples(st.integers(-12, 12), st.integers(0, 8)), min_size=1, max_size=15))
def test_path_equals_direct_minimization_on_and_between_breakpoints(models):
    contrast, shape = zip(*models, strict=True)
    path = penalty_path(contrast, shape)
    breakpoints = [Fraction(constant).limit_denominator(10) for constant in path.constants]
    for constant in [*breakpoints, *(Fraction(step, 7) for step in range(180))]:
        assert path.select(float(constant)) == naive.penalized_choice(contrast, shape, constant)
    assert np.all(np.diff(path.constants) > 0)


def test_jump_and_threshold():
    path = penalty_path([20, 10, 8, 3], [1, 2, 3, 8])
    assert find_jump_constants(path) == [1.0]
    assert [threshold_constant(path, limit) for limit in (8, 3, 2, 0.5)] == [0, 1, 2, np.inf]
    assert find_jump_constants(penalty_path([10, 4, 3], [1, 2, 3])) == [1.0, 6.0]


@pytest.mark.parametrize(
    ("contrast", "shape", "cause"),
    [([1, np.nan], [1, 2], "contrast of model 1"), ([1, 2], [1], "shape must hold"), (["a"], [1], "numbers")],
)
def test_bad_tables_are_refused(contrast, shape, cause):
    with pytest.raises(InputError, match=cause):
        penalty_path(contrast, shape)
