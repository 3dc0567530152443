"""Ensembl VEP output: default, tab, VCF and JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.genome.alleles import mask_indels
from l2g.genome.builds import check_build, fit_variants, parse_build
from l2g.genome.consequence import SEVERITY
from l2g.genome.genes import Genes
from l2g.io import fields, text
from l2g.io.intake import Table, existing_file, is_path, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.annotation.gene_names import find_genes
from l2g.tables import conform, site
from l2g.tables.evidence_tables import CONSEQUENCES

_FIELDS = {
    "allele": "Allele",
    "gene_id": "Gene|SYMBOL",
    "gene": "SYMBOL",
    "terms": "Consequence",
    "polyphen": "PolyPhen",
}
_TABLE = Layout(
    "VEP table",
    {**_FIELDS, "location": "Location", "variant": "Uploaded_variation", "ref": "REF_ALLELE", "extra": "Extra"},
    needs=["location", "allele", "gene_id", "terms"],
)
_VCF = Layout("VEP VCF", {name: name for name in ("chrom", "pos", "ref", "alt", "info")}, ["pos", "ref", "alt", "info"])
_WHAT = "VEP output: default, --tab, --vcf or --json"


@dataclass(frozen=True)
class Annotation:
    consequences: pl.DataFrame
    """CONSEQUENCES, with indels masked: VEP's tables give neither their anchor base nor the deleted ones."""
    build: str
    has_polyphen: bool


def read_vep(
    source: TableInput,
    genes: Genes,
    *,
    stated: str | None,
    assumed: str | None,
    ledger: Ledger,
    columns: Mapping[str, str],
) -> Annotation:
    """`stated` is the user's word on the file's build, and `assumed` holds if neither that nor the file says."""
    if is_path(source) and _is_json(Path(source)):
        table = _open_json(existing_file(source, ledger), ledger)
    else:
        table = open_table(source, [_TABLE, _VCF], what=_WHAT, ledger=ledger, columns=columns)
    frame = _from_vcf(table) if table.layout is _VCF else _from_table(table)
    frame = ledger.drop(table.name, frame, pl.col("site").is_null(), "no position")
    header = re.search(r"(?:assembly\W+(?:version\W+)?|/\d+_)(GRCh3[78])", "\n".join(table.preamble))
    build = stated or (parse_build(header[1]) if header else assumed)
    build = check_build(table.name, fit_variants(frame["site"]), build)

    predictions = fields.present(frame, "polyphen")
    scores = predictions.str.extract(r"(\d*\.?\d+)\)?$").cast(pl.Float32)
    has_polyphen = scores.count() > 0 or ("polyphen" in frame.columns and predictions.count() == 0)
    named = fields.present(frame, "gene_id").is_not_null() | fields.present(frame, "gene").is_not_null()
    frame = ledger.drop(table.name, frame.with_columns(polyphen=scores), ~named, "not in a gene")
    frame = frame.with_columns(find_genes(table, frame, genes))
    frame = ledger.drop(table.name, frame, pl.col("gene_row").is_null(), "unknown gene")
    terms = frame.with_columns(term=fields.text(frame, "terms").str.extract_all(r"\w+")).explode("term")
    known = {term.lower(): severity for term, severity in SEVERITY.items()}
    terms = terms.with_columns(severity=pl.col("term").str.to_lowercase().replace_strict(known, default=0.0))
    worst = (
        mask_indels(terms)
        .sort("severity", "term")
        .group_by("site", "ref", "alt", "gene_row")
        .agg(pl.col("severity", "term").last(), pl.col("polyphen").max())
    )
    return Annotation(conform(worst, CONSEQUENCES), build, has_polyphen)


def _from_table(table: Table) -> pl.DataFrame:
    frame = table.read()
    if "extra" in frame.columns:
        extra = fields.text(frame, "extra")
        found = {"gene": "SYMBOL", "polyphen": "PolyPhen", "ref": "REF_ALLELE"}
        values = (extra.str.extract(rf"(?:^|;){key}=([^;]+)").alias(ours) for ours, key in found.items())
        frame = frame.with_columns(column for column in values if column.count() and column.name not in frame.columns)
    place = fields.text(frame, "location").str.extract_groups(r"^(?<chrom>[^:]+):(?<pos>\d+)(?:-(?<end>\d+))?$")
    frame = frame.with_columns(place.struct.unnest())
    table.refuse(frame, frame["pos"].is_null(), "location", "is not a location such as 1:109274968. Correct it.")
    uploaded = fields.parse_variant_ids(fields.text(frame, "variant"))
    frame = frame.with_columns(
        fields.chromosome(table, frame),
        fields.position(table, frame),
        fields.position(table, frame, "end"),
        ref=fields.allele(frame, "ref").fill_null(fields.allele(uploaded, "ref")),
        alt=fields.allele(frame, "allele"),
        deleted=(fields.text(frame, "allele") == "-").fill_null(False),
    )
    # VEP drops an indel's anchor base. It places a deletion on the lost bases, an insertion on its two neighbours.
    span = (pl.coalesce("end", "pos") - pl.col("pos") + 1).clip(1, 1_000_000)
    ref, alt = pl.col("ref"), pl.col("alt")
    inserted = (span == 2) & ~pl.col("deleted") & (ref.str.len_bytes() != 2).fill_null(True)
    fits = (ref.str.len_bytes() == span) & (ref != alt)
    return frame.with_columns(
        site=site() - pl.col("deleted"),
        ref=pl.when(pl.col("deleted"))
        .then(pl.lit("N").str.pad_end(span + 1, "N"))
        .when(inserted)
        .then(pl.lit("N"))
        .when(fits)
        .then(ref),
        alt=pl.when(pl.col("deleted")).then(pl.lit("N")).when(inserted).then("N" + alt).otherwise(alt),
    )


def _from_vcf(table: Table) -> pl.DataFrame:
    header = re.search(
        r'^##INFO=<ID=(\w+),.*(?:VEP|Ensembl).*Format: ?([^"]+)', "\n".join(table.preamble), re.MULTILINE
    )
    titles = header[2].split("|") if header else []
    if not header or "Consequence" not in titles or not {"Gene", "SYMBOL"} & set(titles):
        raise InputError(f"{table.name}: its header has no CSQ line with genes and consequences. Expected {_WHAT}.")
    frame = table.read()
    entries = fields.text(frame, "info").str.extract(rf"(?:^|;){header[1]}=([^;]+)").str.split(",")
    frame = frame.with_columns(entry=entries, alts=fields.text(frame, "alt").str.split(",")).drop("info")
    frame = frame.explode("entry").with_columns(pl.col("entry").str.split("|"))
    wanted = {**_FIELDS, "gene_id": "Gene" if "Gene" in titles else "SYMBOL", "number": "ALLELE_NUM"}
    frame = frame.with_columns(
        pl.col("entry").list.get(titles.index(theirs), null_on_oob=True).alias(ours)
        for ours, theirs in wanted.items()
        if theirs in titles
    )
    number = fields.text(frame, "number").cast(pl.Int64, strict=False)
    frame = frame.with_columns(fields.text(frame, "allele"), number=number).with_row_index("entry_row")
    # An entry names its allele by number, or in full, or without the first base if the row has an indel.
    frame = frame.with_columns(alt="alts").explode("alt")
    trimmed = (pl.col("alt").str.len_bytes() != pl.col("ref").str.len_bytes()).any().over("entry_row")
    spelled = pl.when(trimmed).then(pl.col("alt").str.slice(1).replace("", "-")).otherwise("alt")
    numbered = pl.int_range(1, pl.len() + 1).over("entry_row") == pl.col("number")
    ours = (pl.col("alts").list.len() == 1) | pl.coalesce(numbered, spelled == pl.col("allele"), False)
    entry_count = frame["entry_row"].n_unique()
    frame = frame.filter(ours)
    table.ledger.count(table.name, "allele not stated", entry_count - frame["entry_row"].n_unique())
    return fields.locate(table, frame).with_columns(site=site())


def _is_json(path: Path) -> bool:
    start = next(text.blocks(path, 4096), b"") if path.is_file() else b""
    return start.lstrip(b"\xef\xbb\xbf\r\n ").startswith((b"{", b"["))


def _open_json(path: Path, ledger: Ledger) -> Table:
    """JSON Lines, as the rows that --tab would have written."""
    rows, assemblies = [], set()
    for number, line in text.lines(path):
        try:
            parsed = json.loads(line) if line.strip() else []
            for record in parsed if isinstance(parsed, list) else [parsed]:
                assemblies.add(f"assembly {record.get('assembly_name')}")
                low, high = sorted((int(record["start"]), int(record["end"])))
                place = [number, f"{record['seq_region_name']}:{low}-{high}", record["allele_string"].split("/")[0]]
                for entry in record.get("transcript_consequences") or [{}]:
                    values = [entry.get(key) for key in ("variant_allele", "gene_id", "gene_symbol", "polyphen_score")]
                    terms = ",".join(entry.get("consequence_terms", ()))
                    rows.append([*place, *(None if value is None else str(value) for value in values), terms])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not a whole VEP record ({error!r}). "
                "Give VEP's --json output, one record a line."
            ) from None
    names = ["line", "location", "ref", "allele", "gene_id", "gene", "polyphen", "terms"]
    frame = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String) | {"line": pl.Int64}, orient="row")
    names = [name for name in names[1:] if name != "polyphen" or frame[name].count()]

    def read(wanted: object) -> pl.DataFrame:
        return frame.select("line", **{str(i): name for i, name in enumerate(names)})

    columns = dict(zip(names, names, strict=True))
    return Table(str(path), path, _TABLE, names, names, columns, ledger, lambda w: iter([read(w)]), sorted(assemblies))
