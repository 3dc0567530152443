"""The fields of the standard's metadata workbook, and writing it."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

Row = dict[str, Any]
_LONG = {"column_description", "variant_information", "info", "locus_info", "note", "method_description",
         "evidence_streams_included"}  # fmt: skip
_IDENTIFIERS = {"gene_id_source_version", "gene_symbol_source_version", "provenance"}
_FIRST_ROW = 3
"""From 0. The standard's reader takes headers from the second row, and passes over the first and the third."""
_YELLOW = "#fff2a8"


@dataclass(frozen=True)
class Sheet:
    fields: str
    for_the_author: Mapping[str, str] = field(default_factory=dict)
    """What to write in each field that a run may not know."""

    def frame(self, rows: Sequence[Row]) -> pl.DataFrame:
        schema = {name: pl.Boolean if name == "author_conclusion" else pl.String for name in self.fields.split()}
        return pl.DataFrame([[_fitted(name, row.get(name)) for name in schema] for row in rows], schema, orient="row")


_UNLESS_CATALOGUED = "Needed unless gwas_source is a GCST accession."
SHEETS = {
    "DatasetDescription": Sheet(
        "trait_description trait_ontology_id peg_source gwas_source gwas_samples_description gwas_sample_size "
        "gwas_case_control_study gwas_sample_ancestry gwas_sample_ancestry_label",
        {
            "trait_description": "The trait, in words. Always needed.",
            "trait_ontology_id": "Its ontology id, with an underscore after the prefix.",
            "peg_source": "Where this list is published: PMID:number, a DOI or a URL.",
            "gwas_source": "The GWAS: a GCST accession, or else PMID:number, a DOI or a URL.",
            "gwas_samples_description": f"Who took part. {_UNLESS_CATALOGUED}",
            "gwas_sample_size": f"How many. {_UNLESS_CATALOGUED}",
            "gwas_case_control_study": f"TRUE or FALSE. {_UNLESS_CATALOGUED}",
            "gwas_sample_ancestry": f"Their ancestry, in words. {_UNLESS_CATALOGUED}",
            "gwas_sample_ancestry_label": f"The GWAS Catalog's category for it. {_UNLESS_CATALOGUED}",
        },
    ),
    "GenomicIdentifier": Sheet(
        "variant_type variant_information genome_build gene_id_source_version gene_symbol_source_version info "
        "locus_type locus_id locus_info"
    ),
    "Evidence": Sheet(
        "column_header column_description evidence_stream_tag evidence_category evidence_category_abbreviation "
        "variant_or_gene_centric source_tag method_tag threshold note"
    ),
    "Integration": Sheet(
        "integration_tag column_header column_description author_conclusion evidence_streams_included "
        "integrations_included method_tag threshold note"
    ),
    "Source": Sheet(
        "source_tag provenance file_name version url accession_id doi note sample_origin tissue cell_type cell_line "
        "disease life_stage treatment sex species description",
        {
            "provenance": "The resource's name, or publication, or lab_internal.",
            "version": "Its release.",
            "url": "Where the file can be had.",
            "doi": "The paper to cite for it.",
        },
    ),
    "Method": Sheet(
        "method_tag method_mode method_mode_ontology_term_id software_name software_version software_url software_doi "
        "method_description note"
    ),
}


def workbook(sheets: Mapping[str, pl.DataFrame], made: datetime) -> bytes:
    """As XLSX, with the cells that wait for the author in yellow."""
    from xlsxwriter import Workbook

    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": made})
        plain = {"text_wrap": True, "valign": "top"}
        body, waiting, header, hint = (
            book.add_format(plain | more)
            for more in ({}, {"bg_color": _YELLOW, "border": 1}, {"bold": True}, {"italic": True, "bottom": 2})
        )
        for name, table in sheets.items():
            page, asked = book.add_worksheet(name), SHEETS[name].for_the_author
            page.freeze_panes(_FIRST_ROW, 0)
            page.write_string(0, 0, f"PEGASUS metadata: {name}. Entries start in row 4.")
            page.write_string(2, 0, "Filled in by l2g.", hint)
            for column, values in enumerate(table):
                page.set_column(column, column, 70 if values.name in _LONG else 32)
                page.write_string(1, column, values.name, header)
                if values.name in asked:
                    page.write_string(2, column, f"For the author, if yellow. {asked[values.name]}", hint)
                for row, value in enumerate(values, _FIRST_ROW):
                    if value is None:
                        page.write_blank(row, column, None, waiting if values.name in asked else body)
                    elif isinstance(value, bool):
                        page.write_boolean(row, column, value, body)
                    else:  # `write` would take a user's text for a formula or a link
                        page.write_string(row, column, value, body)
    return content.getvalue()


def _fitted(name: str, value: str | bool | None) -> str | bool | None:
    """Within the standard's limit of length."""
    if not isinstance(value, str):
        return value
    most = 5000 if name in _LONG else 128 if name in _IDENTIFIERS else 255
    # A file name that is not UTF-8 reaches Python with surrogates, which cannot be written.
    text = value.encode(errors="replace").decode()
    return text if len(text) <= most else f"{text[: most - 3]}..."
