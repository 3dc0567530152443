"""Giving a bare lead variant the credible set that a release has for the same lead."""

from collections.abc import Callable

import polars as pl

from l2g.genome.alleles import match_variants
from l2g.genome.intervals import distinct
from l2g.genome.liftover import Chain
from l2g.tables import add_flag, conform, site, site_chrom, site_pos
from l2g.tables.grouping import Ints
from l2g.tables.set_tables import SET_ROWS

_TIE_BREAK = 1 + 1e-15
"""Keeps the user's lead the lead among equally probable variants, where no p-value does."""


def borrow_sets(rows: pl.DataFrame, sets_at: Callable[[Ints], pl.DataFrame], chain: Chain | None) -> pl.DataFrame:
    """SET_ROWS from SET_ROWS. `sets_at` gives GWAS_SETS by their leads' sites, and `chain` leads to their build."""
    rows = rows.with_row_index("variant_row")
    leads = rows.filter(method="lead").select("variant_row", "ref", "alt", site=site()).drop_nulls("site")
    members = _best_offers(chain.lift(leads).drop_nulls("site") if chain else leads, sets_at)
    members = (chain.reverse().lift(members) if chain else members).drop_nulls("site")
    # The lender may be of another trait, so the only statistics are the user's own, of the lead.
    own = rows.drop("ref", "alt", "pip", "lbf").with_columns(pl.when(rows["alt"].is_not_null()).then("beta"))
    tied_lead = pl.col("is_lead") & pl.col("neglogp").is_null() & (pl.len().over("variant_row", "pip") > 1)
    borrowed = members.join(own, on="variant_row").with_columns(
        add_flag(pl.lit(True), pl.format("borrowed_set={}", "lender")),
        *(pl.when("is_lead").then(name) for name in ("rsid", "se", "neglogp")),
        beta=pl.when("is_lead").then(pl.col("beta") * pl.when("swapped").then(-1).otherwise(1)),
        pip=pl.when(tied_lead).then(pl.col("pip") * _TIE_BREAK).otherwise("pip"),
        chrom=site_chrom(),
        pos=site_pos(),
        method=pl.lit("borrowed"),
    )
    return pl.concat(conform(part, SET_ROWS) for part in (rows.join(members, on="variant_row", how="anti"), borrowed))


def _best_offers(leads: pl.DataFrame, sets_at: Callable[[Ints], pl.DataFrame]) -> pl.DataFrame:
    """The members of the most trusted set that each lead leads."""
    variant = {name: f"member_{name}" for name in ("site", "ref", "alt")}
    is_lead = pl.all_horizontal(pl.col(lead).eq_missing(pl.col(member)) for lead, member in variant.items())
    offers = match_variants(leads, sets_at(distinct(leads["site"].to_numpy())).with_columns(is_lead=is_lead))
    best = offers.sort(-pl.col("confidence"), "locus").unique("variant_row", keep="first")
    members = offers.join(best, on=["variant_row", "locus"], how="semi")
    return members.select("variant_row", "pip", "is_lead", "swapped", lender="study", **variant)
