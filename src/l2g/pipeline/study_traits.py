"""Which trait each study of a run is of."""

from dataclasses import dataclass

import polars as pl

from l2g.errors import InputError
from l2g.evidence.reference.access import Reference
from l2g.io.ledger import Ledger
from l2g.knowledge.traits import Trait, match_trait

_TOLD = 10
"""Studies that the terminal names. run.json has them all."""


@dataclass(frozen=True)
class StudyTrait:
    study: str
    text: str | None
    """As the user or the reference wrote it."""
    trait: Trait | None

    @property
    def about(self) -> dict[str, object]:
        trait = self.trait
        return {
            "study": self.study,
            "text": self.text,
            "matched": trait.name if trait else None,
            "ids": list(trait.ids) if trait else [],
            "exact": bool(trait and trait.is_exact),
        }


def study_traits(loci: pl.DataFrame, stated: Trait | None, reference: Reference | None) -> list[StudyTrait]:
    """In the order of the studies' names: from --trait, the input, the reference, or else the study's own name."""
    studies = loci.group_by("study").agg(pl.col("trait").drop_nulls().first()).sort("study")
    if stated:
        if studies.height > 1:
            raise InputError(
                f"--trait names the trait of a single study, and the input has {studies.height:,}, such as "
                f"{studies['study'][0]!r} and {studies['study'][1]!r}. Add a column `trait` beside `study` instead."
            )
        return [StudyTrait(study, stated.text, stated) for study in studies["study"]]
    table = reference.study_traits() if reference and studies["trait"].has_nulls() else None
    listed = {}
    if table is not None:
        listed = {study: own for study, *own in table.join(studies, on="study", how="semi").rows()}
    found = []
    for study, text in studies.rows():
        name, ids = (text, None) if text else listed.get(study, (None, None))
        if name or ids:
            trait = next(filter(None, (match_trait(each) for each in (name, ids) if each)), None)
            found.append(StudyTrait(study, name or ids, trait))
        else:
            trait = match_trait(study, exact=True)
            found.append(StudyTrait(study, study if trait else None, trait))
    return found


def tell_traits(studies: list[StudyTrait], ledger: Ledger) -> None:
    matched = [f"{each.text!r} as {each.trait}" for each in studies if each.trait]
    unknown = [repr(each.text) for each in studies if each.text and not each.trait]
    if matched:
        ledger.note(f"Trait: took {_some(matched)}.")
    if unknown:
        ledger.note(f"No known trait matches {_some(unknown)}: scored without knowledge. Try `l2g traits TEXT`.")
    if nameless := sum(not each.text for each in studies):
        which = "The study has" if len(studies) == 1 else f"{nameless:,} of the {len(studies):,} studies have"
        remedy = "Add --trait NAME" if len(studies) == 1 else "Add a column `trait`"
        ledger.note(
            f"{which} no trait. {remedy}: what is known of its genes makes the top gene right more often, "
            "above all in a study of few loci."
        )


def _some(items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    return "; ".join(items[:_TOLD]) + (f"; and {len(items) - _TOLD:,} more" if len(items) > _TOLD else "")
