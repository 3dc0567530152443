"""Opening a QTL file, and telling whether it holds credible sets, lead variants or whole regions."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import CHROM_NAMES, POS_NAMES, TISSUE_NAMES, Layout, normalise
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.columns.effect_allele import with_effect_allele
from l2g.readers.columns.recognition import UnclearColumnsError, recognise, titled, with_recognised
from l2g.readers.columns.titles import place_columns
from l2g.readers.evidence.qtl_genes import MEASURED_GENE_NAMES, TRAIT_NAMES, gene_of_file
from l2g.readers.evidence.qtl_statistics import ANY_STATISTICS, REGIONAL_LAYOUTS, is_regional
from l2g.readers.loci.credible_sets import PIP_NAMES, SET_NAMES
from l2g.readers.statistics.sumstats_layouts import USUAL_NAMES

_STATISTICS = ("p", "neglogp", "beta", "se", "z")
_UKB_PPP_ID = "Variant ID (CHROM:GENPOS (hg37):A0:A1:imp:v1)"
_COLUMNS = {
    **{name: USUAL_NAMES[name] for name in ("rsid", "spare", "unsure", "neglogp", "se")},
    "variant": f"{USUAL_NAMES['variant']}|{_UKB_PPP_ID}",
    # A file may also place the gene, so a column that says it is the variant's comes first.
    "chrom": f"variant_chr|variant_chrom|var_chr|snp_chr|snp_chromosome|{CHROM_NAMES}",
    "pos": "variant_pos|variant_position|variant_position_start|var_from|snp_pos|snp_position|snp_chr_pos|"
    f"{POS_NAMES}|GENPOS (hg38)|GENPOS",
    "ref": f"{USUAL_NAMES['ref']}|variant_ref",
    "alt": f"{USUAL_NAMES['alt']}|variant_alt|SNPEffectAllele|AlleleAssessed",
    "alleles": "SNPAlleles|SNPType",  # MetaBrain's and BIOS's A/G, in no order
    "z": f"{USUAL_NAMES['z']}|OverallZScore",
    "beta": f"{USUAL_NAMES['beta']}|BETA (discovery, wrt. A1)|slope(ALT)|bwd_slope|backward_slope",
    "p": f"{USUAL_NAMES['p']}|bwd_pval|backward_p",  # QTLtools' backward pass is given the gene's other signals
    "gene_id": f"{MEASURED_GENE_NAMES}|molecular_trait_object_id|{TRAIT_NAMES}|eGene",
    "gene": "gene|gene_name|gene_symbol|symbol",
    "tissue": f"{TISSUE_NAMES}|tissue_id",
    "study": "study|study_id|dataset_id",
    "trait": TRAIT_NAMES,
    "locus": "locus|locus_id|region",
    "cs": f"{SET_NAMES}|cluster_id",
    "pip": f"variant_pip|{PIP_NAMES}",  # DAP-G also gives each cluster's
    "lbf": "lbf|logbf|log_bf|labf",
    "kind": "qtl_type",
    "trans": "cis_or_trans|cis_trans|cis/trans",
}
_SETS = Layout("QTL credible sets", _COLUMNS, needs=["pip", "gene_id", "pos|variant|rsid"], guess=place_columns)
_LEADS = replace(_SETS, name="QTL lead variants", needs=_SETS.needs[1:])
QTL_LAYOUTS = (_SETS, *REGIONAL_LAYOUTS, _LEADS)
_REFERENCE_FIRST = ("variant", "variant_id", "variantid", "v", normalise(_UKB_PPP_ID))
"""Under these titles GTEx, the eQTL Catalogue, FinnGen and UKB-PPP end an id in the allele that effects are for."""
_AN_ALLELE = re.compile(r"(\w+_)?(allele_?[ab012]?|a[012])")


def open_qtl_table(file: TableInput, chosen: Mapping[str, str], ledger: Ledger) -> tuple[Table, bool]:
    """A QTL table, and whether it holds regional statistics rather than credible sets or leads."""
    what = "QTL credible sets, lead variants or statistics, with a gene and a position in each row"
    table = open_table(file, QTL_LAYOUTS, what=what, ledger=ledger, columns=chosen)
    if not {"gene_id", "gene", "trait"} & table.columns.keys():
        ledger.note(f"{table.name}: took the gene {gene_of_file(table)} from the file's name.")
    listed = _as_listed(table, chosen)
    if table.layout is _SETS or (not fields.factor_columns(table) and recognise(listed, ["pip"])):
        return _completed(with_recognised(replace(listed, layout=_SETS), ["pip"]), chosen), False
    if table.layout is _LEADS or table.layout.generic:
        listed = _completed(listed, chosen)
        regional = _as_regional(table, listed)
    else:
        listed, regional = _with_id_alleles(listed), table
    return (regional, True) if regional and is_regional(regional) else (listed, False)


def _as_listed(table: Table, chosen: Mapping[str, str]) -> Table:
    """With the columns of sets or leads. One tool's own layout knows best where its variants and effects are."""
    if table.layout not in REGIONAL_LAYOUTS:
        return table
    named = {ours: normalise(theirs) for ours, theirs in chosen.items()}
    columns = replace(_LEADS, needs=()).match(table.header, named) or {}
    if not table.layout.generic:
        if "alt" in table.columns:
            columns = {ours: theirs for ours, theirs in columns.items() if ours not in ("spare", "unsure")}
        columns |= {ours: theirs for ours, theirs in table.columns.items() if ours in _COLUMNS and ours != "gene"}
    return replace(table, layout=_LEADS, columns=columns)


def _completed(table: Table, chosen: Mapping[str, str]) -> Table:
    """Sets and leads need no statistics, and a region that is left without any is refused as too crowded for leads."""
    with suppress(UnclearColumnsError):
        table = with_recognised(table, _STATISTICS)
    return _with_id_alleles(with_effect_allele(table, chosen))


def _with_id_alleles(table: Table) -> Table:
    """An id says which allele an effect is for only if no column might."""
    named = {"ref", "alt", "unsure"} & table.columns.keys()
    other_claims = named or titled(table, "effect") or any(map(_AN_ALLELE.fullmatch, table.header))
    sure = table.columns.get("variant") in _REFERENCE_FIRST and not other_claims
    return replace(table, layout=replace(table.layout, effect_in_id=sure))


def _as_regional(table: Table, listed: Table) -> Table | None:
    """The table as regional statistics, with the variants and effects that were found for `listed`, if it can be."""
    shared = {"chrom", "pos", "variant", "ref", "alt", "alleles", "spare", "unsure", "study", "tissue", *_STATISTICS}
    gene = listed.columns["gene_id"]
    own = table.columns if table.layout.generic else {"trait" if gene == listed.columns.get("trait") else "gene": gene}
    columns = {ours: theirs for ours, theirs in own.items() if ours not in shared}
    columns |= {ours: theirs for ours, theirs in listed.columns.items() if ours in shared}
    columns = {ours: theirs for ours, theirs in table.columns.items() if ours in ("study", "tissue")} | columns
    complete = all(columns.keys() & need.split("|") for need in ANY_STATISTICS.needs)
    layout = replace(table.layout if table.layout.generic else ANY_STATISTICS, effect_in_id=listed.layout.effect_in_id)
    return replace(table, layout=layout, columns=columns) if complete else None
