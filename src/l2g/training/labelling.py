"""From positives to labelled rows, with a count at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import BUILDS
from l2g.genome.genes import Genes
from l2g.io.ledger import Ledger
from l2g.knowledge.network import embedded_network
from l2g.tables import CHROM

LOCUS = ("study", "locus", "chrom", "lead_pos")


@dataclass
class Tally:
    """How many labels or rows are left after each step, by source."""

    ledger: Ledger
    parts: list[pl.DataFrame] = field(default_factory=list)

    def step(self, step: str, rows: pl.DataFrame) -> None:
        self.parts.append(rows.group_by("source").len("count").select(pl.lit(step).alias("step"), "source", "count"))

    def keep(self, step: str, labels: pl.DataFrame, where: pl.Expr, reason: str) -> pl.DataFrame:
        for file, count in labels.filter(~where).group_by("file", maintain_order=True).len().rows():
            self.ledger.count(file, reason, count)
        labels = labels.filter(where)
        self.step(step, labels)
        return labels

    @property
    def table(self) -> pl.DataFrame:
        steps = pl.concat(part.sort("source") for part in self.parts)
        return steps.group_by("step", "source", maintain_order=True).agg(pl.col("count").sum())


def select_labels(labels: pl.DataFrame, genes: Genes, least: int, tally: Tally) -> pl.DataFrame:
    """Labels of confidence `least` or better (0 is high), one for each locus and gene, with current gene ids."""
    tally.step("positives read", labels)
    labels = tally.keep("confident enough", labels, pl.col("confidence").fill_null(0) <= least, "low confidence")
    placed = pl.col("locus").is_not_null() | (pl.col("chrom").is_not_null() & pl.coalesce("pos", *BUILDS).is_not_null())
    labels = tally.keep("with a locus or position", labels, placed, "no position")
    gene_row = genes.find(labels["gene_id"]).fill_null(genes.find(labels["gene"]))
    known = genes.table.select(pl.col("gene_id", "gene").gather(gene_row))
    labels = labels.with_columns(
        gene_id=known["gene_id"].fill_null(labels["gene_id"]).fill_null(labels["gene"]),
        gene=known["gene"].fill_null(labels["gene"]).fill_null(labels["gene_id"]),
    )
    # The gold-standard repository lists a variant once for each study that reports it, and the paper keeps one.
    study = pl.when(~pl.col("curated")).then("study")
    first = pl.struct(study, "locus", "chrom", pl.coalesce("pos", *BUILDS[::-1]), "gene_id").is_first_distinct()
    labels = labels.sort("confidence", -pl.col("neglogp"), nulls_last=True, maintain_order=True)
    return tally.keep("one for each locus and gene", labels, first, "repeated locus and gene")


def in_build(labels: pl.DataFrame, build: str) -> pl.DataFrame:
    return labels.with_columns(pos=pl.coalesce("pos", build))


def label_rows(
    rows: pl.DataFrame, labels: pl.DataFrame, tally: Tally, loci: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The rows of the labelled loci, grouped by a new `set`, with `source` and `label`.

    `rows` has LOCUS, gene_id and gene. `loci` may add loci that have no rows. A positive that is not among
    its locus's rows gets one, marked `missed`.
    """
    rows = rows.cast({"chrom": CHROM})
    known = [frame.select(LOCUS).cast({"chrom": CHROM}) for frame in (rows, loci) if frame is not None]
    places = pl.concat(known).unique(["study", "locus"]).sort("chrom", "lead_pos", "study", "locus")
    places = places.with_row_index("set")
    labels = labels.with_row_index("number")
    found = max((_match(in_build(labels, build), places) for build in BUILDS[::-1]), key=len)
    if not found.height:
        raise InputError(_nothing_matches(labels, places))
    labels = tally.keep(
        "at a locus of the input", labels, pl.col("number").is_in(found["number"].implode()), "no such locus"
    )
    positives = (
        found.join(labels, on="number").sort("number").unique(["set", "gene_id"], keep="first", maintain_order=True)
    )
    positives = positives.select("set", "gene_id", "gene", "source", label=True)
    sources = positives.unique("set", keep="first").select("set", "source")
    rows = rows.join(places.select("study", "locus", "set"), on=["study", "locus"]).join(sources, on="set")
    tally.step("positives among the candidates", positives.join(rows, on=["set", "gene_id"], how="semi"))
    missed = positives.join(rows, on=["set", "gene_id"], how="anti").drop("source").join(sources, on="set")
    if missed.height == positives.height >= 10:
        raise InputError(
            f"{labels['file'][0]}: none of the {missed.height:,} labelled genes, such as {missed['gene_id'][0]!r}, "
            "is a candidate at its locus. Give Ensembl gene ids or HGNC symbols, and check the genome build."
        )
    rows = rows.join(positives.select("set", "gene_id", "label"), on=["set", "gene_id"], how="left")
    rows = rows.with_columns(pl.col("label").fill_null(False), missed=False)
    rows = pl.concat([rows, missed.join(places, on="set").with_columns(missed=True)], how="diagonal_relaxed")
    return rows.sort("set", "gene_id").with_columns(pl.col("set").rle_id())


def _match(labels: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """number and set: by the locus's name, or else by its lead's position; within the study if one is given."""
    theirs = places.rename({"study": "their_study", "chrom": "their_chrom", "locus": "their_locus"})
    agrees = (pl.col("study") == pl.col("their_study")).fill_null(True)
    by_name = labels.join(theirs, left_on="locus", right_on="their_locus")
    by_name = by_name.filter(agrees, (pl.col("chrom") == pl.col("their_chrom")).fill_null(True))
    rest = labels.join(by_name, on="number", how="anti")
    by_place = rest.join(theirs, left_on=["chrom", "pos"], right_on=["their_chrom", "lead_pos"]).filter(agrees)
    found = pl.concat(part.select("number", "set", "study", "their_study", "file") for part in (by_name, by_place))
    if (unclear := found.filter(pl.col("their_study").n_unique().over("number") > 1)).height:
        raise InputError(
            f"{unclear['file'][0]}: a label without a study fits loci of several, such as "
            f"{unclear['their_study'][0]!r}. Add a study column to the labels."
        )
    return found.select("number", "set")


def _nothing_matches(labels: pl.DataFrame, places: pl.DataFrame) -> str:
    if not labels.height:
        return "No label is left after filtering. Check the labels' positions, or lower --confidence."

    def example(frame: pl.DataFrame, pos: pl.Expr) -> str:
        rows = frame.select("study", "locus", "chrom", pos).head(1).rows()
        return "study {!r}, locus {!r}, at {}:{}".format(*rows[0]) if rows else "none"

    return (
        f"{labels['file'][0]}: no label matches a locus. The first label is "
        f"{example(labels, pl.coalesce('pos', *BUILDS[::-1]))}; "
        f"the first locus is {example(places, pl.col('lead_pos'))}. "
        "Use the same study names, and the same locus names or lead positions in the same build."
    )


def embedded_interactions() -> pl.DataFrame:
    """gene_id and partner, for the embedded STRING edges: those that score 0.8 or more."""
    table = embedded_network().table
    edges = table.select("gene_id", "partners").explode("partners").drop_nulls()
    return edges.select("gene_id", partner=table["gene_id"].gather(edges["partners"]))


def mark_interactions(examples: pl.DataFrame, edges: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Add `interacts`: a negative that is a partner of its locus's positive, and so may be causal too."""
    near = examples.filter("label").select("set", "gene_id").join(edges, on="gene_id")
    near = near.select("set", gene_id="partner", interacts=True).unique()
    examples = examples.join(near, on=["set", "gene_id"], how="left", maintain_order="left")
    examples = examples.with_columns(pl.col("interacts").fill_null(False) & ~pl.col("label"))
    tally.step("negatives", examples.filter(~pl.col("label")))
    tally.step(
        "negatives that do not interact with the positive", examples.filter(~pl.col("label"), ~pl.col("interacts"))
    )
    return examples


def pool(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Several tables of examples as one. A feature that a table lacks was not supplied there."""
    pooled = pl.concat((part.with_columns(part=i) for i, part in enumerate(parts)), how="diagonal_relaxed")
    return pooled.with_columns(set=pl.struct("part", "set").rle_id()).drop("part")


def gene_weight(rows: pl.DataFrame) -> pl.Series:
    """For each row, 1 / (loci with its locus's positive gene); the mean of that where there are several."""
    shares = rows.select("set", weight=pl.when("label").then(1 / pl.col("label").sum().over("gene_id")))
    return shares.select(pl.col("weight").mean().over("set")).to_series()
