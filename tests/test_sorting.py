import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penselect._utils.sorting import find_smallest


@given(st.lists(st.sampled_from([0.0, 1.0, 2.0, -np.inf, np.inf, np.nan]), max_size=40), st.integers(1, 45))
def test_find_smallest_equals_a_stable_sort(values, count):
    values = np.array(values)
    np.testing.assert_array_equal(find_smallest(values, count), np.argsort(values, kind="stable")[:count])
