"""Every accuracy figure of the shipped model, each from folds that never saw the gene's chromosome.

Usage: python benchmarks/accuracy.py [PART...]      the parts are those of PARTS; by default all
"""

import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

import labelled_sets as public
import numpy as np
import polars as pl
from harness import DATA
from labelled_sets import GENES, Labelled
from train_model import FOLDS

import l2g
from l2g.io.ledger import Ledger
from l2g.matrix.candidates import to_nearest_gene
from l2g.model.scorer import Model
from l2g.readers.labels.gold_standards import open_labels, read_labels
from l2g.tables import CHROMOSOMES, SPAN
from l2g.training.folds import fold_of
from l2g.training.labelling import Tally, label_rows, select_labels
from l2g.training.metrics import Judge, nearest_gene, resamples

AP, TOP, ERROR = "weighted_average_precision", "weighted_top1", "calibration_error"
GTEX = {
    "eqtl": f"{DATA / 'evidence' / 'gtex_v8_eqtl_leads.parquet'}@GRCh38",
    "chain": sorted((DATA / "chains").glob("*.chain.gz")),
}


def scored(labelled: Labelled, **options: object) -> pl.DataFrame:
    """The labelled loci's rows as `l2g.score` gives them, with the missed genes."""
    result = l2g.score(labelled.loci, build=labelled.build, reference=False, **options)
    tally = Tally(Ledger())
    labels = select_labels(read_labels(open_labels(labelled.labels, tally.ledger)), GENES, 1, tally)
    return label_rows(result.scores, labels, tally, result.loci)


def figure(rows: pl.DataFrame, metric: str = AP, score: str | pl.Expr = "score", *, interval: bool = False) -> str:
    judge = Judge(rows, pl.col(score) if isinstance(score, str) else score)
    if not interval:
        return f"{judge.metrics()[metric]:.3f}"
    low, high = np.quantile([judge.metrics(copies)[metric] for copies in resamples(rows, 200, 0)], (0.025, 0.975))
    return f"{judge.metrics()[metric]:.3f} ({low:.2f}-{high:.2f})"


def show(title: str, cells: object) -> None:
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def misnamed(labelled: Labelled) -> Labelled:
    other = public.unrelated_traits(labelled.loci["trait"], seed=1)
    return replace(labelled, loci=public.with_traits(labelled.loci, other))


def five_sets() -> None:
    sets = public.five_sets(DATA)
    wrong = [misnamed(each) for each in sets.values()]
    unseen = pl.col("chrom").is_in(FOLDS[-1].split())
    show("", sets)
    for title, context in (("Each locus alone", False), ("Whole study", True)):
        named = [scored(each, context=context) for each in sets.values()]
        nameless = [scored(each, context=context, knowledge=False) for each in sets.values()]
        show("Loci", (f"{rows['set'].n_unique():,}" for rows in named))
        show(title, (figure(rows, interval=True) for rows in named))
        show("- without the trait's name", (figure(rows) for rows in nameless))
        show("- with an unrelated trait's name", (figure(scored(each, context=context)) for each in wrong))
        mouse = {"context": context, "gene_sets": DATA / "knowledge" / "mouse_phenotypes.tsv.gz"}
        show("- with mouse phenotypes", (figure(scored(each, **mouse)) for each in sets.values()))
        show("- with GTEx's leads", (figure(scored(each, context=context, **GTEX)) for each in sets.values()))
        show("- top-1", (figure(rows, TOP) for rows in named))
        show("- calibration error", (figure(rows, ERROR) for rows in named))
        show("- calibration error without a name", (figure(rows, ERROR) for rows in nameless))
        show("- the unseen fold", (figure(rows.filter(unseen), interval=True) for rows in named))
        show("- the unseen fold without a name", (figure(rows.filter(unseen)) for rows in nameless))
    show("Distance alone", (figure(rows, score="score_distance") for rows in named))
    show("Distance alone, the unseen fold", (figure(rows.filter(unseen), score="score_distance") for rows in named))
    show("Nearest gene, top-1", (figure(rows, TOP, nearest_gene()) for rows in named))


def small_studies() -> None:
    """Each labelled locus of Weeks, in a study of itself and some of its trait's loci on other chromosomes."""
    weeks = public.five_sets(DATA)["weeks"]
    home = weeks.labels.select("study", home="chrom").unique().sort(pl.all())
    others = home.join(weeks.loci, on="study", maintain_order="left_right").filter(pl.col("chrom") != pl.col("home"))
    others = others.sample(fraction=1, shuffle=True, seed=0)
    study = pl.format("{} {}", "study", "home")
    own = weeks.loci.join(weeks.labels, on=public.KEY, how="semi").with_columns(home="chrom")
    labels = weeks.labels.with_columns(home="chrom").with_columns(study=study).drop("home")
    for count in (0, 5, 20, 100):
        loci = pl.concat([own, others.group_by("study", "home").head(count)], how="diagonal")
        small = Labelled(loci.with_columns(study=study).drop("home"), labels)
        show(f"{count} other loci: with a name, without", (figure(scored(small, knowledge=on)) for on in (True, False)))
    other = public.unrelated_traits(weeks.loci["trait"], seed=1)
    lenders = weeks.loci.select("study", trait=pl.col("trait").replace_strict(other, default=None)).unique()
    lent = lenders.join(weeks.loci.drop("study"), on="trait").drop("trait")
    options = {"context": False, "knowledge": False}
    show(
        "No context, an unrelated trait's",
        (figure(scored(weeks, **options, context_from=each)) for each in (None, lent)),
    )


def eqtl_worth() -> None:
    """On the UK Biobank sets: where GTEx names one gene alone, at a variant of PIP over 0.9."""
    labelled = public.weeks_credible_sets(DATA)
    for title, options in (("alone", {"context": False, "knowledge": False}), ("with context and names", {})):
        before, after = (
            l2g.score(labelled.loci, build="GRCh38", reference=False, **options, **more) for more in ({}, GTEX)
        )
        hits = after.evidence.filter(kind="eqtl").filter(pl.col("gene_id").n_unique().over("study", "locus") == 1)
        keys = ["study", "locus", "gene_id"]
        pairs = before.scores.join(after.scores, on=keys).join(hits.filter(pl.col("pip") > 0.9), on=keys, how="semi")
        gain = pairs.select(_log_odds("score_right") - _log_odds("score")).to_series()
        precision = [figure(scored(labelled, **options, **more)) for more in ({}, GTEX)]
        print(f"{title}: median gain {gain.median():.2f} over {len(gain):,} genes; AP {' to '.join(precision)}")


def _log_odds(score: str) -> pl.Expr:
    return (pl.col(score) / (1 - pl.col(score))).log()


def deserts() -> None:
    """Random autosomal leads with no protein-coding gene within 200 kb, each moved by 20 kb."""
    random, starts = np.random.default_rng(0), GENES.start[GENES.coding & (GENES.start < 22 * SPAN)]
    sites = random.choice(starts, 400_000) + random.integers(-2_000_000, 2_000_000, 400_000)
    sites = sites[(sites % SPAN < 250_000_000) & (to_nearest_gene(sites, GENES) > 200_000)][:5000]
    chrom = pl.Series(CHROMOSOMES).gather(sites // SPAN)
    leads = pl.DataFrame({"locus": np.arange(len(sites)), "chrom": chrom, "pos": sites % SPAN}).unique("pos")
    for trait in (None, "body mass index"):
        options = {"build": "GRCh38", "kind": "leads", "context": False, "reference": False, "trait": trait}
        before, after = (l2g.score(leads.with_columns(pl.col("pos") + step), **options).scores for step in (0, 20_000))
        both = before.join(after, on=["locus", "gene_id"], how="full", coalesce=True).fill_null(0)
        moves = both.group_by("locus").agg((pl.col("score") - pl.col("score_right")).abs().max())["score"]
        print(f"trait {trait}: largest change {moves.max():.3f}; over 0.1 at {(moves > 0.1).sum()} of {len(moves):,}")


def platform() -> None:
    """The Platform's matrix, with its own evidence and neither context nor knowledge, beside its own recipe."""
    import xgboost

    model, rows = Model.load(), public.platform_examples(DATA)
    found = rows.filter(~pl.col("missed"))
    found = found.with_columns(pl.lit(None, pl.Float32).alias(name) for name in model.features if name not in found)
    ours = pl.concat([found.hstack(model.score(found).table), rows.filter("missed")], how="diagonal").sort("set")
    show("l2g: AP, top-1", (figure(ours, metric) for metric in (AP, TOP)))
    theirs = pl.read_parquet(DATA / "labels" / "platform_2503_matrix.parquet")
    theirs = rows.select("locus", "gene_id").join(
        theirs, left_on=["locus", "gene_id"], right_on=["studyLocusId", "geneId"], maintain_order="left"
    )
    values, labels = theirs.select(pl.col(pl.Float32)).to_numpy(), rows["label"].to_numpy()
    settings = {"objective": "binary:logistic", "max_depth": 5, "eta": 0.05, "min_child_weight": 10, "subsample": 0.8}
    settings |= {"colsample_bytree": 0.8, "alpha": 1, "max_delta_step": 1, "scale_pos_weight": 0.8, "seed": 777}
    fold, scores = fold_of(rows, model.manifest["folds"]), np.zeros(rows.height)
    for held in np.unique(fold):
        data = xgboost.DMatrix(values[fold != held], labels[fold != held])
        scores[fold == held] = xgboost.train(settings, data, 300).inplace_predict(values[fold == held])
    show("The Platform's recipe", (figure(rows.with_columns(score=scores), metric) for metric in (AP, TOP)))


PARTS = {part.__name__: part for part in (five_sets, small_studies, eqtl_worth, deserts, platform)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(f"\n{name}")
        PARTS[name]()
