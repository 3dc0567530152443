"""Opening a QTL file, and telling whether it holds credible sets, lead variants or whole regions."""

from collections.abc import Mapping
from dataclasses import replace

from l2g.io import fields
from l2g.io.intake import Table, open_table
from l2g.io.layouts import CHROM_NAMES, GENE_NAMES, POS_NAMES, TISSUE_NAMES, Layout, normalise
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.readers.columns.effect_allele import with_effect_allele
from l2g.readers.columns.recognition import recognise, titled, with_recognised
from l2g.readers.columns.titles import place_columns
from l2g.readers.evidence.qtl_statistics import REGIONAL_LAYOUTS, TRAIT_NAMES, is_regional
from l2g.readers.loci.credible_sets import PIP_NAMES, SET_NAMES
from l2g.readers.statistics.sumstats_layouts import USUAL_NAMES

_STATISTICS = ("p", "neglogp", "beta", "se", "z")
_COLUMNS = {
    **{name: USUAL_NAMES[name] for name in ("variant", "rsid", "ref", "alt", "spare", "unsure", *_STATISTICS)},
    # A file may also place the gene, so a column that says it is the variant's comes first.
    "chrom": f"variant_chr|variant_chrom|var_chr|snp_chr|{CHROM_NAMES}",
    "pos": f"variant_pos|variant_position|var_from|snp_pos|{POS_NAMES}",
    "gene_id": f"{GENE_NAMES}|molecular_trait_object_id|{TRAIT_NAMES}|phe_id",
    "gene": "gene|gene_name|gene_symbol|symbol",
    "tissue": TISSUE_NAMES,
    "study": "study|study_id|dataset_id",
    "trait": f"{TRAIT_NAMES}|phe_id",
    "locus": "locus|locus_id|region",
    "cs": SET_NAMES,
    "pip": PIP_NAMES,
    "lbf": "lbf|logbf|log_bf|labf",
    "kind": "qtl_type",
    "trans": "cis_or_trans|cis_trans",
}
_SETS = Layout("QTL credible sets", _COLUMNS, needs=["pip", "gene_id", "pos|variant|rsid"], guess=place_columns)
_LEADS = replace(_SETS, name="QTL lead variants", needs=_SETS.needs[1:])
QTL_LAYOUTS = (_SETS, *REGIONAL_LAYOUTS, _LEADS)
_ANY_STATISTICS = next(layout for layout in REGIONAL_LAYOUTS if layout.generic)
_REFERENCE_FIRST = ("variant", "variant_id", "variantid", "v")
"""Under these titles GTEx, the eQTL Catalogue and FinnGen write chrom_pos_ref_alt, with effects for alt."""


def open_qtl_table(file: TableInput, chosen: Mapping[str, str], ledger: Ledger) -> tuple[Table, bool]:
    """A QTL table, and whether it holds regional statistics rather than credible sets or leads."""
    what = "QTL credible sets, lead variants or statistics, with a gene and a position in each row"
    table = open_table(file, QTL_LAYOUTS, what=what, ledger=ledger, columns=chosen)
    listed = _as_listed(table, chosen)
    if table.layout is _SETS or (not fields.factor_columns(table) and recognise(listed, ["pip"])):
        return _completed(replace(listed, layout=_SETS), ["pip", *_STATISTICS], chosen), False
    if table.layout is _LEADS or table.layout.generic:
        listed = _completed(listed, list(_STATISTICS), chosen)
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


def _completed(table: Table, roles: list[str], chosen: Mapping[str, str]) -> Table:
    return _with_id_alleles(with_effect_allele(with_recognised(table, roles), chosen))


def _with_id_alleles(table: Table) -> Table:
    """An id says which allele an effect is for only if no column might."""
    other_claims = {"ref", "alt", "unsure"} & table.columns.keys() or titled(table, "effect")
    sure = table.columns.get("variant") in _REFERENCE_FIRST and not other_claims
    return replace(table, layout=replace(table.layout, effect_in_id=sure))


def _as_regional(table: Table, listed: Table) -> Table | None:
    """The table as regional statistics of no one tool, if it has the columns for that."""
    shared = {"chrom", "pos", "variant", "ref", "alt", "spare", "unsure", "study", "tissue", *_STATISTICS}
    own = table.columns if table.layout.generic else {"gene": listed.columns["gene_id"]}
    columns = {ours: theirs for ours, theirs in own.items() if ours not in shared}
    columns |= {ours: theirs for ours, theirs in listed.columns.items() if ours in shared}
    columns = {ours: theirs for ours, theirs in table.columns.items() if ours in ("study", "tissue")} | columns
    complete = all(columns.keys() & need.split("|") for need in _ANY_STATISTICS.needs)
    return replace(table, layout=_ANY_STATISTICS, columns=columns) if complete else None
