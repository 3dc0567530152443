"""Time `l2g coloc` on 10,000 pairs of 2,000 variants each, against a loop over R's coloc.abf.

    python benchmarks/coloc.py FOLDER [--seed 0] [--design region genome] [--r-pairs 10000]

"region" is 100 traits against 100 genes in one region. "genome" is one trait's 500 loci against 20 genes each,
so that every QTL row (20 million of them, 1 GB) serves one pair only. After it, 20 of those loci are timed against
the same rows sorted by position, bgzipped and indexed by tabix. The inputs are synthetic and are kept in FOLDER.

R is timed on its loop alone: from beta and se in memory to H0-H4. l2g is timed on that same step, and also as
a whole process, which starts Python, reads and checks both files, finds the loci, matches alleles and writes.
With --r-pairs R runs only the first so many pairs, and its time is scaled up. The two H4 values are compared.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from harness import L2G, Timing, measure

VARIANTS = 2_000
PAIRS = 10_000
DESIGNS = {"region": (1, 100, 100), "genome": (500, 1, 20)}
"""Loci, traits, and genes at each locus."""
INDEXED_LOCI = [25 * number + number % 5 for number in range(20)]
CHROMOSOMES = 20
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


def simulate(locus: int, column: str, count: int, seed: int):
    """Peaks that fall off over some 20 variants, at one of five places, so that a fifth of the pairs share one."""
    import numpy as np
    import polars as pl

    prefix, size = ("trait", 100_000) if column == "study" else (f"gene{locus}_", 500)
    random = np.random.default_rng([locus, size, seed])
    centre = VARIANTS // 2 + 100 * random.integers(-2, 3, (count, 1))
    shape = np.exp(-np.abs(np.arange(VARIANTS) - centre) / 20)
    z = (random.uniform(7, 10, centre.shape) * shape + random.normal(size=shape.shape) * 0.5).ravel()
    se = 1 / np.sqrt(size * random.uniform(0.2, 0.5, len(z)))
    columns = {
        column: pl.Series([f"{prefix}{number}" for number in range(count)]).gather(np.arange(len(z)) // VARIANTS),
        "block": locus,
        "chrom": locus % CHROMOSOMES + 1,
        "pos": np.tile(1_000_000 + locus // CHROMOSOMES * 2_000_000 + 200 * np.arange(VARIANTS), count),
        "ref": "A",
        "alt": "G",
    }
    return pl.DataFrame({**columns, "beta": z * se, "se": se}).with_columns(pl.col("beta", "se").round_sig_figs(6))


def write(stream: IO[bytes], tables: Iterable) -> None:
    for number, table in enumerate(tables):
        stream.write(table.write_csv(separator="\t", include_header=not number).encode())


def make(folder: Path, design: str, seed: int) -> None:
    loci, traits, genes = DESIGNS[design]
    with path(folder, design, "gwas").open("wb") as stream:
        write(stream, (simulate(locus, "study", traits, seed) for locus in range(loci)))
    with path(folder, design, "qtl").open("wb") as stream:
        write(stream, (simulate(locus, "gene_id", genes, seed) for locus in range(loci)))
    if design == "genome":
        with path(folder, "indexed", "gwas").open("wb") as stream:
            write(stream, (simulate(locus, "study", traits, seed) for locus in INDEXED_LOCI))
        packed, along = path(folder, "indexed", "qtl"), sorted(range(loci), key=lambda locus: locus % CHROMOSOMES)
        with (
            packed.open("wb") as stream,
            subprocess.Popen(["bgzip", "-@2"], stdin=subprocess.PIPE, stdout=stream) as zipper,
        ):
            write(zipper.stdin, (simulate(locus, "gene_id", genes, seed).sort("pos", "gene_id") for locus in along))
        subprocess.run(["tabix", "-f", "-S1", "-s3", "-b4", "-e4", packed], check=True)
    path(folder, design, "made").touch()


def path(folder: Path, design: str, name: str) -> Path:
    return folder / f"coloc_{design}_{name}.tsv{'.gz' if (design, name) == ('indexed', 'qtl') else ''}"


def time_command(folder: Path, design: str) -> Timing:
    gwas, qtl, out = (path(folder, design, name) for name in ("gwas", "qtl", "l2g"))
    return measure(L2G, "coloc", gwas, qtl, "--build", "GRCh38", "--trait-sd", 1, "--qtl-sd", 1, "-o", out, "--force")


def time_arithmetic(gwas: Path, qtl: Path) -> float:
    import numpy as np
    import polars as pl

    from l2g.colocalisation.hypotheses import Priors, Side, compare
    from l2g.loci.finemapping.abf import PRIOR_QUANTITATIVE, log_abf
    from l2g.tables.grouping import Runs

    sides = []
    for file in (gwas, qtl):
        frame = pl.read_csv(file, separator="\t")
        variant = pl.col("block") * VARIANTS + pl.int_range(pl.len()) % VARIANTS
        columns = frame.select(pl.int_range(pl.len()).alias("signal") // VARIANTS, variant, "beta", "se")
        sides.append([column.to_numpy() for column in columns])
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        first, second = (
            Side.of(Runs.of(signal), variant, log_abf(beta / se, se**2, PRIOR_QUANTITATIVE), np.sign(beta).take)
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
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--make-only", action="store_true")
    options = parser.parse_args()
    folder = options.folder / f"coloc-{options.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    missing = [design for design in options.design if not path(folder, design, "made").exists()]
    if options.make_only:
        for design in missing:
            make(folder, design, options.seed)
        return
    subprocess.run([sys.executable, *sys.argv, "--make-only"], check=True)
    timings = {design: time_command(folder, design) for design in options.design}
    indexed = time_command(folder, "indexed") if "genome" in options.design else None

    import polars as pl

    for design, timing in timings.items():
        gwas, qtl, ours, theirs = (path(folder, design, name) for name in ("gwas", "qtl", "l2g", "r"))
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
    if indexed:
        few, everything = (pl.read_csv(path(folder, design, "l2g"), separator="\t") for design in ("indexed", "genome"))
        both = few.join(everything, on=["locus", "gene_id"])
        print(
            f"indexed: {few.height:,} pairs at {len(INDEXED_LOCI)} loci; whole process {indexed}; largest difference "
            f"in H4 from the whole file's over {both.height:,} pairs {(both['h4'] - both['h4_right']).abs().max():.1e}"
        )


if __name__ == "__main__":
    main()
