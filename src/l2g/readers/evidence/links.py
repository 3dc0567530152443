"""Chromatin contacts and enhancer-gene links."""

import numpy as np
import polars as pl

from l2g.genome.builds import BUILDS, Fit, check_build, fit_counts
from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.intervals import points_within
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import CHROM_NAMES, GENE_NAMES, TISSUE_NAMES, Layout
from l2g.readers.annotation.gene_names import find_genes
from l2g.tables import SPAN, conform, site
from l2g.tables.evidence_tables import LINKS

_INTERVAL = {"chrom": CHROM_NAMES, "start": "start|chromStart", "end": "end|chromEnd|stop"}
_PREDICTION = {**_INTERVAL, "gene": "TargetGene", "tissue": "CellType"}
_PAIR = {
    "bait_chrom": "chrom1|chr1|seqnames1", "bait_start": "start1|x1", "bait_end": "end1|x2",
    "chrom": "chrom2|chr2|seqnames2", "start": "start2|y1", "end": "end2|y2", "tissue": TISSUE_NAMES,
}  # fmt: skip
_BED = r"\w+\t\d+\t\d+"
_NUMBER = r"[\d.,eE+\-]+"
_FANTOM = r"^(?<chrom>\w+):(?<start>\d+)-(?<end>\d+);(?:.*;)?(?<gene_id>[^;]*);R:(?<score>[^;]+)"
_JAVIERRE = r"^(?<chrom>\w+):(?<start>\d+)-(?<end>\d+),(?<score>.+)$"
_JUNG = r"^(?<chrom>\w+)[.:](?<start>\d+)[.\-](?<end>\d+)$"


def _numbered(*names: str) -> dict[str, str]:
    return {name: str(i + 1) for i, name in enumerate(names) if name}


LINK_LAYOUTS = (
    Layout("ENCODE-rE2G",
           {**_PREDICTION, "gene_id": "TargetGeneEnsemblID|TargetGeneEnsembl_ID|TargetGene",
            "score": "ENCODE-rE2G.Score|Score"},
           ["TargetGene", "ENCODE-rE2G.Score|Score"], list(_INTERVAL)),
    Layout("ABC", {**_PREDICTION, "gene_id": "TargetGeneEnsembl_ID|TargetGene", "score": "ABC.Score"},
           ["TargetGene", "ABC.Score"], list(_INTERVAL)),
    Layout("FANTOM5 table",
           {"chrom": "chrElement", "start": "startElement", "end": "endElement", "gene_id": "GeneSymbol",
            "score": "Andersson2014.score", "tissue": "CellType"},
           ["Andersson2014.score"], [*_INTERVAL, "gene_id"], link_family="enhc_tss"),
    Layout("FANTOM5", {"packed": "name"}, ["chromStart", "name", "blockStarts|chromStarts"],
           link_family="enhc_tss", packed=_FANTOM),
    Layout("FANTOM5", {"packed": "4"}, pattern=rf"{_BED}\t\w+:\d+-\d+;.*R:.*",
           link_family="enhc_tss", packed=_FANTOM),
    Layout("Jung 2019", {"gene_id": "Promoter", "packed": "Interacting_fragment", "tissue": "Tissue_type"},
           needs=["gene_id", "packed"], link_family="pchicJung", packed=_JUNG),
    Layout("Jung 2019 pairs", _PAIR, ["kind", "dist_res"], list(_PAIR),
           link_family="pchicJung", one_based=True),
    Layout("Javierre 2016", _numbered("bait_chrom", "bait_start", "bait_end", "packed"),
           pattern=rf"{_BED}\t\w+:\d+-\d+,{_NUMBER}(\t.*)?", link_family="pchic", packed=_JAVIERRE),
    Layout("Thurman 2012", _numbered("", "", "", "gene_id", "chrom", "start", "end", "score"),
           pattern=rf"{_BED}\t[^\t]+\tchr{_BED}\t{_NUMBER}", link_family="dhs_prmtr"),
    Layout("BEDPE", {**_PAIR, "score": "score"}, needs=list(_PAIR)[:6], either_end=True),
    Layout("BEDPE", _numbered(*list(_PAIR)[:6], "", "score"), pattern=rf"{_BED}\t{_BED}(\t.*)?",
           either_end=True),
    Layout("plain links",
           {**_INTERVAL, "gene_id": f"{GENE_NAMES}|TargetGene", "gene": "gene|gene_name|symbol", "score": "score",
            "tissue": TISSUE_NAMES},
           needs=[*_INTERVAL, "gene_id"]),
    Layout("plain links", _numbered("chrom", "start", "end", "gene_id", "score", "tissue"),
           pattern=rf"{_BED}\t[A-Z][\w.\-]*(\t{_NUMBER}(\t[^\t]{{2,}})?)?"),
)  # fmt: skip


def read_links(table: Table, genes: Genes, build: str | None) -> tuple[pl.DataFrame, str]:
    """LINKS from a file, and its build."""
    name, ledger = table.name, table.ledger
    frame = table.read()
    if "packed" in frame.columns:
        parts = fields.text(frame, "packed").str.extract_groups(table.layout.packed).struct.unnest()
        table.refuse(frame, parts["start"].is_null(), "packed", f"is not as {table.layout.name} writes it. Correct it.")
        frame = frame.with_columns(parts)
    score = fields.number(table, frame, "score")
    ledger.note(f"Read {name} as {table.layout.name}{'' if score.count() else ', with no scores: all count equally'}.")
    frame = frame.with_columns(
        *_interval(table, frame, ""),
        *(_interval(table, frame, "bait_") if "bait_start" in frame.columns else ()),
        fields.label(frame, "tissue").fill_null(table.stem if table.path else "links"),
        score=score if score.count() else 1.0,
    )
    places = [column for column in ("start", "end", "bait_start", "bait_end") if column in frame.columns]
    frame = ledger.drop(name, frame, pl.any_horizontal(pl.col(places).is_null()), "no position")
    frame = ledger.drop(name, frame, ~pl.col("score").is_finite().fill_null(False), "no score")
    frame = ledger.drop(name, frame, pl.col("score") <= 0, "score not above 0")
    frame = frame.with_columns(quantile=pl.col("score").cast(pl.Float32).rank("average") / pl.len())
    if "bait_start" in frame.columns:
        frame, build = _genes_in_baits(table, frame, genes, build)
    else:
        frame, build = _named_genes(table, frame, genes, build)
    return conform(frame, LINKS), build


def _interval(table: Table, frame: pl.DataFrame, prefix: str) -> list[pl.Series]:
    """Start and end as sites, both included."""
    chrom, start, end = (prefix + part for part in ("chrom", "start", "end"))
    typed = frame.select(
        fields.chromosome(table, frame, chrom),
        fields.position(table, frame, start, rare_exponents=True),
        fields.position(table, frame, end, rare_exponents=True),
    )
    table.refuse(frame, typed[end] < typed[start], end, "lies before the start. Check the order of the columns.")
    first = site(start, chrom) + (0 if table.layout.one_based else 1)
    return typed.select(first.alias(start), site(end, chrom).alias(end)).get_columns()


def _named_genes(table: Table, frame: pl.DataFrame, genes: Genes, build: str | None) -> tuple[pl.DataFrame, str]:
    """A row may name several genes. It counts as dropped only if none of them is kept."""
    named = frame.with_columns(fields.text(frame, "gene_id").str.replace_all(",", ";").str.split(";")).explode(
        "gene_id"
    )
    named = named.with_columns(find_genes(table, named, genes)).drop_nulls("gene_row")
    local = named.filter(named["start"].to_numpy() // SPAN == genes.tss[named["gene_row"].to_numpy()] // SPAN)
    table.ledger.count(table.name, "unknown gene", frame.height - named["line"].n_unique())
    table.ledger.count(table.name, "between chromosomes", named["line"].n_unique() - local["line"].n_unique())
    return local, check_build(table.name, _fit_links(local, genes), build)


def _genes_in_baits(table: Table, frame: pl.DataFrame, genes: Genes, build: str | None) -> tuple[pl.DataFrame, str]:
    """Link each fragment to the genes that start in its bait."""
    apart = fields.chromosome(table, frame) != fields.chromosome(table, frame, "bait_chrom")
    frame = table.ledger.drop(table.name, frame, apart, "between chromosomes")
    rows = frame.height
    if table.layout.either_end:
        turned = frame.with_columns(start="bait_start", end="bait_end", bait_start="start", bait_end="end")
        frame = pl.concat([frame, turned])
    baits = frame.select("bait_start", "bait_end").unique().to_numpy().T
    fits = {}
    for candidate in BUILDS:
        known = embedded_genes(candidate)
        held = points_within(baits[0], baits[1], np.sort(known.tss[known.coding]))[0]
        fits[candidate] = np.bincount(held, minlength=baits.shape[1]) > 0
    build = check_build(table.name, fit_counts(fits, "fragments, those that hold a gene's start"), build)
    tss = genes.tss_in(build)
    order = np.argsort(tss)
    row, gene = points_within(frame["bait_start"].to_numpy(), frame["bait_end"].to_numpy(), tss[order])
    table.ledger.count(table.name, "no gene starts in the fragment", rows - len(np.unique(frame["line"].gather(row))))
    return frame[row].with_columns(gene_row=order[gene]), build


def _fit_links(frame: pl.DataFrame, genes: Genes) -> Fit:
    """Links cluster around their gene, and most genes moved further than that between the builds."""
    centres = frame.group_by("gene_row").agg(pl.col("start").median())
    gene_row, centre = centres["gene_row"].to_numpy(), centres["start"].to_numpy()
    fits = {build: np.abs(centre - genes.tss_in(build)[gene_row]) < 100_000 for build in BUILDS}
    return fit_counts(fits, "genes, those whose links lie around them")
