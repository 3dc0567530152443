"""The rules of PEGASUS, restated from its manual and its validator's schemas, and a check of a folder against them."""

import csv
import re

from python_calamine import CalamineWorkbook

CHROMOSOME = r"chr([1-9]|1\d|2[0-2]|X|Y|MT?)"
IDENTIFIERS = {
    "PrimaryVariantID": rf"{CHROMOSOME}:[1-9]\d*:[ACGT]+:[ACGT]+",
    "rsID": r"rs\d+|NA",
    "GeneID": r"ENSG\d+",
    "GeneSymbol": r"[A-Za-z][A-Za-z0-9]*([.-][A-Za-z0-9]+)*",
    "LocusRange": rf"{CHROMOSOME}:[1-9]\d*-[1-9]\d*",
    "LocusID": r"(?s).+",
}
CATEGORIES = {
    "GWAS": ("Genome-wide association (GWAS) signal", "variant-centric"),
    "PROX": ("Proximity to gene (distance)", "variant-centric"),
    "FUNC": ("Predicted functional impact", "variant-centric"),
    "COLOC": ("Colocalisation", "variant-centric"),
    "CHROMATIN": ("Chromatin interaction", "variant-centric"),
    "PPI": ("Protein\u2013protein interaction", "gene-centric"),
    "SET": ("Pathway or gene sets", "gene-centric"),
    "EXP": ("Expression", "gene-centric"),
    "KNOW": ("Biological Knowledge Inference", "gene-centric"),
    "DB": ("Association from curated database", "gene-centric"),
}
NAME, SHORT, LONG = (rf"(?s).{{1,{most}}}" for most in (128, 255, 5000))
URL, BOOLEAN = r"https?://\S+", "True|False"
CITATION = rf"GCST\d+|PMID:\s*\d+|{URL}|10\.\d+/\S+"

# For each sheet, the pattern of every field, in order. A star marks one that may not be blank.
SHEETS = {
    "DatasetDescription": {
        "*trait_description": SHORT, "trait_ontology_id": r"[A-Za-z][A-Za-z0-9]*_\d+", "peg_source": CITATION,
        "gwas_source": CITATION, "gwas_samples_description": LONG, "gwas_sample_size": r"\d+",
        "gwas_case_control_study": BOOLEAN, "gwas_sample_ancestry": LONG, "gwas_sample_ancestry_label": SHORT,
    },
    "GenomicIdentifier": {
        "variant_type": SHORT, "variant_information": LONG, "*genome_build": "GRCh3[78]",
        "gene_id_source_version": NAME, "gene_symbol_source_version": NAME, "info": LONG, "locus_type": SHORT,
        "locus_id": NAME, "locus_info": LONG,
    },
    "Evidence": {
        "*column_header": SHORT, "*column_description": LONG, "evidence_stream_tag": SHORT,
        "*evidence_category": SHORT, "*evidence_category_abbreviation": "|".join(CATEGORIES),
        "*variant_or_gene_centric": "(variant|gene)-centric", "source_tag": SHORT, "method_tag": SHORT,
        "threshold": SHORT, "note": LONG,
    },
    "Integration": {
        "*integration_tag": NAME, "*column_header": SHORT, "*column_description": LONG, "*author_conclusion": BOOLEAN,
        "evidence_streams_included": LONG, "integrations_included": LONG, "*method_tag": NAME, "threshold": SHORT,
        "note": LONG,
    },
    "Source": {
        "*source_tag": SHORT, "provenance": NAME, "file_name": SHORT, "version": SHORT, "url": URL,
        "accession_id": SHORT, "doi": LONG, "note": LONG, "sample_origin": SHORT, "tissue": SHORT, "cell_type": SHORT,
        "cell_line": SHORT, "disease": "healthy|disease", "life_stage": SHORT, "treatment": LONG,
        "sex": "male|female|mixed|unknown", "species": NAME, "description": LONG,
    },
    "Method": {
        "*method_tag": SHORT, "*method_mode": "software|manual",
        "*method_mode_ontology_term_id": "ECO_000(0218|0203|7674|7673)", "software_name": SHORT,
        "software_version": SHORT, "software_url": URL, "software_doi": LONG, "method_description": LONG, "note": LONG,
    },
}  # fmt: skip


def read_folder(folder):
    """The list, the matrix and the sheets, as rows. A folder holds one file of each kind, known by its prefix."""
    tables = []
    for pattern in ("list_*.tsv", "matrix_*.tsv"):
        (path,) = folder.glob(pattern)
        with path.open(encoding="utf-8", newline="") as stream:
            tables.append(list(csv.DictReader(stream, delimiter="\t")))
    (path,) = folder.glob("metadata_*.xlsx")
    book, sheets = CalamineWorkbook.from_path(path), {}
    for name in book.sheet_names:
        _, header, _, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        sheets[name] = [dict(zip(header, row, strict=True)) for row in rows or [[""] * len(header)]]
    return *tables, sheets


def faults(folder):
    """The fields that break a rule of their own. Rules across fields are asserted."""
    listed, matrix, sheets = read_folder(folder)
    found = {name for row in matrix for name, pattern in IDENTIFIERS.items() if not re.fullmatch(pattern, row[name])}
    assert list(sheets) == list(SHEETS)
    for sheet, fields in SHEETS.items():
        for row in sheets[sheet]:
            assert list(row) == [name.lstrip("*") for name in fields]
            for (name, pattern), value in zip(fields.items(), map(str, row.values()), strict=True):
                if (value or name.startswith("*")) and not re.fullmatch(pattern, value):
                    found.add(name.lstrip("*"))
    _check_columns(matrix, sheets)
    _check_tags(sheets)
    _check_list(listed, matrix, sheets)
    return found


def _check_columns(matrix, sheets):
    headers = [name for name in matrix[0] if name not in IDENTIFIERS and not re.match("Var_|Gene_|Locus_", name)]
    assert sorted(headers) == sorted(row["column_header"] for row in sheets["Evidence"] + sheets["Integration"])
    assert all(name in str(sheets["GenomicIdentifier"]) for name in matrix[0].keys() - headers - IDENTIFIERS.keys())
    assert len(sheets["Evidence"]) > 2 and len(sheets["Integration"]) > 1
    assert "" not in {cell for row in matrix for cell in row.values()}
    for row in sheets["Evidence"]:
        abbreviation = row["evidence_category_abbreviation"]
        assert row["column_header"].startswith(f"{abbreviation}_{row['evidence_stream_tag']}")
        assert (row["evidence_category"], row["variant_or_gene_centric"]) == CATEGORIES[abbreviation]
    for row in sheets["Integration"]:
        assert row["column_header"].split("_")[:2] == ["INT", row["integration_tag"]]


def _check_tags(sheets):
    def tags(field, *names):
        return {tag.strip() for name in names for row in sheets[name] for tag in row[field].split("|")} - {""}

    assert tags("source_tag", "Evidence") == tags("source_tag", "Source")
    assert tags("method_tag", "Evidence", "Integration") == tags("method_tag", "Method")
    assert tags("integrations_included", "Integration") <= tags("integration_tag", "Integration")
    for stream in tags("evidence_streams_included", "Integration"):
        assert any(header.startswith(f"{stream}_") for header in tags("column_header", "Evidence"))


def _check_list(listed, matrix, sheets):
    (conclusion,) = (row["column_header"] for row in sheets["Integration"] if row["author_conclusion"] is True)
    shared = ["PrimaryVariantID", "GeneSymbol", *(name for name in listed[0] if name.startswith("INT_"))]
    assert conclusion in shared
    chosen = [row for row in matrix if row[conclusion] == "TRUE"]
    assert [[row[name] for name in shared] for row in listed] == [[row[name] for name in shared] for row in chosen]
    assert sorted(row["LocusID"] for row in chosen) == sorted({row["LocusID"] for row in matrix})
    categories = listed[0].keys() - set(shared)
    assert categories and categories <= CATEGORIES.keys()
    assert {row[name] for row in listed for name in categories} <= {"TRUE", "FALSE"}
