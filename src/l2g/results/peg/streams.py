"""The columns that each kind of evidence becomes. The matrix, the list and the metadata follow these rows."""

from dataclasses import dataclass

from l2g.evidence.qtl_hits import STRONG_CLPP
from l2g.results.evidence_rows import ALTERS_PROTEIN, STRONG_CODING, STRONG_LINK, STRONG_LLR
from l2g.results.ranking import CALLED

VARIANT_CENTRIC = {
    "GWAS": "Genome-wide association (GWAS) signal",
    "PROX": "Proximity to gene (distance)",
    "FUNC": "Predicted functional impact",
    "COLOC": "Colocalisation",
    "CHROMATIN": "Chromatin interaction",
}
GENE_CENTRIC = {
    "PPI": "Protein\N{EN DASH}protein interaction",
    "SET": "Pathway or gene sets",
    "EXP": "Expression",
    "KNOW": "Biological Knowledge Inference",
    "DB": "Association from curated database",
}
"""The standard's names for the categories that we use, by abbreviation."""

EXPLAINED = f"genes that rank first, score {CALLED} or more, or are nearest"
_ONLY_EXPLAINED = f"Given for {EXPLAINED}, where there is something to show. Every candidate was scored on it."


@dataclass(frozen=True, eq=False)
class Stream:
    """One kind of evidence. Of a gene's rows of that kind in evidence.tsv, the matrix has the one of highest value."""

    abbreviation: str
    tag: str
    category: str
    kind: str
    fields: dict[str, tuple[str, str]]
    """By the last part of a header: the column of evidence.tsv, and what it means."""
    note: str = _ONLY_EXPLAINED
    measure: str | None = None
    least: float | None = None
    """Weaker rows are listed for some genes only, so they are left out for all."""
    source: str | None = None
    """The kind of file that it needs, as run.json's `evidence` names it, or else a key of EMBEDDED."""

    def header(self, field: str) -> str:
        return f"{self.abbreviation}_{self.tag}_{field}"


EMBEDDED = {
    "genes": "GENCODE and Ensembl",
    "string": "STRING",
    "pathways": "Gene Ontology and Reactome",
    "expression": "Human Protein Atlas",
    "phenotypes": "Human Phenotype Ontology 2025-01-16",
}
"""The resources behind the tables that come with l2g."""

_SOURCE = ("source", "The file or data set that it came from.")
_VARIANT = ("variant", "The variant of the credible set that it lies at.")


def _qtl_streams(kind: str) -> list[Stream]:
    label = f"{kind[0]}QTL"
    shared = {"Tissue": ("tissue", "That QTL's tissue, or its source if it names none."), "Source": _SOURCE}
    if kind != "sqtl":
        shared["Direction"] = ("direction", "What more of the gene's product does to the trait by that QTL, if sure.")
    clpp = f"Highest colocalisation posterior probability (CLPP) of the credible set with a cis {label} of the gene."
    ratio = f"Highest log2(H4/H3) of the signal with a cis {label} of the gene: the odds that the two are one signal."
    note = "NA means that none reached the threshold."
    return [
        Stream("COLOC", label, "qtl", kind, {"CLPP": ("value", clpp), **shared}, note, "CLPP", STRONG_CLPP, kind),
        Stream("COLOC", f"{label}Bayes", "qtl", kind, {"Log2H4H3": ("value", ratio), **shared},
               "NA means that none reached the threshold, or that one side had no Bayes factors.",
               "log2(H4/H3)", STRONG_LLR, kind),
    ]  # fmt: skip


def _gene_stream(abbreviation: str, tag: str, category: str, kind: str, source: str | None, meaning: str) -> Stream:
    fields = {"Value": ("value", meaning), "Detail": ("detail", "The genes, terms or tissue behind that value.")}
    return Stream(abbreviation, tag, category, kind, fields, source=source)


_OTHERS = "the likely genes at the study's loci on other chromosomes, as a z-score."
_KNOWN = "the genes that are known for the trait. Higher is closer."
_MATCH = "How well the trait's name matches the gene's {}. Higher is closer."

STREAMS = (
    Stream("FUNC", "Consequence", "pathogenicity", "consequence",
           {"Severity": ("value", "From 0 to 1: the worst consequence for the gene among the set's variants."),
            "Term": ("detail", "That consequence."), "Variant": _VARIANT, "PIP": ("pip", "That variant's PIP."),
            "Source": ("source", "The annotation that it came from, or 'by position' if it was judged from exons.")},
           f"NA means that no variant of the 95% set, or of PIP {STRONG_CODING} or more, may alter the protein.",
           least=ALTERS_PROTEIN, source="vep"),
    Stream("FUNC", "PolyPhen", "pathogenicity", "polyphen",
           {"Score": ("value", "The PolyPhen score of the variant with the highest product of PIP and score."),
            "Variant": _VARIANT},
           source="polyphen"),
    *_qtl_streams("eqtl"),
    *_qtl_streams("pqtl"),
    *_qtl_streams("sqtl"),
    Stream("CHROMATIN", "Link", "chromatin", "link",
           {"Score": ("value", "The score of a link from a variant of the set to the gene, on its source's own scale."),
            "Variant": _VARIANT, "Tissue": ("tissue", "That link's tissue, or its source if it names none."),
            "Source": _SOURCE},
           f"Given where one source links variants of summed PIP {STRONG_LINK} or more, and for {EXPLAINED}.",
           source="link"),
    Stream("GWAS", "OtherSignals", "signals", "signals",
           {"Value": ("value", "The gene's share of the study's other signals nearby.")}),
    _gene_stream("PPI", "Context", "context", "partners", "string", f"Protein links to {_OTHERS}"),
    _gene_stream("SET", "Context", "context", "pathway", "pathways", f"Pathways shared with {_OTHERS}"),
    _gene_stream("EXP", "Context", "context", "expression", "expression", f"Likeness in expression to {_OTHERS}"),
    _gene_stream("DB", "Mendelian", "knowledge", "mendelian", "phenotypes", _MATCH.format("Mendelian phenotypes")),
    _gene_stream("SET", "GO", "knowledge", "go", "pathways", _MATCH.format("Gene Ontology terms")),
    _gene_stream("SET", "Reactome", "knowledge", "reactome", "pathways", _MATCH.format("Reactome pathways")),
    _gene_stream("SET", "Supplied", "knowledge", "gene_sets", "gene_sets", _MATCH.format("supplied gene sets")),
    _gene_stream("KNOW", "Product", "knowledge", "product", "genes", _MATCH.format("own name")),
    _gene_stream("KNOW", "Function", "knowledge", "function", "pathways", f"Likeness in function to {_KNOWN}"),
    _gene_stream("PPI", "Knowledge", "knowledge", "partners", "string", f"Protein links to {_KNOWN}"),
    _gene_stream("EXP", "Knowledge", "knowledge", "expression", "expression", f"Likeness in expression to {_KNOWN}"),
)  # fmt: skip
