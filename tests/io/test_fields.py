"""Cells as people write them."""

import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import open_table
from l2g.io.layouts import PLACE, Layout
from l2g.io.ledger import Ledger


def opened(**columns):
    table = open_table(pl.DataFrame(columns), [Layout("any", PLACE | {"p": "p"})], what="anything", ledger=Ledger())
    return table, table.read()


@pytest.mark.parametrize("exponent", ["60", "600"])
@pytest.mark.parametrize(
    "spelling", ["5.1 \u00d7 10 \u2013{}", "5.1x10^-{}", "5,1E\u2212{}", "5.1\xa0X\xa010-{}", "5.1\u00b710{raised}"]
)
def test_typeset_p_values_are_read(spelling, exponent):
    raised = "\u207b\u2076" + "\u2070" * (len(exponent) - 1)
    (value,) = fields.neglogp(*opened(p=[spelling.format(exponent, raised=raised)]))
    assert value == pytest.approx(int(exponent) - math.log10(5.1))


@pytest.mark.parametrize(("cell", "lenient"), [("<1e-300", 300), ("n.s.", None), ("12", None), ("1e-8\u00b2", None)])
def test_what_is_no_p_value_is_refused_or_if_optional_missing(cell, lenient):
    table, rows = opened(p=["0.01", cell])
    with pytest.raises(InputError, match="row 2, column p"):
        fields.neglogp(table, rows)
    assert fields.neglogp(table, rows, strict=False).to_list() == pytest.approx([2, lenient])


IDS = st.tuples(
    st.sampled_from(["1", "chr22", "CHRx", " 7", "23", "25", "MT", "rs12", "PAR1", "OTVAR_3"]),
    st.sampled_from(":_-"),
    st.sampled_from(["5", "109274968", "0", "05", "5x", ""]),
    st.sampled_from(["", ":A:G", "_A_G_b38", ":I", " "]),
).map("".join)


@given(st.lists(IDS | st.none(), min_size=1, max_size=4))
def test_ids_give_the_same_positions_with_or_without_their_alleles(ids):
    def positions(**alleles):
        try:
            return fields.locate(*opened(variant=pl.Series(ids, dtype=pl.String), p=1, **alleles))[
                "chrom", "pos"
            ].rows()
        except InputError as error:
            return str(error)

    assert positions(ref="A", alt="G") == positions()


def test_labels_have_one_spelling():
    rows = pl.DataFrame({"tissue": ["Liver ", "liver.", None, "", "Gut"]})
    assert fields.label(rows, "tissue").to_list() == ["liver.", "liver.", None, None, "Gut"]
    assert fields.label(rows, "absent").to_list() == [None] * 5
