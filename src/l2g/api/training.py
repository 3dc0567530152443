"""`l2g.train` and `l2g.evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import parse_build, split_build
from l2g.genome.genes import Genes, embedded_genes
from l2g.io.intake import Table, as_list
from l2g.io.ledger import Ledger, log
from l2g.io.output import check_file, check_folder, new_folder, recorded_files, save_table, write_table
from l2g.matrix.candidates import Reach
from l2g.matrix.catalog import COLUMNS, FEATURES, score_name
from l2g.model.model_folder import MANIFEST, write_folder
from l2g.model.scorer import Model
from l2g.options import takes
from l2g.options.training_options import EvaluateOptions, TrainOptions
from l2g.pipeline.prepare import prepare
from l2g.pipeline.shards import shard_features
from l2g.readers.annotation.gene_scores import read_gene_scores
from l2g.readers.annotation.interactions import read_interactions
from l2g.readers.labels.gold_standards import CONFIDENCES, MATRIX, open_labels, read_labels, read_matrix
from l2g.readers.labels.scored_runs import PARTIAL_SCORES, read_loci, read_scores, result_files
from l2g.training import labelling
from l2g.training.cross_validation import INPUTS, supplied, train_model
from l2g.training.metrics import summarise
from l2g.training.platform_matrix import convert_matrix
from l2g.training.tuning import METRICS, PROTOCOLS
from l2g.training.validation import validation_page

_NEEDS_LOCI = (
    "loci",
    "eqtl",
    "pqtl",
    "sqtl",
    "links",
    "vep",
    "reference",
    "ld",
    "genes",
    "trait",
    "context_from",
    "gene_sets",
)


@dataclass(frozen=True)
class Training:
    """What `l2g.train` returns. Every score and metric is from chromosomes that its model never saw."""

    model: Model
    metrics: pl.DataFrame
    predictions: pl.DataFrame
    counts: pl.DataFrame
    """Labels and negatives left after each step, by source."""
    trials: pl.DataFrame
    importance: pl.DataFrame


@takes(TrainOptions)
def train(options: TrainOptions) -> Training:
    """Train a model by nested cross-validation, and with `out` write its folder. The options are the command's."""
    out, force, seed, ranges = options.out, options.force, options.seed, str(options.ranges)
    protocol = _choice("--ranges", ranges, PROTOCOLS)
    trials = protocol.trials if options.trials is None else options.trials
    protocol = replace(protocol, trials=trials, metric=options.metric or protocol.metric)
    _choice("--metric", protocol.metric, METRICS)
    if protocol.trials < 1 or not 0 <= seed < 2**31:
        raise InputError(f"--trials is {protocol.trials} and --seed {seed}. Give at least 1 trial, and a seed from 0.")
    least, journal = _least(options.confidence), None
    if out is not None:
        folder = check_folder(out, force=force).resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        journal = folder.with_name(f".{folder.name[:100]}.search")

    tally = labelling.Tally(Ledger())
    rows, genes, gene_scores = _examples(_open(options.labels, tally.ledger), least, tally, options, protocol.reach)
    edges = (
        read_interactions(as_list(options.string), genes, tally.ledger)
        if as_list(options.string)
        else labelling.embedded_interactions()
    )
    rows = labelling.mark_interactions(rows, edges, tally).with_columns(weight=labelling.gene_weight(rows))
    wanted = INPUTS if ranges == "default" else [feature.name for feature in FEATURES if feature.paper]
    names = supplied(rows, list(dict.fromkeys([*wanted, *gene_scores])))
    if empty := sorted(set(gene_scores) - set(names)):
        raise InputError(f"--gene-scores: {empty[0]!r} has no value for any gene at a labelled locus. Leave it out.")
    _tell(tally)

    sources = [file.name for file in tally.ledger.files]
    done = train_model(
        rows,
        names,
        protocol,
        seed=seed,
        sources=sources,
        journal=journal,
        scheduler=options.scheduler,
        threads=options.threads,
    )
    variants = [name for name in done.examples.columns if name in PARTIAL_SCORES or name.startswith("without_")]
    metrics = summarise(done.examples, _methods(variants), seed=seed)
    predictions = done.examples.select(
        "study",
        "locus",
        pl.col("chrom").cast(pl.String),
        "gene_id",
        "gene",
        "source",
        "label",
        "distance",
        "score",
        *variants,
    )
    result = Training(done.model, metrics, predictions, tally.table, done.trials, done.importance)
    if out is not None and journal:
        with new_folder(out, force=force, ours=recorded_files(Path(out, MANIFEST)), inputs=tally.ledger.files) as work:
            write_folder(work, done.model.manifest, done.model.trees)
            for name in ("metrics", "predictions", "counts", "trials", "importance"):
                write_table(getattr(result, name), work / f"{name}.tsv")
            page = validation_page(done, metrics, tally.table, tally.ledger.summary())
            (work / "validation.html").write_text(page, encoding="utf-8")
        journal.unlink(missing_ok=True)
    return result


@takes(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> pl.DataFrame:
    """Metrics of some scores against labels, beside those of the nearest gene, with 95% intervals.

    `scores` is what `l2g.score` returned or wrote. Labels at loci that were not scored are left out and
    counted; a labelled gene that is no candidate at its locus is a miss.
    """
    scores, out, force = options.scores, options.out, options.force
    least, tally, genes = _least(options.confidence), labelling.Tally(Ledger()), embedded_genes("GRCh38")
    if out is not None:
        check_file(out, force=force)
    table, loci = (scores.scores, scores.loci) if hasattr(scores, "explanations") else result_files(scores)
    rows = read_scores(table, tally.ledger)
    rows = rows.with_columns(genes.table["gene_id"].gather(genes.find(rows["gene_id"])).fill_null(rows["gene_id"]))
    positives = pl.concat(read_labels(table) for table in _open(options.labels, tally.ledger))
    positives = labelling.select_labels(positives, genes, least, tally)
    rows = labelling.label_rows(rows, positives, tally, None if loci is None else read_loci(loci, tally.ledger))
    _tell(tally)
    metrics = summarise(rows, _methods([name for name in PARTIAL_SCORES if name in rows.columns]))
    if out is not None:
        save_table(metrics, out, force=force, inputs=tally.ledger.files)
    return metrics


def _examples(
    tables: Sequence[Table], least: int, tally: labelling.Tally, options: TrainOptions, reach: Reach
) -> tuple[pl.DataFrame, Genes, list[str]]:
    """The labelled rows of all the tables with their features, the genes, and the names of the gene scores."""
    genes, parts, ledger = embedded_genes("GRCh38"), [], tally.ledger
    if listed := [read_labels(table) for table in tables if table.layout is not MATRIX]:
        positives = pl.concat(listed)
        if not as_list(options.loci):
            positives, options = _own_leads(positives, options)
        run = prepare(options.loci, options, reach=reach)
        ledger.files += run.ledger.files
        ledger.dropped |= run.ledger.dropped
        genes, scores = run.setting.genes, run.setting.gene_scores
        positives = labelling.in_build(labelling.select_labels(positives, genes, least, tally), genes.build)
        names = [feature.name for feature in COLUMNS] + ([] if scores is None else scores.columns[1:])
        near = pl.col("locus").is_in(positives["locus"].implode()) | pl.col("lead_pos").is_in(
            positives["pos"].implode()
        )
        shards = run.using(features=list(dict.fromkeys(names))).each_shard(shard_features)
        matrix = pl.concat(shard.filter(near) for shard in shards)
        positives = positives.with_columns(GRCh37=None, GRCh38=None)
        parts.append(labelling.label_rows(matrix, positives, tally, run.sets.loci))
    else:
        if unused := [name for name in _NEEDS_LOCI if as_list(getattr(options, name))]:
            raise InputError(
                f"{tables[0].name} has its features already, so --{unused[0]} would go unread. Leave it out."
            )
        sources = as_list(options.gene_scores)
        scores = read_gene_scores(sources, genes, ledger, score_name) if sources else None
    for table in (table for table in tables if table.layout is MATRIX):
        rows = convert_matrix(read_matrix(table), genes, table.name, ledger)
        if scores is not None:
            rows = rows.with_columns(genes.find(rows["gene_id"])).join(
                scores, on="gene_row", how="left", maintain_order="left"
            )
        tally.step("positives read", rows.filter("label"))
        tally.step("positives among the candidates", rows.filter("label", ~pl.col("missed")))
        parts.append(rows)
    return labelling.pool(parts), genes, [] if scores is None else scores.columns[1:]


def _own_leads(labels: pl.DataFrame, options: TrainOptions) -> tuple[pl.DataFrame, TrainOptions]:
    """The labels, and options that take their variants as the loci."""
    build = options.build and parse_build(options.build)
    if labels["curated"].any():
        build = build or ("GRCh38" if labels["GRCh38"].count() else "GRCh37")
        labels = labelling.in_build(labels, build)
    # Without studies the loci are of any trait, and give each other no context.
    context = options.context and labels["study"].count() > 0
    unnamed = pl.format("{}:{}", "chrom", "pos")
    labels = labels.with_columns(pl.col("study").fill_null(unnamed), locus=pl.lit(None, pl.String))
    trait = pl.col("trait").drop_nulls().first().over("study")
    leads = labels.select("study", "chrom", "pos", "ref", "alt", trait).drop_nulls(["chrom", "pos"])
    if not leads.height:
        raise InputError(f"{labels['file'][0]}: no label has a position. Give the loci that it names with --loci.")
    leads = leads.unique(["study", "chrom", "pos"], keep="first", maintain_order=True)
    return labels, replace(options, loci=leads, build=build, context=context)


def _open(labels: Any, ledger: Ledger) -> list[Table]:
    if not as_list(labels):
        raise InputError("Give at least one file of labels.")
    for source, build in map(split_build, as_list(labels)):
        if build:
            raise InputError(
                f"{source}@{build}: labels take the build of the loci. Leave @{build} out, and use --build."
            )
    return [open_labels(source, ledger) for source in as_list(labels)]


def _choice(option: str, value: str, choices: Mapping[str, Any]) -> Any:
    if value not in choices:
        raise InputError(f"{option} {value!r} is not known. Use {' or '.join(choices)}.")
    return choices[value]


def _least(confidence: str) -> int:
    return _choice("--confidence", confidence.lower(), {word: rank for rank, word in enumerate(CONFIDENCES)})


def _methods(variants: Sequence[str]) -> dict[str, str]:
    def title(column: str) -> str:
        return f"{column.removeprefix('score_')} only" if column in PARTIAL_SCORES else column.replace("_", " ")

    return {"model": "score", **{title(column): column for column in variants}}


def _tell(tally: labelling.Tally) -> None:
    for (step,), counts in tally.table.group_by("step", maintain_order=True):
        by_source = ", ".join(f"{source} {count:,}" for _, source, count in counts.head(8).rows())
        log.info(f"{step.capitalize()}: {counts['count'].sum():,}" + (f" ({by_source})" if counts.height > 1 else ""))
    tally.ledger.tell_dropped()
