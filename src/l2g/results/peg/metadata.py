"""The six sheets that describe a study's matrix."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import polars as pl

from l2g.results.peg.methods_text import (
    Run,
    candidate_rule,
    file_name,
    gene_source,
    methods_paragraph,
    reference_origin,
)
from l2g.results.peg.sheets import SHEETS, Row
from l2g.results.peg.streams import EMBEDDED, GENE_CENTRIC, VARIANT_CENTRIC
from l2g.results.peg.study_tables import CONCLUSION, PARTIAL_SCORES, SCORE, UNKNOWN_ALLELES, StudyMatrix

_METHOD = "soft_l2g"
_AUTOMATIC_INTEGRATION = "ECO_0007673"
_PLAIN_COLUMNS = {
    "GWAS_NegLog10P": "-log10 of the lead variant's p-value.",
    "GWAS_Beta": (
        "The effect of the last allele of PrimaryVariantID, in the input's units. Where Locus_Method is COJO-ABF, it "
        "is conditional on the region's other signals."
    ),
    "PROX_Distance": "Bases from the lead variant to the gene's canonical transcript; 0 inside it.",
    "PROX_NearestGene": "Whether no protein-coding candidate is nearer to the lead variant.",
}
_OPTIONS = {"link": "links", "polyphen": "vep"}
"""The option that gives each kind of file, where it has another name."""


def metadata_sheets(matrix: StudyMatrix, run: Run) -> dict[str, pl.DataFrame]:
    """What a run cannot know is null."""
    evidence = list(_evidence(matrix, run))
    used = dict.fromkeys(row["source_tag"].removeprefix("source_") for row in evidence if row["source_tag"])
    rows = {
        "DatasetDescription": [_dataset(matrix, run)],
        "GenomicIdentifier": [_identifiers(run)],
        "Evidence": evidence,
        "Integration": list(_integration(matrix)),
        "Source": [row | {"source_tag": f"source_{name}"} for name in used for row in _sources(name, run)],
        "Method": [_method(run)],
    }
    return {name: sheet.frame(rows[name]) for name, sheet in SHEETS.items()}


def _dataset(matrix: StudyMatrix, run: Run) -> Row:
    about: dict[str, Any] = next((each for each in run.get("traits", ()) if each["study"] == matrix.study), {})
    # The closest term, or one of several, is not the trait's own.
    term = about["ids"][0] if about.get("exact") and len(about["ids"]) == 1 else None
    is_id = re.fullmatch(r"[A-Za-z]+[:_]\d+", matrix.trait or "")
    return {
        "trait_description": about["matched"] if is_id and term else matrix.trait,
        "trait_ontology_id": term and term.replace(":", "_"),
        "gwas_source": matrix.study if re.fullmatch(r"GCST\d+", matrix.study) else None,
    }


def _identifiers(run: Run) -> Row:
    return {
        "variant_type": "lead",
        "variant_information": (
            "The variant of highest posterior inclusion probability (Var_PIP) in the credible set, or the lead that "
            "was given. Alleles follow the input, with the effect allele last where there is an effect, and were not "
            f"checked against the genome. An id ends in {UNKNOWN_ALLELES} if the input did not spell out its alleles."
        ),
        "genome_build": run["build"],
        "gene_id_source_version": gene_source(run),
        "gene_symbol_source_version": gene_source(run),
        "info": "Gene_Biotype is Ensembl's biotype. A gene without a symbol has its id as GeneSymbol.",
        "locus_type": candidate_rule(run),
        "locus_id": "The name of the credible set in the input, or else one made from its lead variant",
        "locus_info": (
            "A locus is one signal, so loci may overlap. LocusRange spans the lead variant and the candidates. "
            "Locus_Method tells how the credible set was made, and Locus_Variants counts its variants. Locus_Flags "
            "lists reasons for doubt, as the manual of l2g defines them."
        ),
    }


def _evidence(matrix: StudyMatrix, run: Run) -> Iterator[Row]:
    for header, meaning in _PLAIN_COLUMNS.items():
        if header in matrix.table.columns:
            own = {"source_tag": "source_genes", "method_tag": _METHOD}
            yield _column(header, meaning) | (own if header.startswith("PROX") else {"source_tag": None})
    for stream in matrix.considered:
        source = "genes" if stream.source == "vep" and not run["evidence"]["vep"] else stream.source
        for field, (column, meaning) in stream.fields.items():
            has_threshold = stream.least is not None and column == "value"
            yield _column(stream.header(field), meaning) | {
                "evidence_stream_tag": stream.tag,
                "source_tag": source and f"source_{source}",
                "method_tag": _METHOD,
                "threshold": f"{field} >= {stream.least:g}" if has_threshold else None,
                "note": stream.note,
            }


def _column(header: str, meaning: str) -> Row:
    abbreviation = header.partition("_")[0]
    return {
        "column_header": header,
        "column_description": meaning,
        "evidence_category": (VARIANT_CENTRIC | GENE_CENTRIC)[abbreviation],
        "evidence_category_abbreviation": abbreviation,
        "variant_or_gene_centric": "variant-centric" if abbreviation in VARIANT_CENTRIC else "gene-centric",
    }


def _integration(matrix: StudyMatrix) -> Iterator[Row]:
    counted = [stream for stream, where in matrix.considered.items() if where.any()]
    streams = [("distance", "PROX"), *((each.category, f"{each.abbreviation}_{each.tag}") for each in counted)]

    def row(header: str, meaning: str, category: str | None = None, included: str | None = None) -> Row:
        return {
            "integration_tag": header.split("_")[1],
            "column_header": header,
            "column_description": meaning,
            "author_conclusion": header == CONCLUSION,
            "evidence_streams_included": " | ".join(name for own, name in streams if category in (None, own)) or None,
            "integrations_included": included,
            "method_tag": _METHOD,
        }

    for header, category in PARTIAL_SCORES.items():
        if header in matrix.table.columns:
            meaning = f"The score of a model that reads one category alone: {category.title}. {category.meaning}"
            yield row(header, meaning, category.name)
    yield row(SCORE, "The estimated probability that the gene is the causal one at this locus.")
    yield row("INT_L2GRank", "The gene's place at its locus by that score. Ties go to the nearer gene.", included="L2G")
    yield row(CONCLUSION, "Whether the gene ranks first at its locus, however low its score.", included="L2G")


def _sources(name: str, run: Run) -> Iterator[Row]:
    """A row for each file or data set of one kind."""
    if name == "genes" and not run["genes"].startswith("embedded"):
        yield {"file_name": file_name(run["genes"])}
    elif name in EMBEDDED:
        yield {
            "provenance": EMBEDDED[name],
            "note": f"Embedded in l2g {run['l2g']}. Its credits give the version.",
        }
    else:
        given = run["options"].get(_OPTIONS.get(name, name), [])
        paths = [re.sub(r"@\w+$", "", path) for path in ([given] if isinstance(given, str) else given)]  # FILE@BUILD
        yield from (_file(path, run) for path in paths)
        if run["reference"] and (name == "gene_sets" or len(run["evidence"][name]) > len(paths)):
            yield {"file_name": reference_origin(run), "note": "The origin of the reference that the run read."}


def _file(path: str, run: Run) -> Row:
    checksum = next((file["sha256"] for file in run["inputs"] if PurePath(file["path"]) == PurePath(path)), None)
    return {"file_name": file_name(path), "note": checksum and f"SHA-256 {checksum}"}


def _method(run: Run) -> Row:
    return {
        "method_tag": _METHOD,
        "method_mode": "software",
        "method_mode_ontology_term_id": _AUTOMATIC_INTEGRATION,
        "software_name": "l2g (locus-to-gene)",
        "software_version": run["l2g"],
        "method_description": methods_paragraph(run),
        "note": f"The run finished at {run['finished']}.",
    }
