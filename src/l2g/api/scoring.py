"""`l2g.score` and `l2g.features`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl

from l2g.api.result import Result, check_output
from l2g.errors import InputError
from l2g.io.long_table import LongTable
from l2g.io.output import check_file, save_table
from l2g.matrix.candidates import PAPER_REACH, WIDE_REACH
from l2g.matrix.catalog import COLUMNS, describe
from l2g.model.scorer import Model
from l2g.options import PathLike, takes
from l2g.options.runs import FeatureOptions, ScoreOptions
from l2g.pipeline.prepare import Prepared, prepare
from l2g.pipeline.provenance import describe_run, files_read
from l2g.pipeline.shards import score_shard, shard_features, shard_platform_features
from l2g.results.run_tables import run_tables
from l2g.tables import QTL_KINDS


@takes(ScoreOptions)
def score(options: ScoreOptions) -> Result:
    """Rank the candidate genes at each locus, and with `out` write the folder that `l2g score` writes.

    `inputs` is one or several paths or data frames of credible sets, lead variants or summary statistics.
    The other options are those of the command.
    """
    out, format, platform_table = options.out, options.format, options.platform_table
    if out is not None:
        check_output(out, format=format, platform_table=platform_table, force=options.force)
    scorer = Model.load(None if options.model is None else Path(options.model))
    run = prepare(options.inputs, options, _scratch(out), reach=scorer.reach)
    run = run.using(model=scorer, features=scorer.features)
    unscored = _check_fit(run, scorer)
    with ThreadPoolExecutor(1) as aside:  # checksums take a while
        about = aside.submit(describe_run, run, options)
        made = run_tables(
            run.each_shard(score_shard),
            run.sets,
            run.setting.genes,
            study_evidence=run.study_level.evidence,
            ld_checked=options.ld is not None,
            drug_targets=run.reference.drug_targets() if run.reference else None,
            scratch=_scratch(out),
            threads=run.threads,
        )
    run.ledger.tell_dropped()
    record = about.result()
    record["unscored"] = unscored
    record["reached"] = {
        kind: {name: made.reached[kind, name] for name in names} for kind, names in record["evidence"].items()
    }
    result = Result(run, made, record)
    if out is not None:
        result.write(out, format=format, report=options.report, platform_table=platform_table, force=options.force)
    return result


@takes(FeatureOptions)
def features(options: FeatureOptions) -> pl.DataFrame:
    """The feature matrix: one row a locus and candidate gene. It takes the inputs and options of `score`.

    `feature_set` is "paper" (the 51 of Mountjoy et al. 2021), "all", or "platform" (the 31 of the Open Targets
    Platform, under its names). A feature is null where its evidence was not supplied.
    """
    return feature_tables(options).collect()


def feature_tables(options: FeatureOptions) -> LongTable:
    """As `features`, without holding the whole matrix in memory."""
    feature_set, out, force = options.feature_set, options.out, options.force
    if feature_set not in ("paper", "all", "platform"):
        raise InputError(f"--set {feature_set!r} is not known. Use paper, all or platform.")
    if out is not None:
        check_file(out, force=force, inputs=vars(replace(options, out=None)).values())
    if feature_set != "all":  # the published sets have no feature of the trait or the study
        options = replace(options, context=False, knowledge=False, context_from=None, gene_sets=None)
    run = prepare(options.inputs, options, _scratch(out), reach=WIDE_REACH if feature_set == "all" else PAPER_REACH)
    if feature_set == "platform":
        network = run.reference.interactions(run.setting.genes) if run.reference else None
        shards = run.using(interactions=network).each_shard(shard_platform_features)
    else:
        names = [feature.name for feature in COLUMNS if feature.paper or feature_set == "all"]
        if feature_set == "all" and run.setting.gene_scores is not None:
            names += [name for name in run.setting.gene_scores.columns[1:] if name not in names]
        shards = run.using(features=names).each_shard(shard_features)
    matrix = LongTable(_scratch(out))
    matrix.extend(shards)
    run.ledger.tell_dropped()
    if out is not None:
        save_table(matrix, out, force=force, inputs=files_read(run))
    return matrix


def _check_fit(run: Prepared, scorer: Model) -> list[str]:
    """The kinds of evidence that the model does not read, which must not seem to have counted."""
    given = [] if run.setting.gene_scores is None else run.setting.gene_scores.columns[1:]
    if given and not set(given) & set(scorer.features):
        raise InputError(
            "The model reads none of the columns of --gene-scores. Train one that does with "
            "`l2g train --gene-scores`, and name it with --model."
        )
    if absent := [name for name in scorer.gene_scores if name not in given]:
        raise InputError(f"The model reads {', '.join(absent)}. Give those columns with --gene-scores, as in training.")
    read = {describe(name).needs for name in scorer.features}
    read = (read | {"link"}) if scorer.reads_links else (read - {"link"})
    if "vep_altering" in scorer.features:
        read.add("polyphen")
    supplied = run.regional.kinds.union(*(source.kinds for source in run.setting.sources))
    if run.used["knowledge"]:
        supplied.add("trait")
    if unread := [kind for kind in (*QTL_KINDS, "link", "polyphen", "trait") if kind in supplied - read]:
        run.ledger.note(f"The model gives no weight to {', '.join(unread)}: that is shown as evidence, but not scored.")
    return unread


def _scratch(out: PathLike | None) -> Path | None:
    """Where large intermediate tables wait: beside the output, which a cluster's workers can see too."""
    return None if out is None else next(folder for folder in Path(out).resolve().parents if folder.is_dir())
