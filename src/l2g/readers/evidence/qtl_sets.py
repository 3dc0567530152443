"""QTL credible sets and lead variants."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import BUILDS, Fit, check_build, check_positions, fit_variants
from l2g.genome.genes import Genes
from l2g.genome.rsids import place_rsids
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import first_present
from l2g.readers.annotation.gene_names import find_genes
from l2g.readers.columns.effect_allele import aligned_alleles
from l2g.readers.evidence.qtl_genes import TARGET_NAMES, gene_of_file, gene_of_trait
from l2g.readers.evidence.qtl_significance import not_significant, verdict_columns
from l2g.readers.evidence.qtl_statistics import with_other_allele
from l2g.readers.loci.credible_sets import name_sets, probabilities
from l2g.readers.loci.members import drop_repeats, factor_weights, rescale
from l2g.readers.pvalues import neglogp_from_z
from l2g.tables import QTL_KINDS, conform, site, site_chrom, site_pos, variant_name
from l2g.tables.evidence_tables import QTL_MEMBERS, QTL_SIGNALS
from l2g.tables.grouping import is_repeated

CIS = 5_000_000
"""A signal further than this from the gene's start is trans, as on the Platform."""
_CROWDED = 5_000
"""Bases. Few of a trait's leads lie this near each other, and most variants of its region or credible set do."""
_PLACED, _SPACED = 50_000, 10_000
"""Rows that are enough to judge a file's build, and how its variants are spaced."""
_NEARLY_AS_STRONG = 0.8
"""Of -log10 p, which is 0.9 of z. To turn a sign and still leave that much takes an |r| over 0.9."""
_TRAIT = ["study", "tissue", "trait", "gene_row"]
"""Together they name one molecular trait."""


@dataclass(frozen=True)
class QtlFile:
    members: pl.DataFrame
    """QTL_MEMBERS."""
    signals: pl.DataFrame
    """QTL_SIGNALS, and each one's name, `qtl`."""
    build: str
    has_factors: bool


def read_qtl_file(
    table: Table, kind: str | None, genes: Genes, build: str | None, sites: pl.Series | None = None
) -> QtlFile:
    """The significant cis signals of a file. With no `kind`, all kinds are kept.

    Given `sites`, in the build of `genes`, signals that hold none of them are checked and counted but may be left out.
    """
    name, ledger, leads = table.name, table.ledger, "pip" not in table.columns
    rows, build = _placed_rows(table, build)
    rows = _usable_rows(table, rows, kind, genes)
    if leads:
        _check_leads(table, rows)
    ledger.note(f"Read {name} as {table.layout.name}.")
    rows, keys = (rows, [*_TRAIT, "site"]) if leads else (name_sets(table, rows), [*_TRAIT, "locus"])
    if not leads and table.columns.get("trait") == "molecular_trait_id":
        rows = _without_doubtful_signs(rows, keys)
    has_factors = rows["lbf"].is_finite().any()
    far = np.abs(rows["site"].to_numpy() - genes.tss_in(build)[rows["gene_row"].to_numpy()]) > CIS
    rows = rows.with_columns(far=far)
    if sites is not None and build == genes.build:
        rows = _signals_that_matter(rows, keys, sites)
    rows = rows.with_columns(*aligned_alleles(table, with_other_allele(rows), rows["beta"]), fields.text(rows, "rsid"))
    if leads:
        keys += ["ref", "alt"]
    named = rows.select(keys).unique(maintain_order=True).with_row_index("set")
    named = named.with_columns(qtl=variant_name() if leads else "locus")
    rows = rows.join(named.drop("qtl"), on=keys, nulls_equal=True).sort("set", "site", "pip")
    rows = ledger.drop(name, rows, pl.col("far").all().over("set"), "trans QTL")
    rows = ledger.drop(name, rows, pl.col("weak").all().over("set"), "not significant")

    def describe(number: int) -> str:
        return f"{name}, signal {named['qtl'][number]!r} of {genes.table['gene'][named['gene_row'][number]]}"

    signs = pl.col("beta").sign()
    rows = rows.with_columns(
        # Of a lead that is repeated the strongest row stands, and its direction only if all agree.
        pl.col("neglogp").sort_by("pip", "neglogp").last().over("set"),
        beta=pl.when((signs.min() == signs.max()).over("set", "site", "alt")).then("beta"),
    )
    members = rescale(drop_repeats(rows, describe, name, ledger)).with_columns(factor_weights("set"), signal="set")
    signals = members.group_by("signal").agg(
        pl.col("gene_row", "study", "tissue", "neglogp").first(), total=pl.col("pip").sum()
    )
    signals = signals.with_columns(named["qtl"].gather(signals["signal"]), kind=pl.lit(kind), trans=False)
    return QtlFile(
        conform(members, QTL_MEMBERS), conform(signals, {**QTL_SIGNALS, "qtl": pl.String}), build, has_factors
    )


def _placed_rows(table: Table, build: str | None) -> tuple[pl.DataFrame, str]:
    """The rows that have a `site`, and their build."""
    rows = table.read(table.columns | verdict_columns(table))
    # Alleles are parsed later, for the few rows that matter.
    placing = rows.select("line", *(name for name in ("chrom", "pos", "variant", "rsid") if name in rows.columns))
    placed = fields.locate(table, placing, rare_exponents=True, alleles=False)
    rows = rows.with_columns(placed.select(site=site()))
    if build and rows["site"].has_nulls():
        rows = _placed_by_rsid(rows, build)
    fields.need_positions(table, rows["site"].count(), rows)
    rows = rows.with_columns(chrom=site_chrom(), pos=site_pos())
    rows = table.ledger.drop(table.name, rows, pl.col("site").is_null(), "no position")
    sample = rows.select("line", "site").gather_every(rows.height // _PLACED + 1)
    check_positions(table.name, sample["site"], describe=lambda row: f"{table.unit} {sample['line'][row]}")
    return rows, check_build(table.name, _fit_ids(rows) or fit_variants(sample["site"]), build)


def _placed_by_rsid(rows: pl.DataFrame, build: str) -> pl.DataFrame:
    """Unless most rows would still have no site: the few that had would pass for a whole search."""
    rsids = fields.text(rows, "rsid")
    known = place_rsids(rsids.filter(rows["site"].is_null()), build)
    sites = rows["site"].fill_null(rsids.replace_strict(known["rsid"], known["site"], default=None))
    return rows.with_columns(sites) if 2 * sites.count() >= rows.height else rows


def _fit_ids(rows: pl.DataFrame) -> Fit | None:
    """GTEx's ids end in their build, which is the file's too unless a column gives another position."""
    ids = fields.text(rows.head(1), "variant")
    for build in BUILDS:
        if ids.str.ends_with(f"_b{build[-2:]}").any() and ids.str.contains(rf"\D{rows['pos'][0]}\D").any():
            return Fit({name: int(name == build) for name in BUILDS}, 1, f"id, {ids[0]}, by its ending", build)
    return None


def _usable_rows(table: Table, rows: pl.DataFrame, kind: str | None, genes: Genes) -> pl.DataFrame:
    """With their columns parsed, and `weak` where the file says that a row is not significant."""
    leads = "pip" not in rows.columns
    if "gene_id" not in rows.columns:
        rows = rows.with_columns(gene_id=pl.lit(gene_of_file(table), pl.String))
    elif first_present(TARGET_NAMES, [table.columns["gene_id"]]):
        rows = rows.drop("gene", strict=False)
    elif table.columns["gene_id"] == table.columns.get("trait") and "gene" not in rows.columns:
        rows = rows.with_columns(gene=gene_of_trait(pl.lit(fields.text(rows, "trait"))))
    rows = rows.with_columns(
        *(fields.text(rows, column) for column in ("study", "trait")),
        fields.label(rows, "tissue").fill_null(table.stem if table.path else kind or "qtl"),
        fields.number(table, rows, "lbf"),
        _significance(table, rows),
        fields.number(table, rows, "beta" if "beta" in rows.columns else "z").alias("beta"),  # only its sign is used
        find_genes(table, rows, genes),
        pip=1.0 if leads else probabilities(table, rows),
    )
    rows = rows.with_columns(not_significant(table, rows, leads=leads))
    rows = rows.drop("gene_id", "gene", "se", "p", "z", strict=False)
    unusable = {"unknown gene": pl.col("gene_row").is_null()}
    if kind and "kind" in rows.columns:
        others = [other for other in QTL_KINDS if other != kind]
        rows = table.ledger.drop(
            table.name, rows, fields.text(rows, "kind").str.to_lowercase().is_in(others), "another type of QTL"
        )
    if "trans" in rows.columns:
        rows = rows.with_columns(fields.text(rows, "trans").str.to_lowercase())
        unusable["trans QTL"] = pl.col("trans") == "trans"
    for reason, where in (unusable | {"no PIP": pl.col("pip").is_null()}).items():
        rows = table.ledger.drop(table.name, rows, where, reason)
    return rows


def _without_doubtful_signs(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The eQTL Catalogue's effects are marginal, and beside a much stronger signal those can have the wrong sign."""
    strength = pl.col("neglogp").max()
    overshadowed = strength.over(keys) < _NEARLY_AS_STRONG * strength.over(_TRAIT)
    return rows.with_columns(beta=pl.when(overshadowed).then(None).otherwise("beta"))


def _check_leads(table: Table, rows: pl.DataFrame) -> None:
    """Each lead counts as a certain QTL, so the rows must look like leads: one a signal, and mostly apart."""
    sample = rows.filter((pl.col("gene_row") - pl.col("gene_row").min()) % (rows.height // _SPACED + 1) == 0)
    sample = sample.with_columns(fields.present(sample, "cs")).unique([*_TRAIT, "cs", "site"]).sort("site")
    crowded, sharing = sample.select(
        crowded=(pl.col("site").diff().over(_TRAIT) < _CROWDED).sum(),
        sharing=(pl.col("cs").is_not_null() & (pl.len().over(*_TRAIT, "cs") > 1)).sum(),
    ).row(0)
    if 2 * sharing > sample.height or (crowded >= 9 and 2 * crowded > sample.height):
        raise InputError(
            f"{table.name}: its genes or sets have many variants each, so these are not lead variants, but no column "
            f"is known as their PIP or statistics (it has {', '.join(table.titles)[:200]}). Name them with "
            "--column pip=NAME, or beta=NAME and se=NAME, or keep one lead for each signal."
        )


def _signals_that_matter(rows: pl.DataFrame, keys: list[str], sites: pl.Series) -> pl.DataFrame:
    """Those that hold one of the sites, or a row that may yet be refused, or dropped and counted."""
    signal = rows.select(keys).hash_rows()
    repeated = is_repeated(signal ^ rows["site"].hash())
    telling = rows["site"].is_in(sites.implode()) | rows["far"] | rows["weak"] | repeated
    return rows.filter(signal.is_in(signal.filter(telling).implode()))


def _significance(table: Table, frame: pl.DataFrame) -> pl.Series:
    neglogp = fields.significance(table, frame)
    neglogp = neglogp.set(neglogp.is_infinite().fill_null(False), None)
    if neglogp.has_nulls() and "beta" in frame.columns and "se" in frame.columns:
        z = fields.number(table, frame, "beta") / fields.number(table, frame, "se")
        from_z = pl.Series(neglogp_from_z(z.to_numpy()))
        neglogp = neglogp.fill_null(from_z.set(~from_z.is_finite(), None))
    return neglogp.alias("neglogp")
