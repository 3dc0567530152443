"""A built reference on disk.

reference.json        the format version, and what the folder holds
genes.parquet         the genes that every `gene_row` counts in; exons.parquet if they came from a GTF
chain.parquet         aligned blocks between the builds, if a chain was given
source-N/TABLE.parquet  the tables of `evidence.source.SCHEMAS`, sorted by their first column
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from l2g.errors import InputError
from l2g.evidence.source import SCHEMAS, Source
from l2g.evidence.store import ParquetStore, write_store
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.tables import conform
from l2g.tables.gene_tables import GENES
from l2g.version import __version__

FORMAT = 1
MANIFEST = "reference.json"
OWN_FILES = (MANIFEST, "genes.parquet", "exons.parquet", "chain.parquet", "source-[0-9]*")


@dataclass(frozen=True)
class Built:
    genes: Genes
    own_genes: bool
    """Whether its genes replace the embedded ones, or only say what `gene_row` stands for."""
    chains: list[Chain]
    sources: list[Source]
    about: dict[str, Any]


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
    work: Path, genes: Genes, sources: Sequence[Source], chain: Chain | None, *, own_genes: bool, about: dict[str, Any]
) -> None:
    """Tables that are not yet in their source's folder are written there."""
    genes.table.with_columns(pl.col("chrom").cast(pl.String)).write_parquet(work / "genes.parquet")
    if genes.own_exons is not None:
        genes.own_exons.write_parquet(work / "exons.parquet")
    if chain:
        chain.blocks.write_parquet(work / "chain.parquet")
    for number, source in enumerate(sources):
        for table, store in source.stores.items():
            if not (path := source_folder(work, number) / f"{table}.parquet").exists():
                write_store(store.batches(), SCHEMAS[table], path)
    manifest = {
        "format": FORMAT,
        "about": {"written_by": __version__, "written_at": datetime.now(UTC).isoformat(timespec="seconds"), **about},
        "genes": {"name": genes.name, "build": genes.build, "own": own_genes},
        "chain": [chain.source, chain.target] if chain else None,
        "sources": [
            {"name": source.name, "build": source.build, "kinds": sorted(source.kinds), "tables": sorted(source.stores)}
            for source in sources
        ],
        "bytes": {file.relative_to(work).as_posix(): file.stat().st_size for file in sorted(work.rglob("*.parquet"))},
    }
    (work / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def read_reference(folder: Path) -> Built:
    try:
        return _read(folder.resolve())
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The reference {folder} is damaged ({error!r}). Build it again.") from error


def _read(folder: Path) -> Built:
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if manifest["format"] != FORMAT:
        raise InputError(
            f"The reference {folder} has format {manifest['format']!r}, and this l2g reads format {FORMAT}. "
            "Upgrade l2g, or build the reference again."
        )
    for name, size in manifest["bytes"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise InputError(f"{folder / name} is missing or is not the {size:,} bytes written. Build it again.")

    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(folder / f"{name}.parquet", glob=False)

    exons = table("exons") if "exons.parquet" in manifest["bytes"] else None
    genes = Genes(manifest["genes"]["name"], manifest["genes"]["build"], conform(table("genes"), GENES), exons)
    sources = [
        Source(
            entry["name"],
            entry["build"],
            frozenset(entry["kinds"]),
            {name: ParquetStore(folder / f"source-{i}" / f"{name}.parquet", SCHEMAS[name]) for name in entry["tables"]},
        )
        for i, entry in enumerate(manifest["sources"])
    ]
    chains = [Chain(manifest["chain"][0], manifest["chain"][1], table("chain"))] if manifest["chain"] else []
    return Built(genes, manifest["genes"]["own"], chains, sources, {"format": FORMAT, **manifest["about"]})
