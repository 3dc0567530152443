"""The steps that `score` and `features` share: read everything, check it, and cut it into shards."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.evidence.files import Files, read_files
from l2g.evidence.reference.access import Reference
from l2g.genome.builds import split_build
from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.liftover import Chain
from l2g.io.intake import as_list
from l2g.io.layouts import normalise
from l2g.io.ledger import Ledger, progress
from l2g.io.spill import Spill
from l2g.io.tasks import cores, load_scipy, run_tasks
from l2g.knowledge.gene_knowledge import trait_knowledge
from l2g.knowledge.network import embedded_network
from l2g.knowledge.traits import Trait, known_trait, load_names
from l2g.loci.loading import Input, load_input
from l2g.matrix.candidates import WIDE_REACH, Reach
from l2g.matrix.catalog import score_name
from l2g.matrix.context import MIN_LOCI
from l2g.matrix.qtl import Regional
from l2g.matrix.study_level import StudyLevel
from l2g.matrix.trait_features import Knowledge
from l2g.options import PathLike, TableInput
from l2g.options.matrix_options import MatrixOptions
from l2g.pipeline.lent_context import lent_context, load_context
from l2g.pipeline.shards import Setting, Shard, make_shards, shard_bounds, store_pairs
from l2g.pipeline.study_traits import StudyTrait, study_traits, tell_traits
from l2g.readers.annotation.chains import chain_from, read_chains
from l2g.readers.annotation.gene_sets import read_gene_sets
from l2g.tables import add_flag
from l2g.tables.set_tables import Sets

Done = TypeVar("Done")


@dataclass(frozen=True)
class Prepared:
    sets: Sets
    pairs: Spill
    setting: Setting
    regional: Regional
    study_level: StudyLevel
    traits: list[dict[str, Any]]
    """What each study's trait was taken to be, for run.json."""
    used: dict[str, bool]
    """Whether any locus has context, and knowledge."""
    reference: Reference | None
    ledger: Ledger
    threads: int
    scheduler: str | None
    points: pl.DataFrame | None

    def using(self, **changes: Any) -> "Prepared":
        return replace(self, setting=replace(self.setting, **changes))

    def each_shard(self, function: Callable[[Setting, Shard], Done]) -> Iterator[Done]:
        count = len(shard_bounds(self.sets))
        shards = make_shards(self.sets, self.pairs, self.regional)
        threads = min(self.threads, count)
        done = run_tasks(function, shards, shared=self.setting, scheduler=self.scheduler, threads=threads)
        return progress(done, "Shards", count)


def prepare(
    inputs: TableInput, options: MatrixOptions, scratch: Path | None = None, *, reach: Reach = WIDE_REACH
) -> Prepared:
    stated = known_trait(options.trait) if options.trait is not None else None
    ledger, threads = Ledger(), options.threads or cores()
    chains = read_chains(options.chain, ledger)
    folder = Reference.locate(options.reference, ledger)
    known = Reference(folder, chains, ledger, threads, scratch) if folder else None
    chains = known.chains if known else chains
    with ThreadPoolExecutor(1) as aside:  # for what needs no file of the user's, while those are read
        aside.submit(_load_early, stated, options, known is not None)
        loaded = load_input(
            inputs,
            options,
            ledger=ledger,
            chains=chains,
            scratch=scratch,
            keep_factors=_has_qtls(options),
            lookup=known.find_rsids if known else None,
            borrow=known.lend_sets if known and options.borrow else None,
        )
        sets, genes = loaded.sets, _genes(options.genes, known, loaded.build, chains, ledger)
        studies = study_traits(sets.loci, stated, known) if options.knowledge else []
        tell_traits(studies, ledger)
        knowledge = _knowledge(studies, options, known, genes, ledger)
        load = partial(load_context, options, loaded.build, chains, known.find_rsids if known else None, ledger)
        lent = lent_context(as_list(options.context_from), sets.studies.to_list(), genes, load, ledger)
        level = StudyLevel(sets, genes, reach, options.context, lent, knowledge, scratch, threads)
        pairs = aside.submit(store_pairs, sets, level.pairs(), scratch)
        setting, regional = _evidence(loaded, options, known, Setting(genes, (), None, reach), chains, ledger)
        _check_columns(options, ledger)
    stored, has_context = pairs.result(), level.has_context()
    sets = replace(sets, loci=_flagged(sets.loci, has_context, studies))
    _tell_context(sets.loci, has_context, options, ledger)
    about = [each.about for each in studies if each.text]
    used = {"context": bool(has_context.any()), "knowledge": bool(knowledge.traits)}
    return Prepared(
        sets, stored, setting, regional, level, about, used, known, ledger, threads, options.scheduler, loaded.points
    )


def _load_early(trait: Trait | None, options: MatrixOptions, has_reference: bool) -> None:
    """Libraries and embedded tables are kept once they are loaded. Later they would keep every thread waiting."""
    embedded_network()
    if trait:
        trait_knowledge(trait)
    elif options.knowledge:
        load_names()
    if has_reference or _has_qtls(options):
        load_scipy("sparse")


def _has_qtls(options: MatrixOptions) -> bool:
    return any(as_list(files) for files in (options.eqtl, options.pqtl, options.sqtl))


def _evidence(
    loaded: Input,
    options: MatrixOptions,
    known: Reference | None,
    setting: Setting,
    chains: Sequence[Chain],
    ledger: Ledger,
) -> tuple[Setting, Regional]:
    """The setting with the evidence of the files and the reference, and what regional QTL files say."""
    sets, genes, build = loaded.sets, setting.genes, loaded.build
    sites = sets.scan().select("site").collect().to_series() if _has_qtls(options) else None
    files = read_files(options.evidence_files, genes, build, options.column_names, ledger, sites=sites)
    sources = [*files.sources, *(known.sources(sets, genes) if known else ())]
    abroad = next((source.name for source in sources if source.build != build), None)
    setting = replace(setting, sources=sources, chain=chain_from(build, chains, abroad) if abroad else None)
    if tables := as_list(options.gene_scores):
        from l2g.readers.annotation.gene_scores import read_gene_scores

        setting = replace(setting, gene_scores=read_gene_scores(tables, genes, ledger, score_name))
    return setting, _regional(files, loaded, genes, chains)


def _check_columns(options: MatrixOptions, ledger: Ledger) -> None:
    for ours, theirs in options.column_names.items():
        if (ours, normalise(theirs)) not in ledger.columns:
            raise InputError(
                f"--column {ours}={theirs} fits no input: none has a column {theirs!r}. Check its spelling."
            )


def _knowledge(
    studies: Sequence[StudyTrait], options: MatrixOptions, known: Reference | None, genes: Genes, ledger: Ledger
) -> Knowledge:
    traits = {number: each.trait for number, each in enumerate(studies) if each.trait}
    given = as_list(options.gene_sets)
    if given and not traits:
        raise InputError("--gene-sets are matched to the trait by their names, and no trait is known. Add --trait.")
    mouse = known.gene_sets() if known and traits else None
    sources = given if mouse is None else [*given, mouse]
    knowledge = Knowledge(genes, traits, read_gene_sets(sources, genes, ledger) if sources else None)
    if given and not knowledge.matches_gene_sets():
        ledger.note(
            "No set of --gene-sets has a name like the trait's, so they add nothing. Name them for their traits."
        )
    return knowledge


def _flagged(loci: pl.DataFrame, has_context: np.ndarray, studies: Sequence[StudyTrait]) -> pl.DataFrame:
    texts = {each.study: each.text for each in studies if each.text}
    unknown = [each.study for each in studies if each.text and not each.trait]
    return (
        loci.with_columns(trait=pl.col("study").replace_strict(texts, default=pl.col("trait"), return_dtype=pl.String))
        .with_columns(add_flag(pl.lit(pl.Series(~has_context)) & pl.col("chrom").is_not_null(), "no_context"))
        .with_columns(add_flag(pl.col("study").is_in(pl.Series(unknown, dtype=pl.String).implode()), "unknown_trait"))
    )


def _tell_context(loci: pl.DataFrame, has_context: np.ndarray, options: MatrixOptions, ledger: Ledger) -> None:
    without = loci.filter(~has_context).drop_nulls("chrom")["study"]
    if without.is_empty():
        return
    names = without.unique(maintain_order=True)
    which = names[0] if len(names) == 1 else f"{len(names):,} studies, such as {names[0]}"
    too_few = f"fewer than {MIN_LOCI} loci lie on other chromosomes. A larger study can lend it, with --context-from"
    reason = too_few if options.context else "it was turned off"
    ledger.note(f"No trait context for {len(without):,} of the loci ({which}): {reason}.")


def _genes(gtf: PathLike | None, known: Reference | None, build: str, chains: Sequence[Chain], ledger: Ledger) -> Genes:
    if not gtf:
        return (known and known.genes(build)) or embedded_genes(build)
    from l2g.readers.annotation.gtf import read_gtf

    file, stated = split_build(gtf)
    genes = read_gtf(file, stated or build, ledger)
    return genes if genes.build == build else chain_from(build, chains, str(file)).reverse().lift_genes(genes)


def _regional(files: Files, loaded: Input, genes: Genes, chains: Sequence[Chain]) -> Regional:
    if not files.regional:
        return Regional.none()
    from l2g.colocalisation.regional import regional_pairs

    shared: dict[str, Any] = {
        "sets": loaded.sets,
        "factors": loaded.factors,
        "build": loaded.build,
        "genes": genes,
        "chains": chains,
    }
    named = list(zip(files.regional, files.regional_names, strict=True))
    pairs = pl.concat(
        regional_pairs(table, kind=kind, table_build=stated, **shared).with_columns(source=pl.lit(name))
        for (table, kind, stated), name in named
    )
    with_factors = None
    if loaded.factors is not None:
        fine_mapped = loaded.factors.select("study", "locus", found=True).unique()
        loci = loaded.sets.loci.join(fine_mapped, on=["study", "locus"], how="left", maintain_order="left")
        with_factors = loci["found"].fill_null(False)
    return Regional(pairs, tuple((kind, name) for (_, kind, _), name in named), with_factors)
