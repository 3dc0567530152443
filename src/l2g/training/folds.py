"""Folds of whole chromosomes. Neighbouring loci share genes and evidence, so no finer split is safe."""

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.tables import CHROMOSOMES

FOLDS = 5


def chromosome_folds(examples: pl.DataFrame, folds: int = FOLDS) -> dict[str, int]:
    """A fold for every chromosome, labelled or not, with about as many positives in each fold."""
    counts = dict(examples.filter("label").group_by("chrom").len().rows())
    if len(counts) < folds:
        raise InputError(
            f"The usable labels lie on {len(counts)} chromosomes ({', '.join(sorted(counts))}), and "
            f"{folds} folds of whole chromosomes need at least {folds}. Add labels on other chromosomes."
        )
    loads, assigned = np.zeros(folds), {}
    for chrom in sorted(CHROMOSOMES, key=lambda chrom: -counts.get(chrom, 0)):
        assigned[chrom] = int(loads.argmin())
        loads[assigned[chrom]] += counts.get(chrom, 0)
    return {chrom: assigned[chrom] for chrom in CHROMOSOMES}


def fold_of(examples: pl.DataFrame, folds: dict[str, int]) -> np.ndarray:
    return examples["chrom"].cast(pl.String).replace_strict(folds, return_dtype=pl.Int64).to_numpy()


def inner_folds(examples: pl.DataFrame, seed: int, *, by_chromosome: bool) -> np.ndarray:
    """Each row's fold within a training set: by chromosome if there are enough, or else by random loci."""
    if by_chromosome and examples["chrom"].n_unique() >= FOLDS:
        return fold_of(examples, chromosome_folds(examples))
    locus = examples["set"].rle_id().to_numpy()
    return (np.random.default_rng(seed).permutation(locus[-1] + 1) % FOLDS)[locus]
