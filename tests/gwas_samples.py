"""Synthetic genotypes and summary statistics, and short ways to run them through the package."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from l2g.io.intake import open_table
from l2g.io.ledger import Ledger
from l2g.loci.finemapping.whole_study import finemap_statistics
from l2g.options.gwas import GwasOptions
from l2g.readers.statistics.sumstats_layouts import SUMSTATS_LAYOUTS

START = 109_200_001


def genotypes(variants=120, samples=600, seed=0, block=15):
    """Allele counts, a row a variant, in blocks within which each variant is a noisy copy of the one before."""
    random = np.random.default_rng(seed)
    haplotypes = np.empty((variants, 2 * samples), bool)
    for i in range(variants):
        fresh = random.random(2 * samples) < 0.35
        copied = (random.random(2 * samples) > random.choice([0.01, 0.1, 0.3])) & (i % block > 0)
        haplotypes[i] = np.where(copied, haplotypes[i - 1], fresh)
    return haplotypes[:, ::2].astype(float) + haplotypes[:, 1::2]


def statistics(z, positions=None, n=50_000, chrom="1"):
    """A plain table with these z-scores. The effect allele is G."""
    z = np.asarray(z, float)
    se = 1 / np.sqrt(2 * n * 0.35 * 0.65) * (1 + 0.01 * np.sin(np.arange(len(z))))
    positions = START + 500 * np.arange(len(z)) if positions is None else np.asarray(positions)
    columns = {"chrom": chrom, "pos": positions, "ref": "A", "alt": "G", "beta": z * se, "se": se}
    return pl.DataFrame({**columns, "p": 2 * norm.sf(np.abs(z))})


def peak(height=8.0, size=41, seed=0):
    """z-scores that rise to `height` in the middle."""
    distance = np.abs(np.arange(size) - size // 2)
    noise = np.random.default_rng(seed).normal(size=size) * np.minimum(distance / 10, 1)
    return height * np.exp(-((distance / 6) ** 2)) + noise


def simulated(counts, effects, seed=0):
    """z-scores of a large study with the LD of `counts`, given {variant: its expected z on its own}."""
    unit = counts - counts.mean(axis=1, keepdims=True)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    noise = np.random.default_rng(seed).normal(size=counts.shape[1])
    return unit @ (noise + sum(z * unit[variant] for variant, z in effects.items()))


def write_panel(prefix, counts, positions=None, alleles=None, chrom="1"):
    """PLINK files that count the first of each pair of `alleles`, G by default."""
    from bed_reader import to_bed

    size = len(counts)
    counted, other = zip(*(alleles or [("G", "A")] * size), strict=True)
    properties = {
        "chromosome": [chrom] * size,
        "bp_position": START + 500 * np.arange(size) if positions is None else positions,
        "sid": [f"rs{i + 1}" for i in range(size)],
        "allele_1": counted,
        "allele_2": other,
    }
    to_bed(f"{prefix}.bed", np.asarray(counts, np.float32).T, properties=properties)
    return str(prefix)


def opened(source, **columns):
    return open_table(source, SUMSTATS_LAYOUTS, what="summary statistics", ledger=Ledger(), columns=columns)


def finemapped(source, **options):
    """`source` may be an opened table, whose ledger the test wants to see."""
    table = source if hasattr(source, "ledger") else opened(source)
    defaults = {"build": "GRCh38", "chains": (), "keep_factors": True}
    steps = {name: options.pop(name, default) for name, default in defaults.items()}
    return finemap_statistics(table, GwasOptions(**options), **steps)


def saved(folder, frame, name="gwas.tsv", separator="\t"):
    frame.write_csv(folder / name, separator=separator, null_value="NA")
    return folder / name


def changed(frame, row, **cells):
    """The frame as text, with some cells of one row replaced."""
    here = pl.int_range(pl.len()) == row
    return frame.cast(pl.String).with_columns(
        pl.when(here).then(pl.lit(value)).otherwise(name).alias(name) for name, value in cells.items()
    )


def dropped(table):
    return dict(table.ledger.dropped[table.name])


def tool(name, *arguments):
    """What an independent program prints. The test is skipped without it."""
    if not shutil.which(name):
        pytest.skip(f"needs {name} on PATH")
    return subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def r_coloc(code):
    """The numbers that R code passes to `show`, with coloc loaded."""
    if "TRUE" not in tool("Rscript", "-e", 'cat(requireNamespace("coloc", quietly=TRUE))'):
        pytest.skip("needs R's coloc package")
    show = 'show <- function(x) cat("\\nVALUES", format(x, digits=17), "\\n")'
    printed = tool("Rscript", "-e", f"library(coloc); {show}; {code}")
    return [np.array(line.split()[1:], float) for line in printed.splitlines() if line.startswith("VALUES")]
