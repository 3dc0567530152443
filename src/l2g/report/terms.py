"""The contributions and partial scores that the report shows. All follow from the catalog."""

from typing import NamedTuple

from l2g.matrix.catalog import FEATURES
from l2g.tables.categories import CATEGORIES, IN_TURN, Category


class Term(NamedTuple):
    column: str
    """In the explanations."""
    title: str
    meaning: str
    category: str | None = None
    """In the evidence."""
    needs: frozenset[str | None] = frozenset([None])
    """The kinds of evidence that its features read. None stands for what every run has."""


def _term(category: Category) -> Term:
    measured = (feature for feature in FEATURES if feature.category == category.name and feature.formula is None)
    needs = frozenset(feature.needs for feature in measured)
    return Term(category.column, category.title, category.meaning, category.name, needs)


TERMS = [
    *map(_term, IN_TURN),
    Term("competition", "Other genes", "How strong the other candidates at the locus are."),
]
"""In the order in which the model credits them."""

PARTIAL_TERMS = [_term(category) for category in CATEGORIES if category.partial]
"""Those with a partial score, in the order of the columns of the scores."""
