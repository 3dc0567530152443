"""The categories of evidence. Output columns, partial models, masks, explanations and the report follow these rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Category:
    name: str
    title: str
    meaning: str
    turn: int
    """When explanations credit it. Those that every run has come first, and a later one gets only what it adds."""
    partial: bool = True
    """Whether a model of its own gives it a score, `score_NAME`."""
    hidden: float = 0.0
    """The chance that a masked copy of a training locus lacks it."""

    @property
    def column(self) -> str:
        """In explanations."""
        return "helpers" if self.name == "helper" else self.name


CATEGORIES = (
    Category("distance", "Distance",
             "How near the gene and its start are to the set, and whether another gene is nearer.", 1),
    Category("qtl", "QTL",
             "Whether the signal is shared with a QTL for the gene's expression, protein or splicing.", 4, hidden=0.5),
    Category("chromatin", "Chromatin",
             "Whether a variant of the set lies in an element that is linked to the gene.", 5, hidden=0.5),
    Category("pathogenicity", "Pathogenicity",
             "Whether a variant of the set may change the gene's transcript or protein.", 3),
    Category("context", "Trait context",
             "Whether the gene resembles the likely genes at the study's other loci.", 8, hidden=0.4),
    Category("gene_prior", "Gene prior",
             "What is known of the gene whatever the trait, such as how specific its expression is.", 2, partial=False),
    Category("helper", "Kind of locus",
             "The size of the credible set, and other properties that its genes share.", 0, partial=False),
    Category("knowledge", "Trait knowledge",
             "Whether Mendelian diseases, pathways or mouse mutants tie the gene to the trait.", 7, hidden=0.4),
    Category("signals", "Nearby signals",
             "Whether other signals of the study point to the same gene.", 6, partial=False, hidden=0.4),
)  # fmt: skip
"""In the order of their columns, so a new one goes last."""
PARTIAL = tuple(category.name for category in CATEGORIES if category.partial)
OF_THE_STUDY = ("context", "knowledge", "signals")
"""Those that come from beyond the locus: from the trait, or the study's other loci."""
IN_TURN = tuple(sorted(CATEGORIES, key=lambda category: category.turn))
_COLUMNS = [category.column for category in CATEGORIES]
_AFTER_HELPERS = _COLUMNS.index("helpers") + 1
TERM_COLUMNS = ("base", *_COLUMNS[:_AFTER_HELPERS], "competition", *_COLUMNS[_AFTER_HELPERS:])
"""The columns of an explanation, which add up to a score's log-odds."""
