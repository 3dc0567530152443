"""The gene of each link, by name or by position, and the build that the links and their genes agree in."""

import numpy as np
import polars as pl

from l2g.genome.builds import BUILDS, Fit, check_build, fit_counts
from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.intervals import gap, points_within
from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.annotation.gene_names import find_genes
from l2g.tables import SPAN

_SAME_START = 500
"""Bases by which two annotations may differ on where a gene starts."""


def named_genes(table: Table, frame: pl.DataFrame, genes: Genes, build: str | None) -> tuple[pl.DataFrame, str]:
    """A row may name several genes. It counts as dropped only if none of them is kept."""
    named = _one_name_a_row(frame, "gene_id")
    named = named.with_columns(find_genes(table, named, genes)).drop_nulls("gene_row")
    local = _on_own_chromosome(named, genes)
    table.ledger.count(table.name, "unknown gene", frame.height - named["line"].n_unique())
    table.ledger.count(table.name, "between chromosomes", named["line"].n_unique() - local["line"].n_unique())
    fits = [_fit_starts(local, genes, "tss", "tss")] if "tss" in local.columns else []
    return local, _check(table, [*fits, _fit_surroundings(local, genes), _fit_promoters(local, genes)], build)


def genes_in_baits(table: Table, frame: pl.DataFrame, genes: Genes, build: str | None) -> tuple[pl.DataFrame, str]:
    """Link each fragment to the genes that its bait is named for, or else to those that start in the bait."""
    apart = pl.col("start") // SPAN != pl.col("bait_start") // SPAN
    frame = table.ledger.drop(table.name, frame, apart, "between chromosomes")
    lines = frame["line"].n_unique()
    frame = frame.with_columns(fields.present(frame, "bait_name"), fields.present(frame, "name"))
    # An end that has a name is a bait itself.
    turned = frame.filter(pl.col("name").is_not_null() | table.layout.either_end)
    turned = turned.with_columns(
        start="bait_start", end="bait_end", bait_start="start", bait_end="end", bait_name="name"
    )
    frame = pl.concat([frame, turned]).with_row_index("pair")
    named = _one_name_a_row(frame.drop_nulls("bait_name"), "bait_name")
    named = _on_own_chromosome(named.with_columns(genes.find(named["bait_name"])).drop_nulls("gene_row"), genes)
    build = _check(table, [_fit_starts(named, genes, "bait_start", "bait_end"), _fit_baits(frame)], build)

    unnamed, tss = frame.join(named, on="pair", how="anti"), genes.tss_in(build)
    order = np.argsort(tss)
    row, gene = points_within(*_reach(unnamed), tss[order])
    linked = pl.concat([named, unnamed[row].with_columns(gene_row=pl.Series(order[gene], dtype=pl.UInt32))])
    table.ledger.count(table.name, "no gene starts in the fragment", lines - linked["line"].n_unique())
    return linked, build


def _one_name_a_row(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame.with_columns(fields.text(frame, column).str.replace_all(",", ";").str.split(";")).explode(column)


def _on_own_chromosome(links: pl.DataFrame, genes: Genes) -> pl.DataFrame:
    return links.filter(links["start"].to_numpy() // SPAN == genes.tss[links["gene_row"].to_numpy()] // SPAN)


def _reach(frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each bait's first and last site. One that is only a point stands for a gene's start in some other annotation."""
    first, last = frame["bait_start"].to_numpy(), frame["bait_end"].to_numpy()
    margin = np.where(last <= first, _SAME_START, 0)
    return first - margin, last + margin


def _check(table: Table, fits: list[Fit], build: str | None) -> str:
    """By the first of the fits that is clear."""
    return check_build(table.name, next((fit for fit in fits if fit.best), fits[0]), build)


def _fit_starts(links: pl.DataFrame, genes: Genes, first: str, last: str) -> Fit:
    """Where a file says that its genes start. A hit by chance is so rare that three genes settle the build."""
    stated = links.unique("gene_row", keep="first").drop_nulls([first, last])
    gene_row, low, high = (stated[name].to_numpy() for name in ("gene_row", first, last))
    fits = {build: gap(genes.tss_in(build)[gene_row], low, high) <= _SAME_START for build in BUILDS}
    alone = {build: int((fit & ~np.logical_and(*fits.values())).sum()) for build, fit in fits.items()}
    fewer, more = sorted(alone, key=alone.__getitem__)
    best = more if alone[more] >= max(3, 4 * alone[fewer]) else None
    hits = {build: int(fit.sum()) for build, fit in fits.items()}
    return Fit(hits, stated.height, "genes, those that start where the file says", best)


def _fit_surroundings(links: pl.DataFrame, genes: Genes) -> Fit:
    """Links cluster around their gene, and most genes moved further than that between the builds."""
    centres = links.group_by("gene_row").agg(pl.col("start").median())
    gene_row, centre = centres["gene_row"].to_numpy(), centres["start"].to_numpy()
    fits = {build: np.abs(centre - genes.tss_in(build)[gene_row]) < 100_000 for build in BUILDS}
    return fit_counts(fits, "genes, those whose links lie around them")


def _fit_promoters(links: pl.DataFrame, genes: Genes) -> Fit:
    """Most models link a gene to its own promoter."""
    gene_row, start, end = (links[name].to_numpy() for name in ("gene_row", "start", "end"))
    linked, fits = links["gene_row"].unique().to_numpy(), {}
    for build in BUILDS:
        fits[build] = np.isin(linked, gene_row[gap(genes.tss_in(build)[gene_row], start, end) <= _SAME_START])
    return fit_counts(fits, "genes, those with a link at their start")


def _fit_baits(frame: pl.DataFrame) -> Fit:
    first, last = _reach(frame.select("bait_start", "bait_end").unique())
    fits = {}
    for build in BUILDS:
        known = embedded_genes(build)
        held, _ = points_within(first, last, np.sort(known.tss[known.coding]))
        fits[build] = np.bincount(held, minlength=len(first)) > 0
    return fit_counts(fits, "fragments, those that hold a gene's start")
