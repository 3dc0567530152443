"""Which rows of a file are one locus, and what it is called."""

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.loci.credible_sets import name_sets
from l2g.tables import add_flag, conform, site, variant_name
from l2g.tables.set_tables import SET_ROWS

FAR = 10_000_000
"""No one signal has a gap this wide between its variants."""
APART = 1_000_000
"""A gap this wide parts two signals, if their probabilities say that there are two."""
_SEVERAL_SIGNALS = 1.5
"""A region's PIPs sum to the number of causal variants that it is expected to hold."""
_TWO_SETS = 1.9
_RARE = 0.01
"""Of thousands of real sets with overall PIPs, a few hold the whole of a second signal."""
_KEYS = ("study", "locus")


def as_set_rows(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """SET_ROWS from the rows of `read_variants`. `study` is null if the file names none."""
    if "pip" in table.columns:
        labelled = "cs" in frame.columns or "locus" in frame.columns
        frame = _split_apart(name_sets(table, frame), labelled)
        if table.layout.generic:
            _refuse_several_signals(table, frame, labelled)
    else:
        frame = _name_leads(table, frame)
    table.ledger.count(table.name, "no position", frame["pos"].null_count())
    table.ledger.count(table.name, "no PIP", frame.drop_nulls("pos")["pip"].null_count())
    if frame["pos"].has_nulls() or frame["pip"].has_nulls():
        lost = (pl.col("pos").is_null() | pl.col("pip").is_null()).any().over(_KEYS)
        frame = frame.with_columns(add_flag(lost, "variants_dropped"))
    return conform(frame, SET_ROWS)


def _name_leads(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Each row is a locus, named as the file names it or else by its variant."""
    # A lead that was not fine-mapped has no set, and is a lead all the same.
    if "cs" in frame.columns and fields.present(frame, "cs").count() == frame.height:
        label = pl.concat_str(fields.text(frame, "locus"), fields.text(frame, "cs"), separator=":", ignore_nulls=True)
        frame = frame.with_columns(locus=label)
        frame = table.ledger.drop(table.name, frame, fields.text(frame, "cs") == "-1", "in no credible set")
    frame = frame.with_columns(fields.text(frame, "locus"), id=fields.present(frame, "variant"), site=site())
    own_name = pl.when(pl.col("pos").is_not_null()).then(variant_name())
    frame = frame.with_columns(variant=pl.coalesce(own_name, "rsid", "id", pl.format(table.unit + " {}", "line")))
    frame = frame.with_columns(locus=pl.coalesce("locus", "variant"))
    shared = pl.col("variant").n_unique().over(_KEYS) > 1
    return frame.with_columns(
        add_flag(shared, "split"), locus=pl.when(shared).then(pl.format("{}@{}", "locus", "variant")).otherwise("locus")
    )


def _split_apart(frame: pl.DataFrame, labelled: bool) -> pl.DataFrame:
    """Tools number sets from 1 in each region, so one name can stand for sets that lie far apart."""
    spans = frame.group_by(_KEYS).agg(span=site().max() - site().min()).filter(pl.col("span") > APART)
    if spans.is_empty():
        return frame
    wide = frame.join(spans, on=_KEYS, how="semi", nulls_equal=True).sort(site(), nulls_last=True)
    gap, pip = site().diff(), pl.col("pip").fill_null(0)
    whole_on_both_sides = (pip.cum_sum() - pip >= 0.9) & (pip.cum_sum(reverse=True) >= 0.9)
    two_signals = whole_on_both_sides if labelled else pip.sum() > 1.01
    breaks = (gap > FAR) | ((gap > APART) & two_signals)
    wide = wide.with_columns(piece=breaks.fill_null(False).cum_sum().over(_KEYS))
    split = pl.col("piece").max().over(_KEYS) > 0
    place = pl.format("{}@{}:{}", "locus", pl.col("chrom").first(), pl.col("pos").first()).over(*_KEYS, "piece")
    wide = wide.with_columns(add_flag(split, "split"), locus=pl.when(split).then(place).otherwise("locus"))
    return pl.concat([frame.join(spans, on=_KEYS, how="anti", nulls_equal=True), wide.drop("piece")])


def _refuse_several_signals(table: Table, frame: pl.DataFrame, labelled: bool) -> None:
    """Overall PIPs do not say which variants share a signal, and scaling them to 1 would make one of several."""
    pip = pl.col("pip")
    suspects = frame.filter(pip.sum().over(_KEYS) > _SEVERAL_SIGNALS)
    if suspects.is_empty():
        return
    regions = (
        suspects.drop_nulls("pos")
        .unique([*_KEYS, "chrom", "pos", "ref", "alt"])
        .group_by(_KEYS)
        .agg(pl.col("chrom", "pos").min(), total=pip.sum(), weak=pip.sort().head(pl.len() // 2).sum(), size=pl.len())
    )
    # A named set may hold a variant of the next signal too. A whole region is mostly of improbable variants.
    whole_region = (pl.col("size") >= 10) & (pl.col("weak") < 0.05 * pl.col("total")) & ("cs" not in frame.columns)
    merged = pl.col("total") >= _TWO_SETS
    often_merged = merged & (merged.sum() > _RARE * frame.select(_KEYS).n_unique())
    regions = regions.filter((pl.col("total") > _SEVERAL_SIGNALS) & (whole_region | often_merged | (not labelled)))
    if regions.height:
        region = regions.sort("chrom", "pos").row(0, named=True)
        raise InputError(
            f"{table.name}: the PIPs from {region['chrom']}:{region['pos']} on sum to {region['total']:.2f}, so they "
            "are of several signals, and no column says which variant is in which. Give the credible sets (FINEMAP's "
            ".cred file), name their column with --column cs=NAME, or add --kind leads if each row is a signal."
        )
