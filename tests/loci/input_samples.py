"""Made-up inputs of each kind, with signals at known places."""

import math
import random

import polars as pl

from l2g.io.ledger import Ledger
from l2g.loci.loading import load_input
from l2g.options.gwas import GwasOptions

PEAKS = [("1", 30_000_017), ("4", 52_000_017), ("9", 81_000_017)]
PEAK_BETA = 0.12
# Well-known variants, with their positions in GRCh37 and GRCh38.
KNOWN = {"rs12740374": ("1", 109817590, 109274968), "rs7412": ("19", 45412079, 44908822)}


def loaded(*sources, build="GRCh38", **options):
    """The input, and the ledger of its reading."""
    ledger = Ledger()
    return load_input(list(sources), GwasOptions(build=build, **options), ledger=ledger), ledger


def load(*sources, **options):
    """The checked sets, and the rows that were dropped by reason."""
    given, ledger = loaded(*sources, **options)
    return given.sets, {reason: count for reasons in ledger.dropped.values() for reason, count in reasons.items()}


def leads_of(*sources, **options):
    return load(*sources, **options)[0].loci.select(pl.col("chrom").cast(pl.String), "lead_pos").rows()


def lead_effects(*sources, **options):
    """The effect of the allele G at each lead, or None."""
    leads = load(*sources, **options)[0].members.filter("lead")
    return [
        None if beta is None else round(beta if alt == "G" else -beta, 4) for alt, beta in leads["alt", "beta"].rows()
    ]


def statistics(peaks=PEAKS, flank=20, step=1500):
    """A region around each peak, in which G raises the trait. Most of its rows are null."""
    rng, rows = random.Random(1), []
    for chrom, middle in peaks:
        for offset in range(-flank, flank + 1):
            z = 12 - 0.7 * abs(offset) if abs(offset) < 8 else rng.gauss(0, 1)
            p = math.erfc(abs(z) / math.sqrt(2))
            rows.append((chrom, middle + step * offset, "A", "G", z * 0.01, 0.01, p))
    return pl.DataFrame(rows, schema=["chrom", "pos", "ref", "alt", "beta", "se", "p"], orient="row")


def leads():
    return statistics(flank=0)


def sets():
    rows = statistics(flank=2)
    return rows.with_columns(locus="at_" + pl.col("chrom"), pip=pl.Series([0.02, 0.1, 0.7, 0.1, 0.05] * len(PEAKS)))
