"""Checking credible sets: repeats, probabilities that do not add up, the lead and the 95% set."""

import polars as pl

from l2g.errors import InputError
from l2g.io.ledger import Ledger
from l2g.loci.coverage import least_member_pip
from l2g.readers.loci.members import ROUNDING, drop_repeats, rescale
from l2g.tables import add_flag, conform, site, site_chrom, site_pos
from l2g.tables.set_tables import LOCI, MEMBERS, Sets

MAX_VARIANTS = 200_000
"""In one set."""
_LOW_SUM = 0.9
# The Platform's levels. A set that comes with PIPs but no method is taken for SuSiE with a reference panel.
_CONFIDENCE = {"lead": 0.25, "PICS": 0.25, "borrowed": 0.25, "ABF": 0.5, "COJO-ABF": 0.5}
_DEFAULT_CONFIDENCE = 0.75


def sets_from_rows(rows: pl.DataFrame, name: str, ledger: Ledger) -> Sets:
    """As `check_sets`, from SET_ROWS. A row with no position or PIP only says that its set exists."""
    keys = ["study", "locus"]
    loci = rows.group_by(keys).agg(pl.col("method", "trait").first(), pl.col("flags").max()).with_row_index("set")
    members = rows.join(loci.select(*keys, "set"), on=keys).drop_nulls(["pos", "pip"])
    members = members.with_columns(site=site(), z=(pl.col("beta") / pl.col("se")).abs().fill_nan(None))
    return check_sets(loci, members.drop(*keys, "method", "flags", "trait"), name, ledger)


def check_sets(loci: pl.DataFrame, members: pl.DataFrame, name: str, ledger: Ledger) -> Sets:
    """`loci` has set (its row number), study, locus, method and flags, and perhaps trait, confidence and lead_site.

    The sets keep their order until `merge_sets` gives them the genome's.
    """

    def describe(number: int) -> str:
        return f"{name}, locus {loci['locus'][number]!r} of {loci['study'][number]!r}"

    absent = [pl.lit(None, dtype).alias(column) for column, dtype in MEMBERS.items() if column not in members]
    members = members.with_columns(absent)
    members = drop_repeats(members.sort("set", "site", "pip", "ref", "alt"), describe, name, ledger)
    # An id that spells a position may be of the other build, and would mislead beside the real one.
    members = members.with_columns(pl.when(~pl.col("rsid").str.contains(r"^(chr)?(\d+|[XY])[:_]\d")).then("rsid"))
    totals = members.group_by("set").agg(total=pl.col("pip").sum(), n_variants=pl.len())
    for number, size in totals.filter(pl.col("n_variants") > MAX_VARIANTS).select("set", "n_variants").iter_rows():
        raise InputError(
            f"{describe(number)} has {size:,} variants, over the limit of {MAX_VARIANTS:,}. "
            "Give credible sets, not whole regions."
        )
    members = _rank(rescale(members), loci)
    leads = members.filter("lead").select("set", best_site="site")
    loci = loci.join(totals, on="set", how="left").join(leads, on="set", how="left")
    confidence = pl.col("method").replace_strict(_CONFIDENCE, default=_DEFAULT_CONFIDENCE)
    # A name written as a pattern selects nothing, without an error, when the column is absent.
    stated_lead, stated_confidence = pl.col("^lead_site$"), pl.col("^confidence$")
    loci = (
        loci.with_columns(
            lead_site=pl.when(pl.col("total").is_not_null()).then(pl.coalesce(stated_lead, "best_site")),
            confidence=pl.coalesce(stated_confidence, confidence),
            n_variants=pl.col("n_variants").fill_null(0),
        )
        .with_columns(add_flag(pl.col("total") > 1 + 10 * ROUNDING, "pip_rescaled"))
        .with_columns(add_flag(pl.col("total") < _LOW_SUM, "low_pip_sum"))
        .with_columns(add_flag(pl.col("total").is_null(), "no_usable_variant"))
        .with_columns(chrom=site_chrom("lead_site"), lead_pos=site_pos("lead_site"))
    )
    return Sets(conform(loci.sort("set"), LOCI), conform(members, MEMBERS))


def _rank(members: pl.DataFrame, loci: pl.DataFrame) -> pl.DataFrame:
    """Mark the 95% set and the lead. Neither depends on the order of rows."""
    cutoffs = members.group_by("set").agg(
        cutoff=least_member_pip(),
        top=pl.col("pip").max(),
        middle=(site_pos() * pl.col("pip")).sum() / pl.col("pip").sum(),
    )
    members = members.join(cutoffs, on="set", how="left", maintain_order="left").with_row_index("row")
    stated = pl.repeat(False, pl.len())
    if "lead_site" in loci.columns:
        stated = (pl.col("site") == pl.lit(loci["lead_site"]).gather(pl.col("set"))).fill_null(False)
    order = [~stated, -pl.col("pip"), -pl.col("neglogp"), *([-pl.col("z")] if "z" in members.columns else [])]
    leads = (
        members.filter((pl.col("pip") == pl.col("top")) | stated)
        .sort(*order, (site_pos() - pl.col("middle")).abs().round(3), "row", nulls_last=True)
        .unique("set", keep="first")
    )
    lead = pl.repeat(False, members.height, eager=True).scatter(leads["row"].sort(), True)
    return members.with_columns(in95=pl.col("pip") >= pl.col("cutoff"), lead=lead)
