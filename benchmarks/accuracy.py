"""Every accuracy figure of the shipped model, each from folds that never saw the gene's chromosome.

Usage: python benchmarks/accuracy.py [--levers]

With --levers it trains the model again with one choice changed at a time.
"""

import itertools
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

import numpy as np
import polars as pl
import train_model as shipped
from build_network import with_moments
from harness import DATA
from train_model import GENES, NAMES

import l2g
from l2g.io.ledger import Ledger
from l2g.knowledge.network import Network, embedded_network
from l2g.loci.loading import load_input
from l2g.matrix.candidates import candidates
from l2g.matrix.catalog import describe
from l2g.matrix.context import trait_context
from l2g.model.scorer import Model
from l2g.options.gwas import GwasOptions
from l2g.training.fitting import Recipe
from l2g.training.folds import fold_of
from l2g.training.metrics import EVERY, NEAREST, NOT_NEAREST, Judge, spelled, summarise

LEADS = DATA / "loci" / "ukb_lead_variants.tsv.gz"
OPTIONAL = ("qtl", "chromatin", "context")
AP, TOP, ERROR = "average_precision", "top1", "calibration_error"
WEIGHTED = (f"weighted_{AP}", f"weighted_{TOP}")


def without(rows: pl.DataFrame, *categories: str) -> pl.DataFrame:
    hidden = [name for name in NAMES if describe(name).category in categories or name not in rows.columns]
    return rows.with_columns(pl.lit(None, pl.Float32).alias(name) for name in hidden)


def scored(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    found = without(rows.filter(~pl.col("missed")))
    found = found.hstack(model.score(found).table)
    return pl.concat([found, rows.filter("missed")], how="diagonal").sort("set", maintain_order=True)


def figures(model: Model, rows: pl.DataFrame, *metrics: str) -> str:
    values = Judge(scored(model, rows), pl.col("score")).metrics()
    return " / ".join(f"{values[metric]:.3f}" for metric in metrics)


def show(title: str, table: pl.DataFrame, *metrics: str) -> None:
    print(f"\n{title}: {', '.join(metrics)}")
    for subset, method in ((EVERY, "model"), (EVERY, "distance only"), (EVERY, NEAREST), (NOT_NEAREST, "model")):
        rows = table.filter(subset=subset, method=method)
        cells = (spelled(*rows.filter(metric=metric).row(0)[4:]) for metric in metrics)
        print(f"  {subset} ({rows['loci'][0]}), {method}: {' | '.join(cells)}")


def headline(model: Model, sets: dict[str, pl.DataFrame]) -> None:
    def through_the_product(loci: object, labels: object) -> pl.DataFrame:
        return l2g.evaluate(l2g.score(loci, build="GRCh38", reference="none"), labels)

    labels = DATA / "labels"
    show("Weeks, from leads", through_the_product(LEADS, labels / "weeks2023.tsv"), AP, TOP, ERROR)
    gold = shipped.positives(DATA, "gold_standard_445.tsv")
    loci = shipped.with_their_studies(DATA, gold)
    show("The 445, from leads", through_the_product(loci, labels / "gold_standard_445.tsv"), AP, TOP, ERROR)
    later = shipped.positives(DATA, "otg_gs_230511.jsonl.gz").drop_nulls(["study", "pos"])
    later = later.filter(
        ~pl.col("gene_id").is_in(pl.concat(rows.filter("label")["gene_id"] for rows in sets.values()).implode())
    )
    table = through_the_product(
        shipped.with_their_studies(DATA, later), later.select("study", "chrom", "pos", "gene_id")
    )
    show("The 2023 gold standards for genes that are in no training set", table, *WEIGHTED, ERROR)
    methods = {"model": "score", "distance only": "score_distance"}
    show("Platform matrix", summarise(scored(model, sets["platform"]), methods), *WEIGHTED, ERROR)
    print("  without context:", figures(model, without(sets["platform"], "context"), *WEIGHTED))
    print("  the Platform's recipe on the same folds:", platform_recipe(model, sets["platform"]))


def platform_recipe(model: Model, rows: pl.DataFrame) -> str:
    import xgboost

    theirs = pl.read_parquet(DATA / "labels" / "platform_2503_matrix.parquet")
    theirs = rows.select("locus", "gene_id").join(
        theirs, left_on=["locus", "gene_id"], right_on=["studyLocusId", "geneId"], maintain_order="left"
    )
    values, labels = theirs.select(pl.col(pl.Float32)).to_numpy(), rows["label"].to_numpy()
    settings = {"objective": "binary:logistic", "max_depth": 5, "eta": 0.05, "min_child_weight": 10, "subsample": 0.8}
    settings |= {"colsample_bytree": 0.8, "alpha": 1, "max_delta_step": 1, "scale_pos_weight": 0.8, "seed": 777}
    fold, scores = fold_of(rows, model.manifest["folds"]), np.zeros(rows.height)
    for k in np.unique(fold):
        booster = xgboost.train({**settings, "nthread": 1}, xgboost.DMatrix(values[fold != k], labels[fold != k]), 300)
        scores[fold == k] = booster.inplace_predict(values[fold == k])
    metrics = Judge(rows.with_columns(score=scores), pl.col("score")).metrics()
    return " / ".join(f"{metrics[metric]:.3f}" for metric in WEIGHTED)


def categories(model: Model, sets: dict[str, pl.DataFrame]) -> None:
    print(f"\nBy evidence supplied: AP / calibration error on {', '.join(sets)} (gene-weighted AP on the last)")
    for count in range(len(OPTIONAL) + 1):
        for given in itertools.combinations(OPTIONAL, count):
            hidden = [category for category in OPTIONAL if category not in given]
            cells = (
                figures(model, without(rows, *hidden), WEIGHTED[0] if name == "platform" else AP, ERROR)
                for name, rows in sets.items()
            )
            print(f"  {' + '.join(given) or 'none':<28}{' | '.join(cells)}")


def with_context(
    rows: pl.DataFrame, leads: pl.DataFrame, study: pl.Expr, network: Network | None = None
) -> pl.DataFrame:
    sets = load_input(leads, GwasOptions(build="GRCh38"), ledger=Ledger()).sets
    context = trait_context(sets, GENES, candidates(sets, GENES), network=network)
    g = GENES.index(rows["gene_id"]).fill_null(0)
    return rows.with_columns(
        context.borrow(rows.select("set", gene_row=g, study=pl.when(~pl.col("missed")).then(study)))
    )


def shuffled_network(random: np.random.Generator) -> Network:
    """Every gene keeps its numbers of partners and pathways, and every pathway its size."""
    table = embedded_network().table.with_row_index("node")
    ends = random.permutation(table.select("node", "partners").explode("partners").drop_nulls()["node"].to_numpy())
    edges = pl.DataFrame({"node": ends, "partners": ends.reshape(-1, 2)[:, ::-1].ravel()})
    members = table.select("node", "pathways").explode("pathways").drop_nulls()
    members = members.with_columns(members["pathways"].gather(random.permutation(members.height)))
    table = table.drop("partners", "pathways").with_columns(
        table["expression"].gather(random.permutation(table.height))
    )
    for pairs in (edges, members):
        table = table.join(pairs.group_by("node").agg(pl.all()), on="node", how="left", maintain_order="left")
    return Network(with_moments(table.with_columns(pl.col("partners", "pathways").fill_null([]))))


def unrelated_traits(rows: pl.DataFrame, random: np.random.Generator) -> dict[str, str]:
    """For each trait, a random one of the larger traits among the half that share the fewest nearest genes with it."""
    genes = {study: set(own) for study, own in rows.group_by("study").agg("nearest_gene").sort("study").rows()}
    large = [study for study, own in genes.items() if len(own) >= 100]
    return {
        study: random.choice(
            sorted(large, key=lambda other: len(own & genes[other]) / len(genes[other]))[: len(large) // 2]
        )
        for study, own in genes.items()
    }


def controls(model: Model, sets: dict[str, pl.DataFrame]) -> None:
    random, rows = np.random.default_rng(0), without(sets["weeks"], "qtl", "chromatin")
    leads = pl.read_csv(LEADS, separator="\t", infer_schema=False).drop("rsid")
    other = unrelated_traits(l2g.score(LEADS, context=False, reference="none").loci, random)
    print("\nControls on Weeks: AP / top-1")
    for name, changed in {
        "no context": without(rows, "context"),
        "context": rows,
        "context of an unrelated trait": with_context(rows, leads, pl.col("study").replace_strict(other)),
        "shuffled network": with_context(rows, leads, pl.col("study"), shuffled_network(random)),
    }.items():
        print(f"  {name:<32}{figures(model, changed, AP, TOP)}")
    names = [name for name in NAMES if describe(name).category != "context" or name == "context_pathway"]
    print(
        f"  {'pathways only (retrained)':<32}{figures(shipped.train(shipped.training_set(sets), names), rows, AP, TOP)}"
    )

    # A small study for each trait and chromosome, drawn from the trait's loci on the other chromosomes.
    drawn = rows.select("study", home=pl.col("chrom").cast(pl.String)).unique().join(leads, on="study")
    drawn = drawn.filter(pl.col("chrom") != pl.col("home")).with_columns(study=pl.format("{} {}", "study", "home"))
    drawn = drawn.filter(pl.len().over("study") >= 100).drop("home").sort(pl.all())
    drawn, study = drawn[random.permutation(drawn.height)], pl.format("{} {}", "study", "chrom")
    rows = rows.filter(study.is_in(drawn["study"].implode()))
    print(f"On the {rows['set'].n_unique()} loci whose trait has 100 or more on other chromosomes")
    print(f"  {'0 other loci':<32}{figures(model, without(rows, 'context'), AP, TOP)}")
    for count in (5, 20, 100):
        changed = with_context(rows, drawn.group_by("study").head(count), study)
        print(f"  {f'{count} other loci':<32}{figures(model, changed, AP, TOP)}")
    print(f"  {'all':<32}{figures(model, rows, AP, TOP)}")


def levers(sets: dict[str, pl.DataFrame]) -> None:
    rows, recipe = shipped.training_set(sets), Recipe()
    local = {name: without(sets[name], "qtl", "chromatin") for name in ("weeks", "gold")}
    print("AP / top-1 on Weeks | Weeks without context | the 445 | the Platform matrix (gene-weighted)")
    for name, change in {
        "as shipped": {},
        "each gene judged alone": {"recipe": replace(recipe, objective="logistic")},
        "no monotone constraints": {"recipe": replace(recipe, monotone=False)},
        "no gene weights": {"recipe": replace(recipe, gene_weights=False)},
        "no masked copies": {"recipe": replace(recipe, masked_copies=0)},
        "three trees averaged a round": {"num_parallel_tree": 3},
        "no tissue specificity": {"names": [name for name in NAMES if name != "gene_specificity"]},
        "with annotation counts": {"names": NAMES + shipped.ANNOTATION_COUNTS},
    }.items():
        model = shipped.train(rows, **change) if change else Model.load()
        cells = [
            figures(model, part, AP, TOP)
            for part in (local["weeks"], without(local["weeks"], "context"), local["gold"])
        ]
        print(f"  {name:<32}{' | '.join(cells)} | {figures(model, sets['platform'], *WEIGHTED)}", flush=True)


def main() -> None:
    sets, model = shipped.labelled_sets(DATA), Model.load()
    if "--levers" in sys.argv:
        levers(sets)
        return
    headline(model, sets)
    categories(model, sets)
    controls(model, sets)


if __name__ == "__main__":
    main()
