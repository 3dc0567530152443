"""Time `l2g coloc` on 10,000 pairs of 2,000 variants each, against a loop over R's coloc.abf.

    python benchmarks/coloc.py FOLDER [--design region genome] [--r-pairs 10000]

"region" is 100 traits against 100 genes in one region. "genome" is one trait's 500 loci against 20 genes each,
so that every QTL row (20 million of them) serves one pair only. The inputs are synthetic and are kept in FOLDER.

R is timed on its loop alone: from beta and se in memory to H0-H4. l2g is timed on that same step, and also as
a whole process, which starts Python, reads and checks both files, finds the loci, matches alleles and writes.
With --r-pairs R runs only the first so many pairs, and its time is scaled up. The two H4 values are compared.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from harness import L2G, measure

VARIANTS = 2_000
PAIRS = 10_000
DESIGNS = {"region": (1, 100, 100), "genome": (500, 1, 20)}
"""Loci, traits, and genes at each locus."""
R_LOOP = """
suppressMessages({library(coloc); library(data.table)})
arguments <- commandArgs(TRUE)
wanted <- as.integer(arguments[4])
dataset <- function(d) list(beta = d$beta, varbeta = d$se^2, snp = as.character(d$pos), type = "quant", sdY = 1)
gwas <- split(fread(arguments[1]), by = c("study", "block"))
qtl <- split(fread(arguments[2], nrows = wanted * 2000), by = "gene_id")
block <- function(parts) sapply(parts, function(d) d$block[1])
pairs <- head(merge(data.table(i = seq_along(gwas), block = block(gwas)),
                    data.table(j = seq_along(qtl), block = block(qtl)), allow.cartesian = TRUE), wanted)
pairs[, `:=`(study = sapply(gwas, function(d) d$study[1])[i], gene_id = names(qtl)[j])]
gwas <- lapply(gwas, dataset)
qtl <- lapply(qtl, dataset)
sink("/dev/null")
took <- system.time(h4 <- mapply(function(i, j) coloc.abf(gwas[[i]], qtl[[j]])$summary[6], pairs$i, pairs$j))
sink()
fwrite(pairs[, .(study, gene_id, r_h4 = h4)], arguments[3], sep = "\t")
cat(took[["elapsed"]] / nrow(pairs))
"""


def make(gwas: Path, qtl: Path, loci: int, traits: int, genes: int) -> None:
    """Peaks that fall off over some 20 variants, at one of five places, so that a fifth of the pairs share one."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)

    def table(locus: int, column: str, names: list[str], n: int) -> pl.DataFrame:
        centre = VARIANTS // 2 + 100 * random.integers(-2, 3, (len(names), 1))
        shape = np.exp(-np.abs(np.arange(VARIANTS) - centre) / 20)
        z = (random.uniform(7, 10, centre.shape) * shape + random.normal(size=shape.shape) * 0.5).ravel()
        se = 1 / np.sqrt(n * random.uniform(0.2, 0.5, len(z)))
        columns = {
            column: np.repeat(names, VARIANTS),
            "block": locus,
            "chrom": locus % 20 + 1,
            "pos": np.tile(1_000_000 + locus // 20 * 2_000_000 + 200 * np.arange(VARIANTS), len(names)),
            "ref": "A",
            "alt": "G",
        }
        return pl.DataFrame({**columns, "beta": z * se, "se": se}).with_columns(pl.col("beta", "se").round_sig_figs(6))

    with gwas.open("wb") as first, qtl.with_suffix(".part").open("wb") as second:
        for locus in range(loci):
            options = {"separator": "\t", "include_header": locus == 0}
            table(locus, "study", [f"trait{i}" for i in range(traits)], 100_000).write_csv(first, **options)
            table(locus, "gene_id", [f"gene{locus}_{i}" for i in range(genes)], 500).write_csv(second, **options)
    qtl.with_suffix(".part").rename(qtl)


def time_arithmetic(gwas: Path, qtl: Path) -> float:
    import numpy as np
    import polars as pl

    from l2g.colocalisation.hypotheses import Priors, Side, compare
    from l2g.loci.finemapping.abf import PRIOR_QUANTITATIVE, log_abf

    sides = []
    for path in (gwas, qtl):
        frame = pl.read_csv(path, separator="\t")
        variant = pl.col("block") * VARIANTS + pl.int_range(pl.len()) % VARIANTS
        columns = frame.select(pl.int_range(pl.len()).alias("signal") // VARIANTS, variant, "beta", "se")
        sides.append([column.to_numpy() for column in columns])
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        first, second = (
            Side.of(signal, variant, log_abf(beta / se, se**2, PRIOR_QUANTITATIVE), np.sign(beta))
            for signal, variant, beta, se in sides
        )
        assert compare(first, second, Priors()).height == PAIRS
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--design", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--r-pairs", type=int, default=PAIRS)
    parser.add_argument("--make-only", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    timings = {}
    for design in options.design:
        gwas, qtl, ours = (options.folder / f"coloc_{design}_{name}.tsv" for name in ("gwas", "qtl", "l2g"))
        if options.make_only:
            make(gwas, qtl, *DESIGNS[design])
            continue
        if not qtl.exists():
            subprocess.run([sys.executable, __file__, options.folder, "--design", design, "--make-only"], check=True)
        scales = ("--trait-sd", 1, "--qtl-sd", 1)
        timings[design] = measure(L2G, "coloc", gwas, qtl, "--build", "GRCh38", *scales, "-o", ours, "--force")

    import polars as pl

    for design, timing in timings.items():
        gwas, qtl, ours, theirs = (
            options.folder / f"coloc_{design}_{name}.tsv" for name in ("gwas", "qtl", "l2g", "r")
        )
        command = ["Rscript", "-e", R_LOOP.replace("\t", "\\t"), gwas, qtl, theirs, str(options.r_pairs)]
        seconds = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) * PAIRS
        result = pl.read_csv(ours, separator="\t")
        both = result.join(pl.read_csv(theirs, separator="\t"), on=["study", "gene_id"])
        step = time_arithmetic(gwas, qtl)
        print(
            f"{design}: {result.height:,} pairs; R's loop {seconds:.1f} s; "
            f"l2g on the same step {step:.3f} s ({seconds / step:.0f} times faster); "
            f"l2g coloc, whole process {timing} ({seconds / timing.seconds:.1f} times); "
            f"largest difference in H4 over {both.height:,} pairs {(both['h4'] - both['r_h4']).abs().max():.1e}"
        )


if __name__ == "__main__":
    main()
