"""A built reference on disk.

reference.json        the format version, what the folder holds, each file's checksums, and its own
genes.parquet         the genes that every `gene_row` counts in; exons.parquet if they came from a GTF
chain.parquet         aligned blocks between the builds, if a chain was given
source-N/TABLE.parquet  the tables of `evidence.source.SCHEMAS`, sorted by their first column
NAME.parquet          those of `evidence_tables.ANNOTATIONS` that a release gave

Format 1 has no checksums but those of its sources' pages, no signed effects and no annotations.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.evidence.checksums import Checksums
from l2g.evidence.source import SCHEMAS, Source
from l2g.evidence.store import ParquetStore, write_store
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.tables import conform
from l2g.tables.evidence_tables import ANNOTATIONS
from l2g.tables.gene_tables import GENES
from l2g.version import __version__

FORMAT = 2
MANIFEST = "reference.json"
_READ_WHOLE = ("genes.parquet", "exons.parquet", "chain.parquet")
_SMALL = 4 << 20
"""Bytes. A file up to this size is checked whole on opening, and a larger one as its parts are read."""


@dataclass(frozen=True)
class Built:
    genes: Genes
    own_genes: bool
    """Whether its genes replace the embedded ones, or only say what `gene_row` stands for."""
    chains: list[Chain]
    sources: list[Source]
    about: dict[str, Any]
    annotations: Mapping[str, Checksums]

    def annotation(self, name: str) -> pl.DataFrame | None:
        if name not in self.annotations:
            return None
        self.annotations[name].verify_whole()
        return pl.read_parquet(self.annotations[name].path, glob=False)


def home() -> Path:
    """Where `l2g reference fetch` puts its files, and notes the reference to use by default."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("L2G_HOME") or cache / "l2g")


def default_pointer() -> Path:
    return home() / "default-reference.txt"


def source_folder(work: Path, number: int) -> Path:
    (work / f"source-{number}").mkdir(exist_ok=True)
    return work / f"source-{number}"


def write_reference(
    work: Path,
    genes: Genes,
    sources: Sequence[Source],
    chain: Chain | None,
    *,
    annotations: Mapping[str, pl.DataFrame],
    own_genes: bool,
    about: dict[str, Any],
) -> None:
    """Tables that are not yet in their source's folder are written there."""
    genes.table.with_columns(pl.col("chrom").cast(pl.String)).write_parquet(work / "genes.parquet")
    if genes.own_exons is not None:
        genes.own_exons.write_parquet(work / "exons.parquet")
    if chain:
        chain.blocks.write_parquet(work / "chain.parquet")
    for name, rows in annotations.items():
        rows.write_parquet(work / f"{name}.parquet")
    for number, source in enumerate(sources):
        for table, store in source.stores.items():
            if not (path := source_folder(work, number) / f"{table}.parquet").exists():
                write_store(store.batches(), SCHEMAS[table], path)
    files = {file.relative_to(work).as_posix(): file for file in sorted(work.rglob("*.parquet"))}
    manifest = {
        "format": FORMAT,
        "about": {"written_by": __version__, "written_at": datetime.now(UTC).isoformat(timespec="seconds"), **about},
        "genes": {"name": genes.name, "build": genes.build, "own": own_genes},
        "chain": [chain.source, chain.target] if chain else None,
        "sources": [
            {
                "name": source.name,
                "build": source.build,
                "kinds": sorted(source.kinds),
                "tables": sorted(source.stores),
                "names_tissues": source.names_tissues,
            }
            for source in sources
        ],
        "bytes": {name: file.stat().st_size for name, file in files.items()},
        "checksums": {name: Checksums.of(file).digits for name, file in files.items()},
    }
    sealed = manifest | {"sha256": _digest(json.loads(json.dumps(manifest)))}
    (work / MANIFEST).write_text(json.dumps(sealed, indent=2) + "\n", encoding="utf-8")


def _digest(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def earlier_record(folder: Path) -> tuple[list[str], list[str]]:
    """The files that an earlier build wrote in a folder, and the names of what it was made from. Without one, none."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return [MANIFEST, *manifest["bytes"]], list(manifest["about"]["made_from"])
    except (OSError, ValueError, KeyError, TypeError):
        return [], []


def read_reference(folder: Path) -> Built:
    try:
        return _read(folder.resolve())
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The reference {folder} is damaged ({error!r}). Build it again.") from error


def _manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"The reference {folder} has format {manifest['format']!r}, and this l2g reads formats up to {FORMAT}. "
            "Upgrade l2g, or build the reference again."
        )
    stated = manifest.pop("sha256", None)
    if (stated or manifest["format"] > 1) and stated != _digest(manifest):
        raise InputError(f"{folder / MANIFEST} is damaged or was edited (its checksum differs). Build it again.")
    return manifest


def _read(folder: Path) -> Built:
    manifest = _manifest(folder)
    checksums = {name: Checksums(folder / name, digits) for name, digits in manifest.get("checksums", {}).items()}
    for name, size in manifest["bytes"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder / name} is missing or is not the {size:,} bytes written. Build it again.")
        if checksums and (size <= _SMALL or name in _READ_WHOLE):
            checksums[name].verify_whole()

    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(folder / f"{name}.parquet", glob=False)

    def store(number: int, table: str) -> ParquetStore:
        name = f"source-{number}/{table}.parquet"
        return ParquetStore(folder / name, SCHEMAS[table], checksums.get(name))

    exons = table("exons") if "exons.parquet" in manifest["bytes"] else None
    genes = Genes(manifest["genes"]["name"], manifest["genes"]["build"], conform(table("genes"), GENES), exons)
    sources = [
        Source(
            entry["name"],
            entry["build"],
            frozenset(entry["kinds"]),
            {name: store(i, name) for name in entry["tables"]},
            names_tissues=entry.get("names_tissues", True),
        )
        for i, entry in enumerate(manifest["sources"])
    ]
    chains = [Chain(manifest["chain"][0], manifest["chain"][1], table("chain"))] if manifest["chain"] else []
    annotations = {name: checksums[f"{name}.parquet"] for name in ANNOTATIONS if f"{name}.parquet" in checksums}
    about = {"format": manifest["format"], **manifest["about"]}
    return Built(genes, manifest["genes"]["own"], chains, sources, about, annotations)
