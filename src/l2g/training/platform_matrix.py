"""A labelled matrix of the Open Targets Platform, in this package's own features.

Only what converts is kept, so that a model trained on it means the same when it scores. log2(H4/H3) cannot be had
without H3, nor the links' quantiles from e2gMean.
"""

import re

import polars as pl

from l2g.colocalisation.shared_variants import h4_from_pips
from l2g.errors import InputError
from l2g.genome.consequence import SEVERITY
from l2g.genome.genes import Genes
from l2g.io.ledger import Ledger
from l2g.matrix.catalog import LN_CLPP_FLOOR, gene_features
from l2g.matrix.pathogenicity import alteration
from l2g.tables import QTL_KINDS, WINDOW

_FAR = WINDOW + 1
_LEVELS = (0.0, 0.1, 0.33, 0.5, 0.66, 1.0)
"""Ours and those of release 25.03, which has no 0.5: a coding substitution known only by position."""
_BY_RANK = {1.0: range(1, 8), 0.66: range(11, 16), 0.33: range(16, 23), 0.1: (25, 26, 28)}
"""Later releases store 1 - rank/41 of the consequence term. These are the ranks of each of our levels."""


def convert_matrix(rows: pl.DataFrame, genes: Genes, name: str, ledger: Ledger) -> pl.DataFrame:
    """Examples from the rows that `read_matrix` gives. A positive that is not a known coding gene is `missed`."""
    gene_row = genes.find(rows["gene_id"])
    about = genes.table.select("gene", "chrom", "coding")[gene_row.fill_null(0)]
    rows = rows.with_columns(gene_row, *about).with_columns(
        pl.when(gene_row.is_not_null()).then(pl.col("gene", "chrom", "coding")).name.keep()
    )
    rows = rows.with_columns(
        missed=~pl.col("coding").fill_null(False), home=pl.col("chrom").drop_nulls().mode().min().over("locus")
    )
    rows = ledger.drop(name, rows, ~pl.struct("locus", "gene_id").is_first_distinct(), "repeated locus and gene")
    rows = ledger.drop(name, rows, pl.col("missed") & ~pl.col("label"), "not a known protein-coding gene")
    # Folds are by chromosome, so a gene from another one would cross them.
    rows = ledger.drop(
        name, rows, pl.col("home").is_null() | (pl.col("chrom") != pl.col("home")), "not on the locus's chromosome"
    )
    rows = ledger.drop(name, rows, ~pl.col("label").any().over("locus"), "locus without a positive")
    rows = rows.sort("locus", "gene_row").with_columns(set=pl.col("locus").rle_id(), chrom="home")
    distances = _distances()
    features = {name: value.log1p() for name, value in distances.items()}
    features |= {f"{name}_nbh": value - value.min().over("set") for name, value in features.items()}
    for kind in QTL_KINDS:
        theirs = f"{kind[0]}QtlColocClppMaximum"
        clpp = (
            pl.col(theirs).fill_null(0) if theirs in rows.columns and rows[theirs].count() else pl.lit(None, pl.Float64)
        )
        features[f"{kind}_pics_clpp_max"] = clpp.log().clip(LN_CLPP_FLOOR, 0)
        # It has H4 only between sets with Bayes factors. For the others CLPP gives it, as it does in a run.
        stated = pl.col(f"^{kind[0]}QtlColocH4Maximum$").replace(0, None)
        features[f"{kind}_coloc_h4_max"] = pl.coalesce(stated, h4_from_pips(clpp.clip(0, 1), pl.lit(1.0)))
    if "vepMaximum" in rows.columns:
        features |= _consequences(rows, name)
    means = {"distanceTssMean", "distanceFootprintMean"} <= set(rows.columns)
    rows = rows.with_columns(total=_pip_total() if means else 1.0)
    features = {name: value for name, value in features.items() if means or not re.match("dist.*_ave", name)}
    examples = rows.select(
        "set",
        pl.lit(None, pl.String).alias("study"),
        "locus",
        "chrom",
        "gene_id",
        "gene",
        "source",
        "label",
        "missed",
        distances["dist_foot_sentinel"].cast(pl.Int64).alias("distance"),
        *(value.cast(pl.Float32).alias(name) for name, value in features.items()),
        *gene_features(genes, rows["gene_row"].fill_null(0).to_numpy()),
    )
    return examples


def _nearness(column: str) -> pl.Expr:
    """The Platform stores log(sum of PIP x (500,001 - distance)) to the base 500,001."""
    return pl.lit(float(_FAR)).pow(pl.col(column).fill_null(0))


def _pip_total() -> pl.Expr:
    """The set's summed PIP, which the Platform's means carry and ours do not.

    When all of a set lies to one side of a gene, every member is further from the gene's start than from
    its body by the same length. So the two means differ by that length times the total.
    """
    length = _nearness("distanceSentinelFootprint") - _nearness("distanceSentinelTss")
    weighted = _nearness("distanceFootprintMean") - _nearness("distanceTssMean")
    clear = (
        (length > 1000)
        & (_nearness("distanceSentinelTss") > 50_000)
        & (_nearness("distanceSentinelFootprint") < 480_000)
    )
    # Failing such a gene, the lead stands in for the set at the gene that is nearest.
    rough = (_nearness("distanceTssMean") / _nearness("distanceSentinelTss")).sort_by("distanceSentinelTss").last()
    return pl.coalesce((weighted / length).filter(clear).median(), rough).over("set").clip(0.05, 2)


def _distances() -> dict[str, pl.Expr]:
    distances = {}
    for ours, theirs in (("foot", "Footprint"), ("tss", "Tss")):
        distances[f"dist_{ours}_sentinel"] = (_FAR - _nearness(f"distanceSentinel{theirs}")).round().clip(0)
        mean = _FAR - _nearness(f"distance{theirs}Mean") / pl.col("total")
        # Rounding in the stored values leaves a few dozen bases where a set is wholly inside a gene.
        inside = (mean < 100) & (distances[f"dist_{ours}_sentinel"] == 0)
        distances[f"dist_{ours}_ave"] = pl.when(inside).then(0.0).otherwise(mean.clip(0))
    return distances


def _consequences(rows: pl.DataFrame, name: str) -> dict[str, pl.Expr]:
    stored = pl.col("vepMaximum").fill_null(0).round(2)
    if rows.select(stored.is_in(_LEVELS).all()).item():
        mean = pl.col("vepMean").fill_null(0) if "vepMean" in rows.columns else pl.lit(None, pl.Float64)
        # The mean is the sum over the set's size. Only in a set of one can it be over half of the maximum.
        alone = (mean > stored * 0.501 * pl.col("total").clip(1)).any().over("set") | (mean.max().over("set") == 0)
        summed = pl.when(alone | (stored == 0).all().over("set")).then(mean)
        harmless = (stored <= SEVERITY["synonymous_variant"]).all().over("set")
        altering = pl.when(harmless).then(0.0).otherwise(summed / stored.clip(0.1) * alteration(stored))
        return {"vep_credset_max": stored, "vep_ave": summed, "vep_altering": altering}
    ranked = [round(1 - rank / 41, 2) for rank in range(1, 42)]
    for (value,) in rows.select(stored.filter(~stored.is_in(ranked)).head(1)).rows():
        raise InputError(
            f"{name}, column vepMaximum: {value} is not on the consequence scale that the other values are on. "
            "Give each release's matrix as a file of its own, or remove the column."
        )
    levels = {rank: level for level, ranks in _BY_RANK.items() for rank in ranks}
    return {"vep_credset_max": ((1 - stored) * 41).round().cast(pl.Int64).replace_strict(levels, default=0.0)}
