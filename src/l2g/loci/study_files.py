"""Which files are one study, and what it is called if they do not say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import Ledger
from l2g.readers.columns.recognition import sample
from l2g.readers.loci import finemap_files
from l2g.readers.loci.variant_rows import only_variants

_MANY_CHROMOSOMES = 5
"""Files that each hold another chromosome are one study, whatever their names, once they are this many."""
_OTHER_NAMES = {"X": "(?:X|23)", "Y": "(?:Y|24)", "MT": "(?:MT?|25|26)"}


def file_labels(tables: Sequence[Table]) -> list[str]:
    """The files' names, with as much of the path as tells them apart."""
    stems = [table.stem for table in tables]
    paths = [f"{table.path.parent.name}/{table.stem}" if table.path else table.stem for table in tables]
    numbered = [f"{stem}_{number + 1}" for number, stem in enumerate(stems)]
    labels = next(names for names in (stems, paths, numbered) if len(set(names)) == len(tables))
    return [finemap_files.without_suffix(label) for label in labels]


def study_names(tables: Sequence[Table], labels: Sequence[str], chromosomes: Sequence[str | None]) -> list[str]:
    """The labels, with one name for the files of a study that was split by chromosome.

    `chromosomes` has each file's only chromosome, or None if it holds several.
    """
    names = [
        (_without_chromosome(label, chromosome) or folder_name(table)) if chromosome else label
        for table, label, chromosome in zip(tables, labels, chromosomes, strict=True)
    ]
    if len(set(names)) == len(names) and _are_parts(tables, labels, names, chromosomes):
        names = [folder_name(tables[0])] * len(names)
    counts = Counter(names)
    # In trait_1 and trait_2, a number that happens to be the first chromosome joins nothing, and stays.
    return [name if counts[name] > 1 else label for name, label in zip(names, labels, strict=True)]


def names_by_first_rows(tables: Sequence[Table], labels: Sequence[str]) -> list[str]:
    """As `study_names`, for files that are yet to be read."""
    return study_names(tables, labels, [_first_chromosome(table) if len(tables) > 1 else None for table in tables])


def folder_name(table: Table) -> str:
    return (table.path.resolve().parent.name if table.path else "") or "study"


def without_digits(label: str) -> str:
    return re.sub(r"\d+", "", label)


def _first_chromosome(table: Table) -> str | None:
    """That of the first rows, if they have only one."""
    if table.layout.reader == "associations":
        return None
    placing = {role: name for role, name in table.columns.items() if role in ("chrom", "pos", "variant", "rsid")}
    rows = only_variants(replace(table, ledger=Ledger()), sample(table, placing))
    held = fields.locate(table, rows, rare_exponents=True)["chrom"].drop_nulls().unique()
    return held[0] if len(held) == 1 else None


def _are_parts(
    tables: Sequence[Table], labels: Sequence[str], names: Sequence[str], chromosomes: Sequence[str | None]
) -> bool:
    """Whether files whose names give no chromosome are one table's parts all the same, as part_0, part_1... are."""
    one_each = None not in chromosomes and len(set(chromosomes)) == len(tables) > 1
    same_header = len({tuple(table.header) for table in tables}) == 1
    numbered = len({without_digits(label) for label in labels}) == 1
    # ldl_chr1 and hdl_chr2 name their chromosomes, and say that they are two studies.
    return one_each and same_header and (numbered or (list(names) == list(labels) and len(tables) >= _MANY_CHROMOSOMES))


def _without_chromosome(label: str, chromosome: str) -> str:
    """`ldl` from ldl_chr7, chr7.ldl, ldl.07 or ldl_chr7_part2, for a file that holds chromosome 7."""
    number = _OTHER_NAMES.get(chromosome, f"0?{chromosome}")
    prefixed = rf"(?:chr(?:om(?:osome)?)?[\W_]?|(?<![a-z\d])c){number}(?!\d)"
    for token in (prefixed, rf"(?<![a-z\d]){number}(?![a-z\d])"):
        piece = rf"[\W_]*{token}(?:[\W_]*(?:part|chunk|batch|block)[\W_]?\d+)?"
        if places := list(re.finditer(piece, label, re.IGNORECASE)):
            return (label[: places[-1].start()] + label[places[-1].end() :]).strip("._-/ ")
    return label
