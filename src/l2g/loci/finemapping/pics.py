"""Credible sets from a lead variant and LD alone (PICS; Farh et al. 2015)."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from scipy.special import ndtr

from l2g.genome.liftover import Chain
from l2g.io.ledger import Ledger, progress
from l2g.loci.coverage import credible_set
from l2g.loci.finemapping.abf import Floats
from l2g.loci.finemapping.ld import load
from l2g.loci.finemapping.regions import around
from l2g.readers.pvalues import z_from_neglogp
from l2g.readers.statistics.panel import Panel
from l2g.readers.statistics.plink import Fileset
from l2g.tables import SPAN, WINDOW, add_flag, conform, site, site_pos
from l2g.tables.set_tables import SET_ROWS

MIN_R2 = 0.5
ASSUMED_NEGLOGP = 7.3
"""For a lead with no p-value: just significant, which gives the widest set."""
_K = 6.4
"""Fitted by Farh et al. to permutations."""
_ECHO_R2, _ECHO_REACH = 0.1, 2_000_000
"""A lead with this much LD to a stronger one, within so many bases, may be no signal of its own."""


def pics(r2: Floats, neglogp: float) -> Floats:
    """Each variant's probability, from its r squared with the lead and the lead's -log10 p."""
    sd = np.sqrt(1 - r2 ** (_K / 2)) * np.sqrt(neglogp) / 2
    weights = 2 * ndtr(-(1 - r2) * neglogp / np.where(sd > 0, sd, 0.001))
    return weights / weights.sum()


def expand_leads(rows: pl.DataFrame, *, build: str, ld: str, chains: Sequence[Chain], ledger: Ledger) -> pl.DataFrame:
    """SET_ROWS in which each lead variant that the panel holds has become a 95% set."""
    is_lead = ((pl.col("method") == "lead") & pl.col("pos").is_not_null()).fill_null(False)
    leads = rows.filter(is_lead).with_columns(site=site()).with_row_index("lead")
    if not leads.height:
        return rows
    panel = Panel(ld, build, chains, ledger)
    back = panel.chain.reverse() if panel.chain else None
    parts = []
    for (chromosome,), group in leads.sort("site").group_by(pl.col("site") // SPAN, maintain_order=True):
        if not (files := panel.fileset(chromosome)):
            continue
        found = _in_panel(panel, chromosome, group)
        if sets := list(_sets(files, found)):
            tags = pl.concat(sets).join(_stronger_partners(files, found), on="lead", maintain_order="left")
            if back:
                tags = ledger.drop(panel.name, back.lift(tags), pl.col("site").is_null() & ~pl.col("own"), "not lifted")
            parts.append(tags.filter(pl.col("own") | (pl.col("site") // SPAN == chromosome)))
    alone = leads.join(pl.concat(parts), on="lead", how="anti", maintain_order="left") if parts else leads
    if alone.height:
        ledger.note(f"{panel.name} lacks {alone.height:,} of {leads.height:,} lead variants, which stand alone.")
    result = [rows.filter(~is_lead), alone.with_columns(add_flag(pl.lit(True), "not_in_panel"))]
    if parts:
        own = pl.col("own")
        members = pl.concat(parts).join(leads.drop("pip"), on="lead", suffix="_lead", maintain_order="left")
        members = members.with_columns(
            *(pl.when(own).then(f"{name}_lead").otherwise(name).alias(name) for name in ("ref", "alt")),
            pl.when(own).then(pl.col("se", "neglogp", "lbf")),
            pl.when(own & pl.col("sign_holds")).then("beta"),
            add_flag(pl.col("neglogp").is_null(), "p_assumed"),
            pos=pl.when(own).then("pos").otherwise(site_pos()),
            rsid=pl.coalesce(pl.when(own).then("rsid_lead"), pl.col("rsid").str.extract(r"^(rs\d+)")),
            method=pl.lit("PICS"),
        )
        partner = pl.col("partner").str.replace_all(";", ",", literal=True)
        result.append(members.with_columns(add_flag(partner.is_not_null(), "in_ld_with=" + partner)))
    return pl.concat(conform(part, SET_ROWS) for part in result)


def _in_panel(panel: Panel, chromosome: int, leads: pl.DataFrame) -> pl.DataFrame:
    """The leads that the panel lists, with the columns of `Panel.find`."""
    variants = leads.select("site", "ref", "alt").unique(maintain_order=True)
    # One at a time would be slow, and together a lead with no alleles would compete with its twin that has them.
    groups = variants.with_columns(bare=pl.col("ref").is_null() | pl.col("alt").is_null()).partition_by("bare")
    found = pl.concat(group.with_columns(panel.find(chromosome, group)) for group in groups).drop_nulls("column")
    return leads.join(found, on=["site", "ref", "alt"], nulls_equal=True, maintain_order="left")


def _sets(files: Fileset, leads: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each lead's set, as panel variants with `lead`, `pip` and `own`, which marks the lead itself."""
    sites, columns = files.variants["site"].to_numpy(), files.variants["column"].to_numpy()
    row_of = np.zeros(columns.max(initial=0) + 1, int)
    row_of[columns] = np.arange(len(columns))
    for (column,), same in progress(leads.group_by("column", maintain_order=True), "PICS, leads done"):
        window = around(sites, sites[row_of[column]], WINDOW)
        near, at = files.variants[window], int(row_of[column] - window.start)
        genotypes = load(files, near.select("column", swapped=False))
        if not genotypes.holds(at):
            continue
        # Rounded, so that perfect proxies tie with the lead whatever single precision makes of them.
        r2 = np.round(genotypes.r([at])[:, 0] ** 2, 5)
        r2[at] = 1
        tags = np.flatnonzero(r2 >= MIN_R2)
        for lead, neglogp in same.select("lead", "neglogp").rows():
            pip = pics(r2[tags], float(np.clip(ASSUMED_NEGLOGP if neglogp is None else neglogp, 0.01, 1e4)))
            kept = credible_set(pip)
            own = pl.col("column") == column
            yield near[tags[kept]].with_columns(lead=pl.lit(lead, pl.UInt32), pip=pip[kept], own=own)


def _stronger_partners(files: Fileset, leads: pl.DataFrame) -> pl.DataFrame:
    """`lead`; `partner`, the name of its study's strongest lead that it may only echo, or null; and `sign_holds`.

    That is whether its effect keeps its sign given each such lead. A marginal effect may owe its sign to one.
    """
    parts = []
    for study in leads.partition_by("study"):
        ranked = study.sort(-pl.col("neglogp"), "site", "locus", nulls_last=True)
        ld, sites = load(files, ranked), ranked["site"].to_numpy()
        held = np.array([ld.holds(rank) for rank in range(ranked.height)])
        z = np.sign(ranked["beta"].to_numpy()) * z_from_neglogp(ranked["neglogp"].to_numpy())
        partners, sign_holds = [], []
        for rank in range(ranked.height):
            stronger = np.flatnonzero(held[:rank] & (np.abs(sites[:rank] - sites[rank]) <= _ECHO_REACH))
            r = ld.unit[stronger] @ ld.unit[rank]
            linked, r = stronger[r**2 >= _ECHO_R2], r[r**2 >= _ECHO_R2]
            partners.append(ranked["locus"][int(linked[0])] if len(linked) else None)
            sign_holds.append(bool((np.sign(z[rank] - r * z[linked]) == np.sign(z[rank])).all()))
        parts.append(
            ranked.select("lead", partner=pl.Series(partners, dtype=pl.String), sign_holds=pl.Series(sign_holds))
        )
    return pl.concat(parts)
