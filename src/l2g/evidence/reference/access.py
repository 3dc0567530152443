"""What a run takes from its reference, whether that is a built folder or a release as downloaded."""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.evidence.reference.borrowing import borrow_sets
from l2g.evidence.reference.reference_folder import MANIFEST, default_pointer, earlier_record, read_reference
from l2g.evidence.reference.release import EVIDENCE_TABLES, Release
from l2g.evidence.source import SCHEMAS, Source
from l2g.genome.genes import Genes
from l2g.genome.intervals import distinct
from l2g.genome.liftover import Chain
from l2g.io.ledger import Ledger
from l2g.readers.annotation.chains import chain_from
from l2g.tables.grouping import Ints
from l2g.tables.set_tables import Sets


class Reference:
    def __init__(
        self, folder: Path, chains: Sequence[Chain], ledger: Ledger, threads: int, scratch: Path | None
    ) -> None:
        """`chains` are the user's, and come before its own. Large parts of a release wait under `scratch`."""
        self._ledger, self._threads, self._scratch = ledger, threads, scratch
        self._work: tempfile.TemporaryDirectory[str] | None = None
        self.folder, self.chains = folder, list(chains)
        self.about: dict[str, Any] = {"path": str(folder.resolve())}
        built = next((place for place in (folder, folder / "reference") if (place / MANIFEST).is_file()), None)
        self._release = None if built else Release.find(folder)
        self._built = found = read_reference(built) if built else None
        if found:
            self._genes, self._own_genes, self._sources = found.genes, found.own_genes, found.sources
            self.chains += found.chains
            self.about |= found.about
        elif self._release:
            self._genes, self._own_genes, self._sources = self._release.genes, True, []
            self.about["data_sets"] = sorted(path.name for path in self._release.data_sets.values())
            for name in self._release.lacking():
                ledger.note(f"{folder} has no {name} data set, so that evidence is not supplied.")
        else:
            raise InputError(
                f"{folder} is neither a reference (it has no {MANIFEST}) nor an Open Targets release. "
                "Make one with `l2g reference fetch` or `l2g reference build`."
            )

    @classmethod
    def locate(cls, option: str | os.PathLike[str] | bool | None, ledger: Ledger) -> Path | None:
        """The folder that the option names, or else the fetched reference if there is one."""
        if option is False or option == "none":
            return None
        if option is not None and option is not True:
            return Path(option)
        if not default_pointer().is_file():
            return None
        folder = Path(default_pointer().read_text(encoding="utf-8").strip())
        if not folder.is_dir():
            raise InputError(f"The fetched reference {folder} is gone. Fetch it again, or delete {default_pointer()}.")
        ledger.note(f"Using the fetched reference {folder}.")
        return folder

    @property
    def files(self) -> list[Path]:
        """What no output may replace. They are too large to be among the inputs whose checksums a run records."""
        if self._release:
            return self._release.files
        return [place / name for place in (self.folder, self.folder / "reference") for name in earlier_record(place)[0]]

    def genes(self, build: str) -> Genes | None:
        """Its genes in either build, if they are to replace the embedded ones."""
        if not self._own_genes:
            return None
        if build == self._genes.build:
            return self._genes
        return self._chain(build).reverse().lift_genes(self._genes)

    def sources(self, sets: Sets, genes: Genes) -> list[Source]:
        sources = self._sources
        if self._release:
            members = sets.members.select("site", "ref", "alt")
            members = members if genes.build == "GRCh38" else self._chain(genes.build).lift(members)
            sources = self._having(EVIDENCE_TABLES, distinct(members["site"].drop_nulls().to_numpy()))
        renumber = None if genes is self._genes else genes.index(self._genes.table["gene_id"])
        return [replace(source, renumber=renumber) for source in sources]

    def interactions(self, genes: Genes) -> pl.DataFrame | None:
        """gene_row and partner, if it has a network."""
        every = np.arange(self._genes.table.height)
        if not (sources := self._having(["interactions"], every)):
            return None
        pairs = pl.concat(source.at("interactions", every) for source in sources).unique()
        ours = genes.index(self._genes.table["gene_id"])
        return pl.DataFrame(
            {"gene_row": ours.gather(pairs["protein"]), "partner": ours.gather(pairs["partner"])}
        ).drop_nulls()

    def study_traits(self) -> pl.DataFrame | None:
        """study, trait and trait_ids of its GWAS, if it has them."""
        return self._annotation("study_traits")

    def gene_sets(self) -> pl.DataFrame | None:
        """gene_id, term_id and term: the phenotypes of mouse mutants, if it has them."""
        return self._annotation("gene_sets")

    def drug_targets(self) -> pl.DataFrame | None:
        """gene_id, tractability and clinical_stage, if it has either."""
        return self._annotation("drug_targets")

    def _annotation(self, name: str) -> pl.DataFrame | None:
        if self._built:
            return self._built.annotation(name)
        return self._release.annotation(name, self._ledger) if self._release else None

    def find_rsids(self, rsids: pl.Series) -> pl.DataFrame:
        """rsid, site, ref and alt. An rsID with several alternative alleles gives its position alone."""
        numbers = rsids.str.extract(r"^rs(\d{1,15})$").cast(pl.Int64).drop_nulls()
        found = self._rows("rsids", distinct(numbers.to_numpy())).unique()
        single = pl.len() == 1
        found = found.group_by("number").agg(
            pl.when(pl.col("site").n_unique() == 1).then(pl.col("site").first()),
            *(pl.when(single).then(pl.col(name).first()) for name in ("ref", "alt")),
        )
        return found.select("site", "ref", "alt", rsid=pl.format("rs{}", "number"))

    def lend_sets(self, rows: pl.DataFrame, build: str) -> pl.DataFrame:
        """SET_ROWS in which each bare lead has the best fine-mapped set that the release has for the same lead."""
        if not self._release and not any("gwas_sets" in source.stores for source in self._sources):
            return rows
        chain = None if build == "GRCh38" else self._chain(build)
        return borrow_sets(rows, lambda sites: self._rows("gwas_sets", sites), chain)

    def _chain(self, build: str) -> Chain:
        return chain_from(build, self.chains, f"The reference {self.folder}")

    def _rows(self, table: str, keys: Ints) -> pl.DataFrame:
        parts = (source.at(table, keys) for source in self._having([table], keys))
        return pl.concat([pl.DataFrame(schema=SCHEMAS[table]), *parts])

    def _having(self, tables: Collection[str], keys: Ints) -> list[Source]:
        sources = self._sources
        if self._release:
            self._work = self._work or tempfile.TemporaryDirectory(prefix=".l2g-", dir=self._scratch)
            work = Path(self._work.name).resolve()
            sources = [self._release.source(tables, self._genes, work, self._ledger, keys=keys, threads=self._threads)]
        return [source for source in sources if source.stores.keys() & set(tables)]
