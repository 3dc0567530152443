"""How often 95% sets hold a causal variant, in simulations on a real LD panel.

    python benchmarks/finemapping.py [--runs 1000]

The panel is 489 Europeans of 1000 Genomes, for 1 Mb of each autosome. A run picks causal variants (MAF 5% or
more; a second one lies anywhere in the region, with r squared under 0.5) with an expected z, and draws
z ~ N(R lambda, R) for a large study whose LD is R. Runs with nothing significant are left out.

The fine-mapping is given one of three panels. "exact" is the 489, whose LD is R. "sampled" is 489 drawn from
them with replacement: a small panel from the study's population. With "halves", R comes from half the samples
and the panel is the other half, so the LD is twice as far off (in variance) as the panel's size suggests.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import DATA

from l2g.io.ledger import Ledger
from l2g.loci.coverage import credible_set
from l2g.loci.finemapping import abf
from l2g.loci.finemapping.ld import Genotypes
from l2g.loci.finemapping.regions import RegionRules, find_signals
from l2g.readers.statistics.panel import Panel

STUDY_SIZE = 100_000
USUAL, STRONG = (7, 15), (25, 60)
"""Ranges of a causal variant's expected z."""
SETTINGS = RegionRules(neglogp=-np.log10(5e-8), window=500_000, binary=False, trait_sd=1)


class HeldPanel:
    """A panel in memory, in place of a `Fileset`."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.samples = counts, counts.shape[1]

    def genotypes(self, columns: np.ndarray) -> np.ndarray:
        return self.counts[columns]


def regions(prefix: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    panel = Panel(prefix, "GRCh37", [], Ledger())
    for chromosome in range(22):
        files = panel.fileset(chromosome)
        yield files.variants["site"].to_numpy(), files.genotypes(files.variants["column"].to_numpy())


def simulate(prefix: str, causals: int, design: str, runs: int, z_range: tuple[int, int] = USUAL) -> Counter:
    random, tally = np.random.default_rng(0), Counter()
    for sites, counts in regions(prefix):
        everyone = random.permutation(counts.shape[1])
        ours, theirs = {
            "exact": (everyone, everyone),
            "sampled": (everyone, random.choice(everyone, len(everyone))),
            "halves": (everyone[::2], everyone[1::2]),
        }[design]
        study, panel = Genotypes.of(counts[:, ours]), HeldPanel(np.ascontiguousarray(counts[:, theirs]))
        tested = np.flatnonzero(study.maf >= 0.01)
        study = Genotypes(study.unit[tested], study.maf[tested])
        common = np.flatnonzero(study.maf >= 0.05)
        for _ in range(-(-runs // 22)):
            causal = [int(random.choice(common))]
            if causals == 2:
                causal.append(int(random.choice(common[study.r(causal)[common, 0] ** 2 < 0.5])))
            expected = random.uniform(*z_range, causals) * random.choice([-1, 1], causals)
            noise = np.einsum("ij,j->i", study.unit, random.normal(size=study.samples).astype(np.float32))
            z = (study.r(causal) * expected).sum(axis=1) + noise
            variance = 1 / (2 * STUDY_SIZE * study.maf * (1 - study.maf))
            variants = pl.DataFrame(
                {"site": sites[tested], "column": tested, "z": z, "variance": variance, "beta": z * variance**0.5}
            ).with_columns(significant=pl.col("z").abs() >= 5.4513, signed=True, swapped=False)
            signals = list(find_signals(variants, SETTINGS, panel))
            sets = [set(signal.rows[credible_set(abf.posterior(signal.lbf))]) for signal in signals]
            tally.update(
                runs=bool(sets),
                sets=len(sets),
                covered=sum(bool(members & set(causal)) for members in sets),
                too_many=len(sets) > causals,
                all_found=all(any(variant in members for members in sets) for variant in causal),
                mismatch=any("ld_mismatch" in signal.flags for signal in signals),
            )
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print("| Panel | Causal variants | z | Runs | Sets that hold one | Too many signals | All found | Flagged |")
    print("|---|---|---|---|---|---|---|---|")
    for design in ("exact", "sampled", "halves"):
        for causals, z_range in ((1, USUAL), (2, USUAL), (1, STRONG)):
            tally = simulate(str(DATA / "gwas/ld_panel/1000G.subset.{chrom}"), causals, design, runs, z_range)
            shares = " | ".join(f"{tally[name] / tally['runs']:.1%}" for name in ("too_many", "all_found", "mismatch"))
            covered = f"{tally['covered'] / tally['sets']:.1%}"
            print(f"| {design} | {causals} | {z_range[0]}-{z_range[1]} | {tally['runs']:,} | {covered} | {shares} |")


if __name__ == "__main__":
    main()
