"""Summary statistics, a block at a time.

Most rows lie far from any signal, so a block gets only its positions and numbers parsed. `with_alleles` and
`without_repeats` finish the rows that turn out to matter.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import NormalDist

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Done, Table
from l2g.readers.loci.studies import study_key
from l2g.readers.pvalues import z_from_neglogp
from l2g.tables import SPAN, site
from l2g.tables.grouping import is_repeated

NAMES = ("ref", "alt", "spare", "variant", "rsid")
NUMBERS = ("beta", "se", "z", "neglogp", "freq", "n")
_VCF_KEYS = {"ES": "beta", "SE": "se", "LP": "neglogp", "EZ": "z", "AF": "freq", "SS": "n", "NS": "n"}
_NO_STATISTICS = "names no GWAS statistics. Give a GWAS-VCF, with ES and SE, or LP, for each trait."
_MAIN_TESTS = ("ADD", "ADD-CONDTL", "DOM", "REC", "HET", "GENO_2DF")
"""PLINK's and REGENIE's names for a test of the variant itself. Of those in a file, the first is taken."""
_Reader = tuple[dict[str, str], Callable[[Table, pl.DataFrame], Iterable[pl.DataFrame]]]
"""The columns to read, and what turns a batch of them into rows of one variant and trait each."""


def read_statistics(table: Table) -> Iterator[pl.DataFrame]:
    """Blocks with `line`, `site` (null without a position) and those of `study`, NAMES and NUMBERS that exist."""
    return map_statistics(table, lambda _, block: block, table.stem)


def map_statistics(table: Table, function: Callable[[Table, pl.DataFrame], Done], study: str) -> Iterator[Done]:
    """As `Table.map`, over the blocks of `read_statistics`. `study` names the rows whose own cell is empty."""
    columns, by_trait = _READERS.get(table.layout.reader, _plain)(table, study)
    first = table.peek({"test": columns["test"]}) if "test" in columns else None

    def parse(own: Table, batch: pl.DataFrame) -> list[Done]:
        parts = (without_covariates(own, part, first) for part in by_trait(own, batch))
        return [function(own, _parsed(own, part, study)) for part in parts if part.height]

    return itertools.chain.from_iterable(table.map(parse, columns))


def without_covariates(table: Table, rows: pl.DataFrame, first: pl.DataFrame | None = None) -> pl.DataFrame:
    """The rows that test the variant itself, where a column `test` sets them among those of covariates.

    `first` is the file's first rows, since a later block may hold nothing but covariates.
    """
    if "test" not in rows.columns:
        return rows
    spellings = rows["test"].cast(pl.String).unique()
    seen = spellings if first is None else pl.concat([spellings, first["test"].cast(pl.String).unique()])
    names = {(spelling or "").strip().upper() for spelling in seen}
    if not (main := next((test for test in _MAIN_TESTS if test in names), None)):
        return rows
    own = [spelling for spelling in spellings if spelling and spelling.strip().upper() == main]
    if len(own) == len(spellings):
        return rows
    other = ~rows["test"].cast(pl.String).is_in(own).fill_null(True)
    return table.ledger.drop(table.name, rows, other, f"not the {'additive' if main == 'ADD' else main} test")


def _parsed(table: Table, batch: pl.DataFrame, study: str) -> pl.DataFrame:
    columns = [batch["line"], sites(table, batch), *numbers(table, batch), *_names_to_keep(batch)]
    if "study" in batch.columns or "trait" in batch.columns:
        columns.append(_studies(batch).cast(pl.Categorical).fill_null(study))
    return pl.DataFrame(columns)


def _studies(batch: pl.DataFrame) -> pl.Series:
    if "trait" in batch.columns:
        return study_key(batch)
    return batch["study"] if batch["study"].dtype == pl.Categorical else fields.by_spelling(batch, "study")


def _names_to_keep(batch: pl.DataFrame) -> list[pl.Series]:
    """Those of NAMES that `with_alleles` has a use for. Long ids would be a third of what waits on disk."""
    useless = []
    if "ref" in batch.columns and "alt" in batch.columns:
        useless = ["variant"] if _holds_rsids(batch) else ["variant", "rsid"]
    return [batch[name] for name in NAMES if name in batch.columns and name not in useless]


def _holds_rsids(batch: pl.DataFrame) -> bool:
    if "rsid" not in batch.columns or not {"pos", "variant"} & set(batch.columns):
        return False  # with nothing else to give positions, a row that has an rsID there is left out
    ids = batch["rsid"].cast(pl.String)
    return ids.str.starts_with("rs").any() or ids.str.contains(r"(?i)^\s*rs").any()


def needed_columns(table: Table) -> dict[str, str]:
    """The table's columns without those that add nothing, since each costs time on every row."""
    columns = dict(table.columns)
    if unsure := columns.pop("unsure", None):
        columns.setdefault("alt", unsure)
    if {"chrom", "pos", "ref", "alt"} <= columns.keys() or columns.get("variant") == columns.get("rsid"):
        columns.pop("variant", None)
    if columns.get("spare") == columns.get("alt"):
        columns.pop("spare", None)
    return columns


def effect_allele(table: Table) -> str | None:
    """The title of the column that names the effect allele, if the layout leaves no doubt."""
    column = table.columns.get("alt")
    if not column and not table.layout.generic:
        column = table.columns.get("variant")
    elif not column and table.columns.get("ref") == "allele0":
        column = table.columns.get("unsure")
    return table.titles[table.header.index(column)] if column else None


def sites(table: Table, batch: pl.DataFrame) -> pl.Series:
    placed = "chrom" in batch.columns and "pos" in batch.columns
    names = ("chrom", "pos") if placed else ("chrom", "pos", "variant", "rsid")
    place = batch.select("line", *(name for name in names if name in batch.columns))
    located = fields.locate(table, place, rare_exponents=True, alleles=False)
    return located.select(site=site()).to_series()


def numbers(table: Table, batch: pl.DataFrame) -> list[pl.Series]:
    """Those of NUMBERS that the block has, or can give: beta from a ratio, -log10 p from p."""
    found = {name: fields.number(table, batch, name) for name in NUMBERS[:4] if name in batch.columns}
    if "ratio" in batch.columns:
        ratio = fields.number(table, batch, "ratio")
        table.refuse(batch, ratio < 0, "ratio", "is not an odds ratio. If it is a log odds, add --column beta=NAME.")
        found["beta"] = found["beta"].fill_null(ratio.log()) if "beta" in found else ratio.log()
    if "neglogp" in found and (found["neglogp"] < -1e-6).any():
        if (found["neglogp"] > 1e-6).any():
            problem = "is negative where others are positive, so the column is not -log10 p. Give a column of p."
            table.refuse(batch, found["neglogp"] < -1e-6, "neglogp", problem)
        found["neglogp"] = -found["neglogp"]  # METAL writes log10 p itself
    if "p" in batch.columns and ("neglogp" not in found or found["neglogp"].has_nulls()):
        from_p = fields.neglogp(table, batch)
        found["neglogp"] = found["neglogp"].fill_null(from_p) if "neglogp" in found else from_p
    extras = [_extra(batch, name) for name in NUMBERS[4:] if name in batch.columns]
    return [*(values.alias(name) for name, values in found.items()), *extras]


def _extra(batch: pl.DataFrame, column: str) -> pl.Series:
    """A frequency or sample size. A result needs neither, so one that is not a number is just missing."""
    if batch[column].dtype.is_numeric():
        return batch[column].cast(pl.Float32).fill_nan(None)
    raw = batch[column] if batch[column].dtype == pl.String else fields.text(batch, column)
    values = raw.cast(pl.Float32, strict=False)
    odd = (values < (1000 if column == "n" else 0)).fill_null(raw.is_not_null())
    if odd.any():
        spellings = raw.filter(odd).unique()
        plain = spellings.str.strip_chars()
        if column == "n":
            # Nobody can tell 850.000 people from 850 thousand.
            plain = plain.set(plain.str.contains(r"^\d{1,3}\.\d{3}$"), None)
            plain = plain.str.replace_all(r"[,'\s](\d{3})\b", "$1")
        repaired = plain.str.replace(",", ".", literal=True).cast(pl.Float32, strict=False)
        values = values.scatter(odd.arg_true(), raw.filter(odd).replace_strict(spellings, repaired))
    return values.fill_nan(None)


def with_alleles(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with clean `ref`, `alt` and `rsid`, filled from the variant's id where no column gives them."""
    ref, alt, spare = (fields.allele(rows, name) for name in ("ref", "alt", "spare"))
    if "ref" not in rows.columns or "alt" not in rows.columns:
        ids = fields.parse_variant_ids(fields.text(rows, "variant" if "variant" in rows.columns else "rsid"))
        first, spare = fields.allele(ids, "ref"), fields.allele(ids, "alt")
        if "ref" not in rows.columns:
            ref = first
        if "alt" not in rows.columns:
            alt = first.zip_with((spare == ref).fill_null(False), spare)
    other = spare.zip_with((ref == alt).fill_null(False), ref)
    return rows.drop(NAMES, strict=False).with_columns(
        ref=other.set((other == alt).fill_null(False), None),
        alt=alt,
        rsid=fields.text(rows, "rsid").str.extract(r"(?i)^(rs\d+)").str.to_lowercase(),
    )


def without_repeats(table: Table, rows: pl.DataFrame, strength: str, by: Sequence[str] = ()) -> pl.DataFrame:
    """One row a variant (and value of `by`), in no order. Repeats that differ in `strength` are refused."""
    shared = is_repeated(rows.select(*by, "site").hash_rows())
    if not shared.any():
        return rows
    known = pl.col("ref").is_not_null() & pl.col("alt").is_not_null()
    indel = pl.col("ref").str.len_bytes() != pl.col("alt").str.len_bytes()
    # A/G and G/A are one variant, but TG/T and T/TG may be two.
    turn = (~indel & (pl.col("ref") > pl.col("alt"))).fill_null(False)
    key = [*by, "site", "_first", "_second"]
    repeats = (
        rows.filter(shared)
        .with_columns(
            _first=pl.when(turn).then("alt").otherwise("ref"),
            _second=pl.when(turn).then("ref").otherwise("alt"),
            _size=pl.col(strength).abs(),
        )
        .sort("_size", "rsid", "ref", descending=[True, False, False], nulls_last=True)
        .with_columns(_top=pl.col("_size").first().over(key), _line=pl.col("line").first().over(key))
    )
    differs = (pl.col("_top") - pl.col("_size")) > 1e-3 * (1 + pl.col("_top"))
    if (clash := repeats.filter(differs & known)).height:
        row = clash.row(0, named=True)
        first, second = sorted((row["line"], row["_line"]))
        raise InputError(
            f"{table.name}, {table.unit}s {first} and {second}: the variant at position {row['site'] % SPAN} "
            f"({row['ref']}/{row['alt']}) is repeated with different statistics. Keep one row a variant; "
            "if the file holds several traits, name their column with --column study=NAME."
        )
    repeats = table.ledger.drop(table.name, repeats, differs, "a stronger row has its position, and no alleles differ")
    repeats = table.ledger.drop(table.name, repeats, ~pl.struct(key).is_first_distinct(), "repeated variant")
    return pl.concat([rows.filter(~shared), repeats.select(rows.columns)])


def reaches(rows: pl.DataFrame, neglogp: float) -> pl.Expr:
    """Whether a row is that significant: by its p, or by its z where p is missing or 0. Null if neither tells."""
    # SciPy takes a while to load, and is needed only for a p too small for a float.
    limit = -NormalDist().inv_cdf(10**-neglogp / 2) if neglogp < 300 else float(z_from_neglogp(neglogp))
    beta, se, z, stated = (
        pl.col(name) if name in rows.columns else pl.lit(None, pl.Float64) for name in ("beta", "se", "z", "neglogp")
    )
    by_z = pl.coalesce(pl.when(se > 0).then(beta / se).fill_nan(None), z).abs() >= limit
    return pl.when(stated.is_finite()).then(stated >= neglogp - 1e-9).otherwise(pl.coalesce(by_z, stated > 0))


def _plain(table: Table, _study: str) -> _Reader:
    return needed_columns(table), lambda _, batch: [batch]


def _vcf(table: Table, _study: str) -> _Reader:
    """A GWAS-VCF has one column a trait, whose values are named row by row in FORMAT."""
    first = table.header.index("format") + 1
    traits = {f"trait{i}": title.strip() for i, title in enumerate(table.titles[first:])}

    def unpacked(own: Table, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        """Rows of one FORMAT, with a trait's values in columns."""
        places = {_VCF_KEYS[key]: i for i, key in enumerate(str(rows["keys"][0]).split(":")) if key in _VCF_KEYS}
        if not ({"beta", "se"} <= places.keys() or {"neglogp", "z"} & places.keys()):
            own.refuse(rows, pl.lit(True), "keys", _NO_STATISTICS)
        values = rows[column].cast(pl.String).str.split_exact(":", max(places.values())).struct
        return rows.drop("keys", *traits).with_columns(**{name: values[place] for name, place in places.items()})

    def by_trait(own: Table, batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
        if not traits:
            own.refuse(batch, pl.lit(True), "keys", _NO_STATISTICS)
        uniform = batch["keys"].eq_missing(batch["keys"][0]).all()
        formats = [batch] if uniform else batch.partition_by("keys")
        for column, title in traits.items():
            rows = pl.concat([unpacked(own, rows, column) for rows in formats], how="diagonal")
            yield (rows if uniform else rows.sort("line")).with_columns(study=pl.lit(title, pl.Categorical))

    return table.columns | dict(zip(traits, table.header[first:], strict=True)), by_trait


def _wide(table: Table, study: str) -> _Reader:
    """REGENIE's --no-split output has the columns BETA.Y1, SE.Y1, LOG10P.Y1, BETA.Y2..."""
    traits = [match[1] for name in table.header if (match := re.fullmatch(r"log10p_(y\d+)", name))]
    ours = {"beta": "beta", "se": "se", "log10p": "neglogp"}
    wide = {name: name for trait in traits for theirs in ours if (name := f"{theirs}_{trait}") in table.header}

    def by_trait(_: Table, batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for trait in traits:
            names = {name: f"{theirs}_{trait}" for theirs, name in ours.items() if f"{theirs}_{trait}" in wide}
            yield batch.select(
                "line", *table.columns, **names, study=pl.lit(f"{study}.{trait.upper()}", pl.Categorical)
            )

    return table.columns | wide, by_trait


_READERS = {"vcf": _vcf, "wide": _wide}
