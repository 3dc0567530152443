"""Wording that the terminal and the written results share."""


def counted_loci(count: int) -> str:
    return "1 locus" if count == 1 else f"{count:,} loci"
