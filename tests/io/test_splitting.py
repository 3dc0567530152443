"""Lines split as the standard library's csv module writes them, with their numbers."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2g.errors import InputError
from l2g.io.ledger import Ledger
from l2g.io.splitting import SEPARATORS, Lines, split_line

CELLS = st.sampled_from(["a", "x^2", "é", "1.5", "", 'say "so"', "one, two", "one two", "one\ntwo", "a;b|c"])


def split(content, separator=",", ledger=None):
    return (
        Lines("file", separator, 3, [0, 1, 2], content.encode(), 5, content.count("\n"))
        .split(ledger or Ledger())
        .rows()
    )


@given(
    st.lists(st.tuples(CELLS.filter(bool), CELLS, CELLS), min_size=1, max_size=5),
    st.sampled_from(SEPARATORS),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_what_csv_writes_comes_back(rows, separator, end, quote_all):
    quoting = csv.QUOTE_ALL if quote_all or separator == " " else csv.QUOTE_MINIMAL
    writer = csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting)
    expected = []
    for row in rows:
        expected.append((*(cell or None for cell in row), 5 + stream.getvalue().count("\n")))
        writer.writerow(row)
    assert split(stream.getvalue(), separator) == expected
    if len(rows) == 1 and "one\ntwo" not in rows[0]:
        assert split_line(stream.getvalue().removesuffix(end), separator) == list(rows[0])


def test_blank_lines_and_comments_are_counted_and_short_rows_filled():
    ledger = Ledger()
    assert split("\n# note\na,b\n#N/A,b\na,b,c,,\n , \n", ledger=ledger) == [
        ("a", "b", None, 7),
        ("#N/A", "b", None, 8),
        ("a", "b", "c", 9),
    ]
    assert ledger.dropped == {"file": {"empty row": 2, "comment": 1}}


def test_a_stray_quotation_mark_is_text_only_between_tabs():
    assert split('a\t"b\tc\nd\te"\tf\n', "\t") == [("a", '"b', "c", 5), ("d", 'e"', "f", 6)]
    with pytest.raises(InputError, match="line 7: a quotation mark is not closed"):
        split('a,"b\nb",c\na,"b,c\nd,e",f\n')


@pytest.mark.parametrize(
    ("content", "separator"), [("a,b,c\na,b", ","), ("a,b,c\na,b,c,d\n", ","), ("a b c\na  b\n", " ")]
)
def test_a_row_that_may_be_cut_or_shifted_is_refused(content, separator):
    with pytest.raises(InputError, match=r"line 6: \d fields where the header has 3"):
        split(content, separator)


@pytest.mark.parametrize("content", ["a,b\nc,d,e,f\n", "c,d,e,f\na,b\n", "a,b,c\nc,d,e,f,g\n\n"])
def test_a_long_line_is_refused_though_a_short_one_makes_the_separators_add_up(content):
    with pytest.raises(InputError, match=r"[45] fields where the header has 3"):
        Lines("file", ",", 3, [0], content.encode(), 1, content.count("\n")).split(Ledger())
