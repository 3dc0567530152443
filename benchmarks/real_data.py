"""Time the command on real credible sets and evidence, and on ten times as many.

Usage: python benchmarks/real_data.py WORK_FOLDER
"""

import gzip
import sys
from pathlib import Path

from harness import DATA, L2G, measure

LDL, UKB = DATA / "loci/ldl_credible_sets.tsv", DATA / "loci/ukb_credible_sets.tsv.gz"
LEADS = Path(__file__).resolve().parents[1] / "examples/lead_variants.tsv"
EVIDENCE = {
    "--eqtl": ["eqtl_catalogue_leads.tsv.gz", "QTD000261.credible_sets.tsv.gz", "sort1_eqtl_credible_sets.tsv.gz"],
    "--pqtl": ["pqtl_ukb_leads.tsv.gz"],
    "--sqtl": ["sqtl_gtex_leads.tsv.gz"],
    "--links": [
        f"{name}.grch37.tsv.gz@GRCh37" for name in ("pchic_jung2019", "pchic_cd34", "fantom5_enhancer_tss", "abc_heart")
    ],
    "--vep": ["mpn_vep_tab.txt.gz@GRCh37"],
}


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    evidence = [
        word for option, names in EVIDENCE.items() for name in names for word in (option, DATA / "evidence" / name)
    ]
    evidence += ["--chain", DATA / "chains/GRCh38_to_GRCh37.chain.gz"]
    with (work / "tenfold.tsv").open("w") as tenfold:
        for copy in range(10):
            with gzip.open(UKB, "rt") as rows:
                header = next(rows)
                tenfold.write("" if copy else header)
                tenfold.writelines(f"{copy}{row}" for row in rows)
    score = [L2G, "score", "-o", work / "out", "--force", "--reference", "none"]
    for name, command in {
        "l2g --help": [L2G, "--help"],
        "20 leads and the trait's name": [*score, LEADS, "--trait", "LDL cholesterol"],
        "The same without knowledge": [*score, LEADS, "--no-knowledge"],
        "400 LDL sets": [*score, LDL],
        "400 LDL sets with GTEx's leads": [*score, LDL, "--eqtl", DATA / "evidence/gtex_v8_eqtl_leads.parquet"],
        "400 LDL sets, from Python": [
            sys.executable,
            "-c",
            f"import l2g; l2g.score({str(LDL)!r}, reference=False).scores",
        ],
        "7,777 UK Biobank sets, every evidence file": [*score, UKB, *evidence],
        "The same ten times over": [*score, work / "tenfold.tsv", *evidence],
    }.items():
        print(f"{name}: {measure(*command, repeats=5)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
