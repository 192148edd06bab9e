import numpy as np
import pandas as pd
import pytest

from workers import cells
from workers.text import for_spreadsheet


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,519.25", "1,200", "7"], [1519.25, 1200, 7]),
        (["1.519,25", "1.200", "0,5"], [1519.25, 1200, 0.5]),
        (["1 519,25", "12\u00a0000", "-3"], [1519.25, 12_000, -3]),
        (["1.234", "2.500", "3"], [1.234, 2.5, 3]),
        (["1.234", "850"], [np.nan, 850]),
        (["1,234", "3"], [np.nan, 3]),
        (["1e3", "about 5", ""], [1000, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(texts, expected):
    np.testing.assert_array_equal(cells.numbers(pd.Series(texts, dtype="str")), expected)


def test_only_what_a_spreadsheet_would_compute_is_marked_as_text():
    assert list(map(for_spreadsheet, ["=A1", "@x", "-SUM(A1)", "-4620#1", "-4.5"])) == [
        "'=A1",
        "'@x",
        "'-SUM(A1)",
        "-4620#1",
        "-4.5",
    ]
