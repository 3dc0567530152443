"""An Open Targets release as downloaded, turned into our own tables."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.evidence.reference import convert
from l2g.evidence.reference.targets import read_targets
from l2g.evidence.source import SCHEMAS, Source
from l2g.evidence.store import sorted_store
from l2g.genome.genes import Genes, embedded_genes
from l2g.io.intake import parquet_files
from l2g.io.ledger import Ledger, progress
from l2g.io.spill import Spill
from l2g.io.tasks import run_tasks
from l2g.readers.evidence.release_annotations import read_annotation
from l2g.readers.evidence.release_datasets import Piece, pieces
from l2g.readers.evidence.release_sets import MEMBERS_DATA_SET, SetPiece, set_pieces
from l2g.tables import conform
from l2g.tables.grouping import Ints

DATA_SETS = {
    # Ours: the names that releases have given it.
    **{name: (name,) for name in ("target", "transcript", "study", "credible_set", "variant", "interaction")},
    "members": (MEMBERS_DATA_SET,),
    "links": ("enhancer_to_gene", "intervals", "interval"),
    **{name: (name,) for name in ("biosample", "mouse_phenotype", "target_tractability", "clinical_target")},
}
READ_TOGETHER = (
    ("target", "transcript"),
    ("study", "credible_set", "members"),
    ("variant",),
    ("links",),
    ("interaction",),
)
"""The data sets in which a missing column stops a run, grouped by their need of each other."""
EVIDENCE_TABLES = ("qtl_members", "qtl_signals", "variants", "consequences", "links")
_Converter = Callable[[convert.Job, Any], convert.Tables]
_CONVERTERS: Mapping[str, tuple[str, _Converter]] = {
    # A table: its data set, and what makes it. A converter may also make the tables that go with it.
    "qtl_members": ("credible_set", convert.qtls),
    "consequences": ("variant", convert.consequences),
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
        return cls(folder, found) if found else None

    def __post_init__(self) -> None:
        if "credible_set" in self.data_sets and "study" not in self.data_sets:
            raise InputError(
                f"{self.folder} has credible_set but no study, which names each QTL's gene. Download it too."
            )

    @property
    def files(self) -> list[Path]:
        return [file for folder in self.data_sets.values() for file in parquet_files(folder)]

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
        job = convert.Job(self.data_sets, genes, keys, ledger)
        job.prepare(wanted)
        spills: defaultdict[str, Spill] = defaultdict(lambda: Spill(work))
        with ExitStack() as opened:
            tasks = [
                (converter, piece)
                for table, (_, converter) in wanted.items()
                for piece in opened.enter_context(self._pieces(table, work, ledger))
            ]
            converted = run_tasks(_convert, tasks, shared=job, threads=threads)
            for done, made in progress(converted, str(self.folder), len(tasks)):
                ledger.absorb(done.ledger)
                job.kinds |= done.kinds
                for table, rows in made:
                    spills[table].add(rows)
        stores = {
            table: sorted_store(rows, SCHEMAS[table], work / f"{table}.parquet", on_disk=keys is None)
            for table, rows in spills.items()
        }
        return Source("Open Targets", "GRCh38", frozenset(job.kinds), stores)

    def rehearse(self) -> None:
        """Read all of it and keep nothing, so as to refuse what cannot be read."""
        with tempfile.TemporaryDirectory(prefix="l2g-") as work:
            self.source(SCHEMAS, self.genes, Path(work), Ledger(), keys=np.empty(0, np.int64))

    def annotation(self, name: str, ledger: Ledger) -> pl.DataFrame | None:
        return read_annotation(name, self.data_sets, ledger)

    def _pieces(self, table: str, work: Path, ledger: Ledger) -> AbstractContextManager[Sequence[Piece | SetPiece]]:
        name = _CONVERTERS[table][0]
        if name != "credible_set":
            return nullcontext(pieces(self.data_sets[name]))
        return set_pieces(
            self.data_sets[name], self.data_sets.get("members"), ledger, gwas=table == "gwas_sets", scratch=work
        )

    def lacking(self) -> list[str]:
        return [DATA_SETS[name][0] for name in ("credible_set", "variant", "links") if name not in self.data_sets]


def _convert(job: convert.Job, task: tuple[_Converter, Any]) -> tuple[convert.Job, list[tuple[str, pl.DataFrame]]]:
    own, (converter, piece) = job.fork(), task
    return own, [(table, conform(frame, SCHEMAS[table])) for table, frame in converter(own, piece)]
