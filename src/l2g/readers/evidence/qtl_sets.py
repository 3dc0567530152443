"""QTL credible sets and lead variants."""

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import check_build, fit_variants
from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import GENE_NAMES, PLACE, TISSUE_NAMES, Layout
from l2g.readers.annotation.gene_names import find_genes
from l2g.readers.loci.credible_sets import PIP_NAMES, SET_NAMES, STATISTICS, name_sets, probabilities
from l2g.readers.loci.members import drop_repeats, factor_weights, rescale
from l2g.readers.pvalues import neglogp_from_z
from l2g.tables import QTL_KINDS, conform, site, variant_name
from l2g.tables.evidence_tables import QTL_MEMBERS, QTL_SIGNALS

CIS = 5_000_000
"""A signal further than this from the gene's start is trans, as on the Platform."""

_COLUMNS = {
    **PLACE,
    **STATISTICS,
    "gene_id": f"{GENE_NAMES}|molecular_trait_object_id|molecular_trait_id|phenotype_id|protein",
    "gene": "gene|gene_name|gene_symbol|symbol",
    "tissue": TISSUE_NAMES,
    "study": "study|study_id|dataset_id",
    "trait": "molecular_trait_id|phenotype_id",
    "locus": "locus|locus_id|region",
    "cs": SET_NAMES,
    "pip": PIP_NAMES,
    "lbf": "lbf|logbf|log_bf|labf",
    "kind": "qtl_type",
    "trans": "cis_or_trans|cis_trans",
}
QTL_SET_LAYOUT = Layout("QTL credible sets", _COLUMNS, needs=["pip", "gene_id", "pos|variant|rsid"])
QTL_LEAD_LAYOUT = Layout("QTL lead variants", _COLUMNS, needs=["gene_id", "pos|variant|rsid"])


def read_qtl(
    table: Table, kind: str | None, genes: Genes, build: str | None, *, detail: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """QTL_MEMBERS and QTL_SIGNALS of the cis signals in a file, and its build.

    With no `kind`, all kinds are kept. `detail` adds each member's `beta` and each signal's name, `qtl`.
    """
    name, ledger = table.name, table.ledger
    frame = fields.locate(table, table.read(), rare_exponents=True)
    fields.need_positions(table, frame["pos"].count(), frame)
    frame = ledger.drop(name, frame, pl.col("pos").is_null(), "no position").with_columns(site=site())
    build = check_build(name, fit_variants(frame["site"]), build)
    has_pips = "pip" in frame.columns
    frame = frame.with_columns(
        *(fields.text(frame, column) for column in ("study", "trait", "rsid")),
        fields.label(frame, "tissue").fill_null(table.stem if table.path else kind or "qtl"),
        fields.number(table, frame, "lbf"),
        _significance(table, frame),
        find_genes(table, frame, genes),
        pip=probabilities(table, frame) if has_pips else 1.0,
        kind=fields.text(frame, "kind").str.to_lowercase(),
        trans=fields.text(frame, "trans").str.to_lowercase() == "trans",
    )
    others = [other for other in QTL_KINDS if kind and other != kind]
    frame = ledger.drop(name, frame, pl.col("kind").is_in(others), "another type of QTL")
    frame = ledger.drop(name, frame, pl.col("gene_row").is_null(), "unknown gene")
    frame = ledger.drop(name, frame, pl.col("trans"), "trans QTL")
    frame = ledger.drop(name, frame, pl.col("pip").is_null(), "no PIP")
    if not has_pips and "cs" in frame.columns:
        sharing = pl.len().over("study", "tissue", "trait", "gene_row", "cs").median()
        if frame.height >= 10 and frame.select(sharing).item() >= 5:
            raise InputError(
                f"{name}: its sets have many variants each, but no column is known as their PIP. "
                "Name it with --column pip=NAME."
            )
    ledger.note(f"Read {name} as {table.layout.name}.")
    frame = name_sets(table, frame) if has_pips else frame.with_columns(locus=pl.format("{}", "site"))
    keys = ["study", "tissue", "trait", "gene_row", "locus"]
    if not has_pips:
        keys += ["ref", "alt"]
    signals = frame.select(keys).unique(maintain_order=True).with_row_index("set")
    frame = frame.join(signals, on=keys, nulls_equal=True).sort("set", "site", "pip")
    frame = frame.with_columns(
        far=np.abs(frame["site"].to_numpy() - genes.tss_in(build)[frame["gene_row"].to_numpy()]) > CIS
    )
    frame = ledger.drop(name, frame, pl.col("far").all().over("set"), "trans QTL")

    def describe(number: int) -> str:
        return f"{name}, signal {signals['locus'][number]!r} of {genes.table['gene'][signals['gene_row'][number]]}"

    # Of a lead that is repeated, the strongest row stands.
    frame = frame.with_columns(pl.col("neglogp").sort_by("pip", "neglogp").last().over("set"))
    frame = rescale(drop_repeats(frame, describe, name, ledger)).rename({"set": "signal"})
    signals = frame.group_by("signal").agg(
        pl.col("gene_row", "study", "tissue", "neglogp").first(), total=pl.col("pip").sum()
    )
    signals = signals.with_columns(kind=pl.lit(kind), trans=False)
    frame = frame.rename({"beta": "stated"}, strict=False)
    members, signals = conform(frame.with_columns(factor_weights("signal")), QTL_MEMBERS), conform(signals, QTL_SIGNALS)
    if detail:
        frame = frame.rename({"stated": "beta"}, strict=False)
        unclear = table.columns.get("alt") in ("allele1", "minor_allele")
        members = members.with_columns(fields.number(table, frame.select("line") if unclear else frame, "beta"))
        own = pl.col("locus") if has_pips else variant_name()
        names = frame.with_columns(qtl=own).select(pl.col("signal").cast(pl.Int64), "qtl").unique("signal")
        signals = signals.join(names, on="signal")
    return members, signals, build


def _significance(table: Table, frame: pl.DataFrame) -> pl.Series:
    neglogp = fields.significance(table, frame)
    neglogp = neglogp.set(neglogp.is_infinite().fill_null(False), None)
    if neglogp.has_nulls() and "beta" in frame.columns and "se" in frame.columns:
        z = fields.number(table, frame, "beta") / fields.number(table, frame, "se")
        from_z = pl.Series(neglogp_from_z(z.to_numpy()))
        neglogp = neglogp.fill_null(from_z.set(~from_z.is_finite(), None))
    return neglogp.alias("neglogp")
