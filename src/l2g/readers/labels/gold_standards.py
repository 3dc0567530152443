"""Labels: which gene is causal at a locus."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.io import fields, text
from l2g.io.intake import Table, existing_file, is_path, open_table
from l2g.io.layouts import GENE_NAMES, NEGLOGP_NAMES, P_NAMES, PLACE, Layout
from l2g.io.ledger import Ledger
from l2g.options import TableInput

CONFIDENCES = ("high", "medium", "low")
MAX_DOCUMENT = 256 << 20
"""Bytes of JSON or YAML, which is parsed whole."""
PLATFORM_COLUMNS = (
    *(f"distance{form}" for form in ("SentinelFootprint", "SentinelTss", "FootprintMean", "TssMean")),
    *(f"{kind}QtlColoc{measure}Maximum" for kind in "eps" for measure in ("Clpp", "H4")),
    "vepMaximum",
    "vepMean",
)
MATRIX = Layout(
    "a labelled Platform matrix",
    {"locus": "studyLocusId", "gene_id": "geneId", "label": "goldStandardSet", "source": "part|source"}
    | {name: name for name in PLATFORM_COLUMNS},
    needs=("locus", "gene_id", "label", "distanceSentinelFootprint", "distanceSentinelTss"),
)
_GOLD = Layout(
    "gold standards",
    {
        "study": "association_info.otg_id|association_info.gwas_catalog_id",
        "chrom": "sentinel_variant.locus_GRCh38.chromosome|sentinel_variant.locus_GRCh37.chromosome",
        "chrom37": "sentinel_variant.locus_GRCh37.chromosome",
        "GRCh37": "sentinel_variant.locus_GRCh37.position",
        "GRCh38": "sentinel_variant.locus_GRCh38.position",
        "ref": "sentinel_variant.alleles.reference",
        "alt": "sentinel_variant.alleles.alternative",
        "gene_id": "gold_standard_info.gene_id",
        "confidence": "gold_standard_info.highest_confidence",
        "source": "metadata.set_label",
        "trait": "trait_info.reported_trait_name|trait_info.standard_trait_name",
        "neglogp": "association_info.neg_log_pval",
    },
    needs=("gene_id", "chrom", "GRCh37|GRCh38"),
)
_PLAIN = Layout(
    "a table of loci and genes",
    {
        "study": "study|studyId|study_id",
        "locus": "locus|studyLocusId|locus_id",
        **PLACE,
        "gene_id": f"{GENE_NAMES}|causal_gene",
        "gene": "gene|gene_name|gene_symbol|symbol",
        "label": "label|goldStandardSet|causal|is_causal|positive|y",
        "confidence": "confidence",
        "source": "source",
        "trait": "trait",
        "p": P_NAMES,
        "neglogp": NEGLOGP_NAMES,
    },
    needs=("gene_id", "locus|pos|variant"),
)
_TRUTH = dict.fromkeys(("positive", "1", "true", "yes"), True) | dict.fromkeys(("negative", "0", "false", "no"), False)


def open_labels(source: TableInput, ledger: Ledger) -> Table:
    what = "labels: a gene (gene_id or gene) with a locus or with chrom and pos"
    layouts = (MATRIX, _GOLD, _PLAIN)
    if not (is_path(source) and (kind := re.search(r"\.(jsonl?|ndjson|ya?ml)(\.\w+)?$", str(source).lower()))):
        return open_table(source, layouts, what=what, ledger=ledger)
    path = existing_file(str(source), ledger)
    records = [dict(_flatten(record)) for record in _records(path, yaml=kind[1].startswith("y"))]
    names = dict.fromkeys(name for record in records for name in record)
    frame = pl.DataFrame([pl.Series(name, [record.get(name) for record in records], pl.String) for name in names])
    try:
        table = open_table(frame, layouts, what=what, ledger=ledger)
    except InputError as error:
        raise InputError(str(error).replace("data frame", str(path), 1)) from None
    table.name, table.path, table.unit = str(path), path, "record"
    return table


def read_labels(table: Table) -> pl.DataFrame:
    """The positives, one row each.

    Columns: study, locus, trait, chrom, pos, ref, alt, gene_id and gene as written, confidence (0 is high),
    source, neglogp, file, and `curated` for the gold-standard schema, whose positions are in GRCh37 and GRCh38.
    """
    frame, curated = table.read(), table.layout is _GOLD
    if "label" in frame.columns:
        frame = table.ledger.drop(table.name, frame, ~_truth(table, frame), "labelled negative")
    nothing = pl.repeat(None, frame.height, dtype=pl.Int64, eager=True)
    builds = {b: fields.position(table, frame, b) if b in frame.columns else nothing for b in ("GRCh37", "GRCh38")}
    if curated:
        frame = frame.with_columns(chrom=fields.present(frame, "chrom").fill_null(fields.present(frame, "chrom37")))
        frame = frame.with_columns(fields.chromosome(table, frame), pos=nothing)
        frame = frame.with_columns(fields.allele(frame, "ref"), fields.allele(frame, "alt"))
    else:
        frame = fields.locate(table, frame)
    words = fields.present(frame, "confidence").str.to_lowercase()
    table.refuse(frame, ~words.is_in(CONFIDENCES), "confidence", "is not a confidence. Use High, Medium or Low.")
    labels = frame.select(
        *(fields.text(frame, name) for name in ("study", "locus", "trait")),
        "chrom",
        "pos",
        "ref",
        "alt",
        *(fields.present(frame, name) for name in ("gene_id", "gene")),
        **builds,
        confidence=words.replace_strict(CONFIDENCES, range(3), default=None, return_dtype=pl.Int8),
        source=fields.text(frame, "source").fill_null(table.stem if table.path else "labels"),
        neglogp=fields.significance(table, frame),
        file=pl.lit(table.name),
        curated=pl.lit(curated),
    )
    labels = table.ledger.drop(table.name, labels, pl.col("gene_id").is_null() & pl.col("gene").is_null(), "no gene")
    if not labels.height:
        raise InputError(f"{table.name}: no row names a causal gene. Check its gene and label columns.")
    return labels


def read_matrix(table: Table) -> pl.DataFrame:
    """locus, gene_id, label, source and those of PLATFORM_COLUMNS that the matrix has."""
    frame = table.read()
    rows = frame.select(
        fields.text(frame, "locus"),
        fields.present(frame, "gene_id"),
        *(fields.number(table, frame, name) for name in PLATFORM_COLUMNS if name in frame.columns),
        label=_truth(table, frame),
        source=fields.text(frame, "source").fill_null(table.stem if table.path else "matrix"),
    )
    table.refuse(frame, rows["locus"].is_null(), "locus", "does not name a locus. Fill it in.")
    for name in (name for name in PLATFORM_COLUMNS if name in frame.columns):
        table.refuse(frame, ~rows[name].is_between(0, 2), name, "is not a Platform feature, which lies from 0 to 1.")
    return rows


def _truth(table: Table, frame: pl.DataFrame) -> pl.Series:
    truth = fields.text(frame, "label").str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    table.refuse(frame, truth.is_null(), "label", "is not a label. Use positive or negative, or 1 or 0.")
    return truth


def _records(path: Path, *, yaml: bool) -> list[Mapping[str, Any]]:
    content = bytearray()
    for block in text.blocks(path):
        content += block
        if len(content) > MAX_DOCUMENT:
            raise InputError(f"{path}: larger than the limit of {MAX_DOCUMENT >> 20} MB. Save it as a table.")
    parsed = (_yaml if yaml else _json)(path, text.decode(path, bytes(content)))
    records = [record for item in parsed if item for record in (item if isinstance(item, list) else [item])]
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise InputError(f"{path}, record {number}: it is not a set of keys and values. Give a list of records.")
    if not records:
        raise InputError(f"{path}: the file has no records. Check the step that wrote it.")
    return records


def _json(path: Path, content: str) -> list[Any]:
    """One document, or one a line."""
    decoder, space, documents, at = json.JSONDecoder(), re.compile(r"\S"), [], 0
    try:
        while following := space.search(content, at):
            document, at = decoder.raw_decode(content, following.start())
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Correct it, or write the file again.") from None
    return documents


def _yaml(path: Path, content: str) -> list[Any]:
    import yaml

    # The base loader keeps every value as text: others would read the gene NO as false.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return list(yaml.load_all(content, loader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML ({' '.join(str(error).split())}). Correct it.") from None


def _flatten(record: Mapping[str, Any], prefix: str = "", depth: int = 3) -> Iterator[tuple[str, str]]:
    """Single values under dotted names, as in the gold-standard repository's own TSV."""
    for key, value in record.items():
        if isinstance(value, dict) and depth > 1:
            yield from _flatten(value, f"{prefix}{key}.", depth - 1)
        elif isinstance(value, str | int | float):
            yield f"{prefix}{key}", str(value)
