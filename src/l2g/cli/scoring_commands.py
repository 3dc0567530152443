"""`l2g score` and `l2g features`."""

from pathlib import Path

import l2g
from l2g.cli.terminal import print_table
from l2g.options.runs import FeatureOptions, ScoreOptions

_SHOWN = 15


def score(options: ScoreOptions) -> None:
    """Rank the candidate genes at each locus."""
    _show(l2g.score(**vars(options)))
    advice = f" Open {Path(str(options.out), 'report.html')} to see why each gene scores as it does."
    print(f"Wrote {options.out}.{advice if options.report else ''}")


def features(options: FeatureOptions) -> None:
    """Write the feature matrix: one row a locus and candidate gene."""
    from l2g.api.scoring import feature_tables

    print(f"Wrote {feature_tables(options).rows:,} rows to {options.out}.")


def _show(result: "l2g.Result") -> None:
    from l2g.report.words import score_text

    loci = result.loci
    scored = loci.drop_nulls("top_gene").sort("top_score", descending=True, maintain_order=True)
    noun = "locus" if loci.height == 1 else "loci"
    print(f"{loci.height:,} {noun} in {result.run['build']}, {scored.height:,} with candidate genes.")
    best = scored.unique("top_gene", keep="first", maintain_order=True).head(_SHOWN)
    columns = best.select("study", "chrom", "lead_pos", "top_gene", "top_score", "nearest_gene")
    rows = [
        (study, f"{chrom}:{pos}", top, score_text(score), near)
        for study, chrom, pos, top, score, near in columns.rows()
    ]
    if rows:
        print_table(("study", "lead", "top gene", "score", "nearest gene"), rows)
