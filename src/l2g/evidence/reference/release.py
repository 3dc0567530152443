"""An Open Targets release as downloaded, turned into our own tables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.evidence.reference import convert
from l2g.evidence.reference.targets import read_targets
from l2g.evidence.source import SCHEMAS, Source
from l2g.evidence.store import at_keys, sorted_store
from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.intervals import Ints
from l2g.io.ledger import Ledger, progress
from l2g.io.spill import Spill
from l2g.io.tasks import run_tasks
from l2g.readers.evidence.release_datasets import Piece, pieces
from l2g.tables import conform

DATA_SETS = {
    # Ours: the names that releases have given it.
    "target": ("target",),
    "transcript": ("transcript",),
    "study": ("study",),
    "credible_set": ("credible_set",),
    "variant": ("variant",),
    "links": ("enhancer_to_gene", "intervals", "interval"),
    "interaction": ("interaction",),
}
EVIDENCE_TABLES = ("qtl_members", "qtl_signals", "variants", "consequences", "links")
_Converter = Callable[[convert.Job, Piece], convert.Tables]
_CONVERTERS: Mapping[str, tuple[str, _Converter]] = {
    # A table: its data set, and what makes it. A converter may also make the tables that go with it.
    "consequences": ("variant", convert.consequences),
    "qtl_members": ("credible_set", convert.qtls),
    "links": ("links", convert.links),
    "gwas_sets": ("credible_set", convert.gwas_sets),
    "rsids": ("variant", convert.rsids),
    "interactions": ("interaction", convert.interactions),
}


@dataclass(frozen=True)
class Release:
    folder: Path
    data_sets: Mapping[str, Path] = field(hash=False)

    @classmethod
    def find(cls, folder: Path) -> "Release | None":
        root = folder / "output" if (folder / "output").is_dir() else folder
        found = {
            ours: root / name for ours, names in DATA_SETS.items() for name in names[::-1] if (root / name).is_dir()
        }
        if "credible_set" in found and "study" not in found:
            raise InputError(f"{root} has credible_set but no study, which names each QTL's gene. Download it too.")
        return cls(folder, found) if found else None

    @cached_property
    def genes(self) -> Genes:
        if "target" not in self.data_sets:
            return embedded_genes("GRCh38")
        return read_targets(self.data_sets["target"], self.data_sets.get("transcript"))

    def source(
        self,
        tables: Collection[str],
        genes: Genes,
        work: Path,
        ledger: Ledger,
        *,
        keys: Ints | None = None,
        threads: int = 1,
    ) -> Source:
        """Some tables, with `gene_row` as in `genes`: whole and in `work`, or only their rows at some sorted `keys`."""
        wanted = {table: job for table, job in _CONVERTERS.items() if table in tables and job[0] in self.data_sets}
        job = convert.Job(self.data_sets, genes, keys)
        job.prepare(wanted)
        tasks = [(converter, piece) for name, converter in wanted.values() for piece in pieces(self.data_sets[name])]
        spills: defaultdict[str, Spill] = defaultdict(lambda: Spill(work))
        kinds: set[str] = set()
        for done, made in progress(
            run_tasks(_convert, tasks, shared=job, threads=threads), str(self.folder), len(tasks)
        ):
            ledger.absorb(done.ledger)
            kinds |= done.kinds
            for table, rows in made:
                spills[table].add(rows)
        stores = {
            table: sorted_store(rows, SCHEMAS[table], work / f"{table}.parquet", on_disk=keys is None)
            for table, rows in spills.items()
        }
        return Source("Open Targets", "GRCh38", frozenset(kinds), stores)

    def lacking(self) -> list[str]:
        return [DATA_SETS[name][0] for name in ("credible_set", "variant", "links") if name not in self.data_sets]


def _convert(job: convert.Job, task: tuple[_Converter, Piece]) -> tuple[convert.Job, list[tuple[str, pl.DataFrame]]]:
    own, (converter, piece) = job.fork(), task
    rows = [(table, conform(frame, SCHEMAS[table])) for table, frame in converter(own, piece)]
    if job.keys is not None:
        rows = [(table, frame if table == "qtl_signals" else at_keys(frame, job.keys)) for table, frame in rows]
    return own, rows
