"""Chromatin contacts and enhancer-gene links."""

import polars as pl

from l2g.errors import InputError
from l2g.genome.genes import Genes
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import CHROM_NAMES, GENE_NAMES, TISSUE_NAMES, Layout
from l2g.readers.columns.recognition import sample_numbers, title_of
from l2g.readers.evidence.link_genes import genes_in_baits, named_genes
from l2g.tables import conform, site
from l2g.tables.evidence_tables import LINKS

CHICAGO_SCORE = 5
"""From this score CHiCAGO calls a contact significant."""

_INTERVAL = {"chrom": CHROM_NAMES, "start": "start|chromStart", "end": "end|chromEnd|stop"}
_PREDICTION = {**_INTERVAL, "gene": "TargetGene", "tissue": "CellType", "tss": "TargetGeneTSS",
               "gene_id": "TargetGeneEnsemblID|TargetGeneEnsembl_ID|TargetGene"}  # fmt: skip
_PAIR = {
    "bait_chrom": "chrom1|chr1|seqnames1", "bait_start": "start1|x1", "bait_end": "end1|x2",
    "chrom": "chrom2|chr2|seqnames2", "start": "start2|y1", "end": "end2|y2", "tissue": TISSUE_NAMES,
}  # fmt: skip
_BAITED = {
    "bait_chrom": "baitChr|bait_chr", "bait_start": "baitStart|bait_start", "bait_end": "baitEnd|bait_end",
    "chrom": "oeChr|otherEnd_chr", "start": "oeStart|otherEnd_start", "end": "oeEnd|otherEnd_end",
    "bait_name": "baitName|bait_name", "name": "oeName|otherEnd_name",
}  # fmt: skip
_NOT_CELL_TYPES = ("baitid", "oeid", "dist", "distance", "clusterid", "clusterpostprob")
_BED = r"\w+\t\d+\t\d+"
_NUMBER = r"[\d.,eE+\-]+"
_FANTOM = r"^(?<chrom>\w+):(?<start>\d+)-(?<end>\d+);(?:.*;)?(?<gene_id>[^;]*);R:(?<score>[^;]+)"
_JAVIERRE = r"^(?<chrom>\w+):(?<start>\d+)-(?<end>\d+),(?<score>.+)$"
_JUNG = r"^(?<chrom>\w+)[.:](?<start>\d+)[.\-](?<end>\d+)$"


def _numbered(*names: str) -> dict[str, str]:
    return {name: str(i + 1) for i, name in enumerate(names) if name}


_IBED = Layout("CHiCAGO ibed", {**_BAITED, "score": "score", "tissue": TISSUE_NAMES},
               needs=[*list(_BAITED)[:6], "score"], link_family="pchic", one_based=True)  # fmt: skip
_PEAK_MATRIX = Layout("CHiCAGO peak matrix", _BAITED, needs=list(_BAITED)[:6], link_family="pchic", one_based=True)
LINK_LAYOUTS = (
    # A model's file also holds the scores of the simpler models that it builds on, so the later model comes first.
    Layout("scE2G", {**_PREDICTION, "score": "E2G.Score.qnorm|E2G.Score"}, ["TargetGene"], [*_INTERVAL, "score"]),
    Layout("ENCODE-rE2G", {**_PREDICTION, "score": "ENCODE-rE2G.Score|Score"}, ["TargetGene"], [*_INTERVAL, "score"]),
    Layout("ABC", {**_PREDICTION, "score": "ABC.Score"}, ["TargetGene"], [*_INTERVAL, "score"]),
    Layout("ABC or ENCODE-rE2G BEDPE", _numbered("chrom", "start", "end", "", "tss", "", "packed", "score"),
           pattern=rf"{_BED}\t\w+\t(\d+)(?:\.0)?\t\1(?:\.0)?\t[^\t]+_[^\t]*\w:\d+-\d+ *\t.+",
           packed=r"^(?<gene_id>.+?)_(?:\w+\|)?(?:chr)?\w{1,2}:\d+-\d+$"),
    _IBED,
    _PEAK_MATRIX,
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
    frame = _by_cell_type(table) if table.layout is _PEAK_MATRIX else table.read()
    if "packed" in frame.columns:
        parts = fields.text(frame, "packed").str.extract_groups(table.layout.packed).struct.unnest()
        table.refuse(
            frame, parts.to_series().is_null(), "packed", f"is not as {table.layout.name} writes it. Correct it."
        )
        frame = frame.with_columns(parts)
    if _has_other_title_for_score(table):
        frame = frame.drop("score", strict=False)
    score = fields.number(table, frame, "score")
    ledger.note(f"Read {name} as {table.layout.name}{'' if score.count() else ', with no scores: all count equally'}.")
    if "tss" in frame.columns:  # it only helps to tell the build, so a value that is no number is just missing
        tss = fields.text(frame, "tss").cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
        frame = frame.with_columns(pl.DataFrame([fields.chromosome(table, frame), tss]).select(tss=site("tss")))
    frame = frame.with_columns(
        *_interval(table, frame, ""),
        *(_interval(table, frame, "bait_") if "bait_start" in frame.columns else ()),
        fields.label(frame, "tissue").fill_null(table.stem if table.path else "links"),
        score=score if score.count() else 1.0,
    )
    places = [column for column in ("start", "end", "bait_start", "bait_end") if column in frame.columns]
    frame = ledger.drop(name, frame, pl.any_horizontal(pl.col(places).is_null()), "no position")
    frame = ledger.drop(name, frame, ~pl.col("score").is_finite().fill_null(False), "no score")
    if table.layout is _IBED:
        frame = ledger.drop(name, frame, pl.col("score") < CHICAGO_SCORE, "not significant")
    frame = ledger.drop(name, frame, pl.col("score") <= 0, "score not above 0")
    frame = frame.with_columns(quantile=pl.col("score").cast(pl.Float32).rank("average") / pl.len())
    frame, build = (genes_in_baits if "bait_start" in frame.columns else named_genes)(table, frame, genes, build)
    return conform(frame, LINKS), build


def names_tissues(table: Table) -> bool:
    return "tissue" in table.columns or table.layout is _PEAK_MATRIX


def _has_other_title_for_score(table: Table) -> bool:
    """A BEDPE file is known by its rows, whatever its titles. FitHiChIP's eighth column is a p-value."""
    titles = table.preamble[-1].split() if table.preamble and table.layout.either_end and table.layout.pattern else []
    return len(titles) == len(table.header) > 7 and "score" not in titles[7].lower()


def _by_cell_type(table: Table) -> pl.DataFrame:
    """A peak matrix has a column of scores for each cell type. This has a row for each significant one."""
    others = [name for name in table.header if name and name not in table.columns.values()]
    values = sample_numbers(table, [name for name in others if name.replace("_", "") not in _NOT_CELL_TYPES])
    # Whole numbers ahead of the fragments count rows.
    ahead = table.header[: table.header.index(table.columns["end"])]
    cell_types = [
        name for name, sample in values.items() if ((sample % 1 != 0).any() if name in ahead else sample.count())
    ]
    if not cell_types:
        table.read()  # which refuses a table without rows
        raise InputError(f"{table.name} has no column of scores. Give one for each cell type, or one named score.")
    table.ledger.note(f"{table.name}: took the cell types {', '.join(title_of(table, name) for name in cell_types)}.")
    wide = table.read(table.columns | {name: name for name in cell_types})
    parts = (
        wide.select(
            "line", *table.columns, score=fields.number(table, wide, name), tissue=pl.lit(title_of(table, name))
        )
        for name in cell_types
    )
    long = pl.concat(part.filter(pl.col("score") >= CHICAGO_SCORE) for part in parts)
    table.ledger.count(table.name, "not significant", wide.height - long["line"].n_unique())
    return long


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
