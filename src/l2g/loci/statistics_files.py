"""Files of summary statistics, fine-mapped a study at a time and named for their traits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from l2g.genome.liftover import Chain
from l2g.io.intake import Table
from l2g.loci.finemapping.whole_study import Finemapped, finemap_statistics
from l2g.loci.opening import InputFile
from l2g.loci.study_files import names_by_first_rows
from l2g.options.gwas import GwasOptions
from l2g.readers.loci.studies import name_studies, unpack_keys
from l2g.readers.statistics.sumstats_metadata import read_metadata


def fine_map_files(
    files: Sequence[InputFile], options: GwasOptions, build: str | None, chains: Sequence[Chain], keep_factors: bool
) -> list[tuple[InputFile, Finemapped]]:
    """Each study's sets, with its first file. A study that was split by chromosome is fine-mapped as one."""
    names = names_by_first_rows([file.table for file in files], [file.label for file in files])
    parts = defaultdict(list)
    for file, name in zip(files, names, strict=True):
        parts[name, file.table.layout.name, frozenset(file.table.columns)].append(file)
    mapped = []
    for (study, _, _), own in parts.items():
        tables = [file.table for file in own]
        if len(tables) > 1:
            tables[0].ledger.note(f"{len(tables)} files hold different chromosomes, so they are one table, {study!r}.")
        done = finemap_statistics(tables, options, build=build, chains=chains, keep_factors=keep_factors, study=study)
        build = done.build
        mapped.append((own[0], _with_traits(tables[0], done, study)))
    return mapped


def _with_traits(table: Table, done: Finemapped, unnamed: str) -> Finemapped:
    """Name the studies that were told apart by their trait, and give the others the trait in the file's metadata."""
    if table.layout.reader == "associations" or done.rows.is_empty():
        return done
    keys = done.rows["study"].unique()
    if "trait" in table.columns:
        names = name_studies(table.name, unpack_keys(keys).with_columns(key=keys))
    else:
        one_each = table.layout.reader == "vcf"
        traits = (
            [read_metadata(table, key).trait for key in keys] if one_each else [read_metadata(table).trait] * len(keys)
        )
        names = pl.DataFrame({"key": keys, "study": keys, "trait": pl.Series(traits, dtype=pl.String)})
    study = pl.col("study").replace(names["key"], names["study"].fill_null(unnamed))
    trait = pl.col("study").replace_strict(names["key"], names["trait"], return_dtype=pl.String)
    factors, points = (None if rows is None else rows.with_columns(study) for rows in (done.factors, done.points))
    return replace(done, rows=done.rows.with_columns(study, trait=trait), factors=factors, points=points)
