"""Time `l2g score` on a compressed genome-wide GWAS in each layout, beside `gzip -dc` on the same file.

    python benchmarks/sumstats.py FOLDER [--seed 0] [--rows 10000000] [--layouts regenie vcf metal] [--packers bgzip]

The inputs are synthetic and seeded, and are kept in FOLDER for the next run. It needs the program bgzip.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from harness import L2G, measure

LOCI = 400
PIECE = 500_000
SIZES_MB = (248, 242, 198, 190, 181, 170, 159, 145, 138, 133, 135, 133, 114, 107, 101, 90, 83, 80, 58, 64, 46, 50)
VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ttrait\n"
LAYOUTS = {
    "regenie": (
        "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ INFO N TEST BETA SE CHISQ LOG10P EXTRA\n",
        "{chrom} {pos} {rsid} {ref} {alt} {freq} {info} 400000 ADD {beta} {se} {chisq} {neglogp} NA",
    ),
    "vcf": (
        VCF_HEADER,
        "{chrom}\t{pos}\t{rsid}\t{ref}\t{alt}\t.\tPASS\tAF={freq}\tES:SE:LP:AF:ID\t{beta}:{se}:{neglogp}:{freq}:{rsid}",
    ),
    "metal": (
        "MarkerName\tAllele1\tAllele2\tFreq1\tFreqSE\tEffect\tStdErr\tP-value\tDirection\n",
        "{chrom}:{pos}:{ref}:{alt}\t{small_alt}\t{small_ref}\t{freq}\t{spread}\t{beta}\t{se}\t{p}\t{direction}",
    ),
    "ssf": (
        "chromosome\tbase_pair_location\teffect_allele\tother_allele\tbeta\tstandard_error\t"
        "effect_allele_frequency\tp_value\trsid\tn\n",
        "{chrom}\t{pos}\t{alt}\t{ref}\t{beta}\t{se}\t{freq}\t{p}\t{rsid}\t400000",
    ),
}
"""Each layout's header and row. METAL's rows come in no order."""


def variants(rows: int, seed: int, shuffled: bool):
    """Noise, with LOCI peaks of z from 7 to 25 that fall off over some 20 kb, a PIECE of rows at a time."""
    import numpy as np
    import polars as pl
    from scipy.special import ndtr

    random = np.random.default_rng(seed)
    starts = np.cumsum([0, *SIZES_MB]) * 1_000_000
    peaks, heights = np.sort(random.integers(starts[-1], size=LOCI)), 7 + 18 * random.random(LOCI) ** 3
    step, bases = starts[-1] // rows, pl.Series(list("ACGT"))
    order = random.permutation(rows) if shuffled else np.arange(rows)
    for index in np.array_split(order, -(-rows // PIECE)):
        count = len(index)
        place = index * step + random.integers(step, size=count)
        chrom = np.searchsorted(starts, place, "right")
        nearest = np.searchsorted((peaks[1:] + peaks[:-1]) / 2, place)
        z = random.normal(size=count) + heights[nearest] * np.exp(-np.abs(place - peaks[nearest]) / 20_000)
        freq = random.uniform(0.01, 0.99, count)
        se, p = 1 / np.sqrt(2 * 400_000 * freq * (1 - freq)), 2 * ndtr(-np.abs(z))
        ref = random.integers(4, size=count)
        numbers = {"beta": z * se, "se": se, "chisq": z**2, "p": p, "neglogp": -np.log10(p), "freq": freq}
        frame = pl.DataFrame(numbers | {"info": random.uniform(0.8, 1, count)}).select(pl.all().round_sig_figs(6))
        yield frame.with_columns(
            chrom=chrom,
            pos=place - starts[chrom - 1] + 1,
            ref=bases.gather(ref),
            alt=bases.gather((ref + random.integers(1, 4, count)) % 4),
            # Beyond every real rsID, so that none contradicts its made-up position.
            rsid="rs" + pl.Series(random.integers(3 * 10**9, 4 * 10**9, size=count)).cast(pl.String),
            spread=random.uniform(0, 0.02, count).round(4),
            direction=pl.Series(["+++", "+-+", "-?-", "---"]).gather(random.integers(4, size=count)),
        ).with_columns(small_ref=pl.col("ref").str.to_lowercase(), small_alt=pl.col("alt").str.to_lowercase())


def make(path: Path, layout: str, packer: str, rows: int, seed: int) -> None:
    import polars as pl

    header, row = LAYOUTS[layout]
    unfinished = path.with_name(f"unfinished.{path.name}")
    command = ["bgzip", "-@2"] if packer == "bgzip" else [sys.executable, "-m", "zlib_ng.gzip_ng", "-6"]
    with unfinished.open("wb") as packed, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=packed) as process:
        process.stdin.write(header.encode())
        for frame in variants(rows, seed, shuffled=layout == "metal"):
            process.stdin.write(frame.select(pl.format(row)).write_csv(include_header=False).encode())
    if process.returncode:
        sys.exit(f"{packer} failed")
    unfinished.rename(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=["regenie", "vcf", "metal"])
    parser.add_argument("--packers", nargs="+", choices=["bgzip", "gzip"], default=["bgzip", "gzip"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--make-only", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    paths = {
        (layout, packer): options.folder / f"{layout}_{options.rows}_{options.seed}.{packer}.gz"
        for packer in options.packers
        for layout in options.layouts
    }
    if options.make_only:
        for (layout, packer), path in paths.items():
            if not path.exists():
                make(path, layout, packer, options.rows, options.seed)
        return
    subprocess.run([sys.executable, *sys.argv, "--make-only"], check=True)  # elsewhere, to keep this process small
    for (layout, packer), path in paths.items():
        unpack = measure("gzip", "-dc", path, repeats=options.repeats)
        score = (L2G, "score", path, "--build", "GRCh38", "-o", options.folder / "scores", "--force")
        ours = measure(*score, repeats=options.repeats)
        ratio = ours.seconds / unpack.seconds
        print(f"{layout}, {packer}: l2g score {ours}; gzip -dc {unpack.seconds:.2f} s; {ratio:.2f} times", flush=True)


if __name__ == "__main__":
    main()
