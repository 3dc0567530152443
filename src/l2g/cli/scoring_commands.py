"""`l2g score` and `l2g features`."""

from pathlib import Path

import l2g
from l2g.cli.terminal import print_table
from l2g.options.runs import FeatureOptions, ScoreOptions
from l2g.results.wording import counted_loci

_SHOWN = 15


def score(options: ScoreOptions) -> None:
    """Rank the candidate genes at each locus."""
    result = l2g.score(**vars(options))
    _show_counts(result)
    _show_genes(result, Path(str(options.out), f"genes.{options.format}"))
    advice = f" Open {Path(str(options.out), 'report.html')} to see why each gene scores as it does."
    print(f"Wrote {options.out}.{advice if options.report else ''}")


def features(options: FeatureOptions) -> None:
    """Write the feature matrix: one row a locus and candidate gene."""
    from l2g.api.scoring import feature_tables

    print(f"Wrote {feature_tables(options).rows:,} rows to {options.out}.")


def _show_counts(result: "l2g.Result") -> None:
    import polars as pl

    run, loci = result.run, result.findings.loci
    upset = pl.col("flags").str.contains("local_evidence_favours=", literal=True)
    scored, upsets = loci.select(pl.col("top_gene").count(), upset.sum()).collect().row(0)
    print(f"{counted_loci(run['loci'])} in {run['build']}, {scored:,} with candidate genes.")
    reached = [(name, kind, f"{count:,}") for kind, names in run["reached"].items() for name, count in names.items()]
    if reached:
        print_table(("evidence", "kind", "loci reached"), reached)
    if upsets:
        print(
            f"At {counted_loci(upsets)} another gene would win without context and knowledge; its flags name that gene."
        )


def _show_genes(result: "l2g.Result", table: Path) -> None:
    import polars as pl

    from l2g.report.words import score_text

    genes = result.findings.targets
    strength = ["combined_score", "n_signals", "study", "gene_id"]
    best = genes.top_k(_SHOWN, by=strength, reverse=[False, False, True, True]).collect(engine="streaming")
    if best.is_empty():
        return
    best = best.sort(strength, descending=[True, True, False, False])
    scores = pl.Series("score", map(score_text, best["combined_score"]))
    shown = best.select("study", "gene", scores, pl.col("n_signals").alias("signals"), "support", "effect", "tissue")
    shown = shown.select(column for column in shown if column.count()).fill_null("")
    print_table(shown.columns, shown.rows())
    print(f"These are the best {best.height} of {genes.select(pl.len()).collect().item():,} rows in {table}.")
