"""The steps that `score` and `features` share: read everything, check it, and cut it into shards."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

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
from l2g.io.tasks import cores, run_tasks
from l2g.loci.loading import Input, load_input
from l2g.matrix.candidates import candidates
from l2g.matrix.catalog import score_name
from l2g.matrix.context import Context, trait_context
from l2g.matrix.qtl import Regional
from l2g.options import PathLike, TableInput
from l2g.options.matrix_options import MatrixOptions
from l2g.pipeline.shards import Setting, Shard, make_shards, shard_bounds
from l2g.readers.annotation.chains import chain_from, read_chains
from l2g.tables.set_tables import Sets

Done = TypeVar("Done")


@dataclass(frozen=True)
class Prepared:
    sets: Sets
    pairs: pl.DataFrame
    setting: Setting
    regional: Regional
    context: Context | None
    reference: Reference | None
    ledger: Ledger
    threads: int
    scheduler: str | None

    def using(self, **changes: Any) -> "Prepared":
        return replace(self, setting=replace(self.setting, **changes))

    def each_shard(self, function: Callable[[Setting, Shard], Done]) -> Iterator[Done]:
        count = len(shard_bounds(self.sets))
        shards = make_shards(self.sets, self.pairs, self.regional)
        threads = min(self.threads, count)
        done = run_tasks(function, shards, shared=self.setting, scheduler=self.scheduler, threads=threads)
        return progress(done, "Shards", count)


def prepare(inputs: TableInput, options: MatrixOptions, scratch: Path | None = None) -> Prepared:
    ledger, threads, columns = Ledger(), options.threads or cores(), options.column_names
    chains = read_chains(options.chain, ledger)
    folder = Reference.locate(options.reference, ledger)
    known = Reference(folder, chains, ledger, threads, scratch) if folder else None
    chains = known.chains if known else chains
    loaded = load_input(
        inputs,
        options,
        ledger=ledger,
        chains=chains,
        keep_factors=any(as_list(files) for files in (options.eqtl, options.pqtl, options.sqtl)),
        lookup=known.find_rsids if known else None,
        borrow=known.lend_sets if known and options.borrow else None,
    )
    sets, build = loaded.sets, loaded.build
    own = _genes(options.genes, known, build, chains, ledger)
    files = read_files(options.evidence_files, own, build, columns, ledger)
    sources = [*files.sources, *(known.sources(sets, own) if known else ())]
    abroad = next((source.name for source in sources if source.build != build), None)
    setting = Setting(own, sources, chain_from(build, chains, abroad) if abroad else None, features=())
    if as_list(options.gene_scores):
        from l2g.readers.annotation.gene_scores import read_gene_scores

        setting = replace(setting, gene_scores=read_gene_scores(as_list(options.gene_scores), own, ledger, score_name))
    regional = _regional(files, loaded, own, chains)
    for ours, theirs in columns.items():
        if (ours, normalise(theirs)) not in ledger.columns:
            raise InputError(
                f"--column {ours}={theirs} fits no input: none has a column {theirs!r}. Check its spelling."
            )
    pairs = candidates(sets, own)
    found = trait_context(sets, own, pairs) if options.context else None
    pairs = pairs.hstack(found.features) if found else pairs
    return Prepared(sets, pairs, setting, regional, found, known, ledger, threads, options.scheduler)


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
    pairs = pl.concat(
        regional_pairs(table, kind=kind, table_build=stated, **shared) for table, kind, stated in files.regional
    )
    with_factors = None
    if loaded.factors is not None:
        fine_mapped = loaded.factors.select("study", "locus", found=True).unique()
        loci = loaded.sets.loci.join(fine_mapped, on=["study", "locus"], how="left", maintain_order="left")
        with_factors = loci["found"].fill_null(False)
    return Regional(pairs, tuple((kind, table.stem) for table, kind, _ in files.regional), with_factors)
