"""Columns as people write them, turned into typed values.

Each parser tries a plain cast first and looks closer only at the cells that fail. A missing value comes
back as null, for the reader to drop and count; a value that is wrong is refused.
"""

import re
from collections.abc import Callable

import polars as pl

from l2g.errors import InputError
from l2g.io.intake import Table
from l2g.tables import CHROM, CHROMOSOMES

MISSING = ["", ".", "-", "NA", "#NA", "N/A", "#N/A", "NAN", "-NAN", "NULL", "NONE", "<NA>", "NR"]
MAX_POSITION = 260_000_000
"""Beyond the end of the longest chromosome."""
_CHROMOSOME_CODES = {name: name for name in CHROMOSOMES} | {
    "23": "X",
    "24": "Y",
    "25": "MT",
    "26": "MT",
    "M": "MT",
    "XY": "X",
    "PAR1": "X",
    "PAR2": "X",
}
_USUAL_SPELLINGS = {
    prefix + code: name for prefix in ("", "chr") for code, name in _CHROMOSOME_CODES.items() if "PAR" not in code
}
_RAISED_MINUS = "\u207b"
_MITOCHONDRION = 16_571
_CONTIG = r"^(0|UN.*|.*_(ALT|RANDOM|FIX|HAP\d|PATCH)|(GL|KI|KN|KQ|KV|KZ|JH|ML)\d+.*|_?(HS|HG).*)$"
_VARIANT_ID = (
    r"(?i)^(?:OTVAR_)?(?:chr)?(?<chrom>\d{1,2}|XY?|Y|MT?)[:_\-](?<pos>\d+)"
    r"(?:[:_\-](?<ref>[ACGTN]+|<\w+>)[:_/>\-](?<alt>[ACGTN]+|<[\w:]+>))?(?:$|[:_\s])"
)


def text(frame: pl.DataFrame, column: str) -> pl.Series:
    """Trimmed text, null when empty or when the frame has no such column."""
    if column not in frame.columns:
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True).alias(column)
    return _trimmed(frame[column])


def present(frame: pl.DataFrame, column: str) -> pl.Series:
    """As `text`, with the usual spellings of a missing value null too."""
    return _without_missing(text(frame, column))


def label(frame: pl.DataFrame, column: str) -> pl.Series:
    """As `text`, with one spelling for those that differ only in case, Unicode form or a final full stop."""
    key = pl.first().str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    return by_spelling(frame, column, lambda names: names.to_frame().select(pl.first().max().over(key)).to_series())


def by_spelling(
    frame: pl.DataFrame,
    column: str,
    clean: Callable[[pl.Series], pl.Series] = lambda spellings: spellings,
    *,
    is_clean: str | None = None,
) -> pl.Series:
    """`clean(text(frame, column))`, much faster for a column of few values, since each is cleaned once.

    `is_clean` is a pattern of spellings that it would leave as they are.
    """
    raw = _strings(frame, column)
    spellings = raw.unique().drop_nulls()
    if is_clean and spellings.str.contains(is_clean).all():
        return raw
    values = clean(_trimmed(spellings))
    if values.equals(spellings, check_dtypes=True):
        return raw
    return raw.replace_strict(spellings, values, default=None, return_dtype=values.dtype)


def number(table: Table, frame: pl.DataFrame, column: str, *, strict: bool = True) -> pl.Series:
    """Floats. NaN is null; infinity is kept for the reader to judge. Unless `strict`, what is no number is null."""
    raw = frame[column] if column in frame.columns and frame[column].dtype.is_numeric() else _strings(frame, column)
    values = raw.cast(pl.Float64, strict=False)
    if values.null_count() > raw.null_count() and (failed := values.is_null() & ~raw.is_in(MISSING)).any():
        failed = failed.fill_null(False)
        odd = frame.select("line", column).filter(failed)
        cleaned = _plain_number(present(odd, column))
        repaired = cleaned.cast(pl.Float64, strict=False)
        commas = odd[column].cast(pl.String).str.contains(r"^\s*[1-9]\d{0,2},\d{3}\s*$")
        unclear = commas & bool(commas.any() and raw.str.contains(".", literal=True).any())
        if strict:
            table.refuse(odd, repaired.is_null() & cleaned.is_not_null(), column, "is not a number. Correct it.")
            table.refuse(odd, unclear, column, "may have a decimal comma or a thousands mark. Remove the comma.")
        values = values.scatter(failed.arg_true(), repaired.set(unclear, None))
    return values.fill_nan(None) if values.is_nan().any() else values


def neglogp(table: Table, frame: pl.DataFrame, column: str = "p", *, strict: bool = True) -> pl.Series:
    """-log10 of a p-value column, exact where p is too small for a float. p = 0 gives infinity.

    Unless `strict`, a bound such as <1e-300 stands for itself, and what is no p-value is null.
    """
    if not strict:
        frame = frame.with_columns(text(frame, column).str.strip_chars_start("<\u2264 "))
    p = number(table, frame, column, strict=strict)
    if (outside := (p < 0) | (p > 1)).any():
        if strict:
            problem = "is not a p-value. If the column holds -log10 p, add --column neglogp=NAME."
            table.refuse(frame, outside, column, problem)
        p = p.set(outside.fill_null(False), None)
    values = 0.0 - p.log10()
    tiny = (p < 1e-300).fill_null(False)
    if tiny.any() and frame[column].dtype == pl.String:
        parts = _plain_number(frame[column].filter(tiny)).str.extract_groups(r"^(.*)[eE](.*)$").struct
        mantissa, exponent = (parts[i].cast(pl.Float64, strict=False) for i in (0, 1))
        values = values.scatter(tiny.arg_true(), (-mantissa.log10() - exponent).fill_null(values.filter(tiny)))
    return values.alias("neglogp")


def significance(table: Table, frame: pl.DataFrame, *, strict: bool = True) -> pl.Series:
    """-log10 p from the column `neglogp`, or else `p`."""
    if "neglogp" in frame.columns:
        return number(table, frame, "neglogp", strict=strict)
    return neglogp(table, frame, strict=strict)


def whole_number(table: Table, frame: pl.DataFrame, column: str, *, rare_exponents: bool = False) -> pl.Series:
    """Integers, with or without thousands marks.

    A spreadsheet rounds 109274968 to 1.09e+08, and R writes 109000000 the same way. Such values are
    refused, unless `rare_exponents` is set and they are as rare as round numbers are by chance.
    """
    raw = frame[column] if frame[column].dtype.is_integer() else _strings(frame, column)
    values = raw.cast(pl.Int64, strict=False)
    if values.null_count() == raw.null_count():
        return values
    failed = values.is_null() & raw.is_not_null()
    odd = frame.select("line", column).filter(failed)
    cleaned = present(odd, column)
    grouped = cleaned.str.contains(r"^\d{1,3}([,.'\u2019\s]\d{3})+$")
    cleaned = cleaned.str.replace_all(r"\D", "").zip_with(grouped.fill_null(False), _plain_number(cleaned))
    repaired = cleaned.cast(pl.Float64, strict=False)
    wrong = cleaned.is_not_null() & (repaired.is_null() | (repaired % 1 != 0) | (repaired.abs() > 1e15))
    table.refuse(odd, wrong, column, "is not a whole number. Correct it.")
    digits = cleaned.str.extract(r"^([\d.]+)[eE]").str.count_matches(r"\d")
    rounded = digits < repaired.log10().floor() + 1
    if not rare_exponents or rounded.sum() > frame.height / 1000:
        table.refuse(odd, rounded, column, "has lost digits, as in a spreadsheet. Export whole numbers in full.")
    return values.scatter(failed.arg_true(), repaired.cast(pl.Int64))


def position(table: Table, frame: pl.DataFrame, column: str = "pos", *, rare_exponents: bool = False) -> pl.Series:
    values = whole_number(table, frame, column, rare_exponents=rare_exponents)
    outside = (values < 0) | (values > MAX_POSITION)
    table.refuse(frame, outside, column, "is not a position on a human chromosome. Correct it.")
    return values


def chromosome(table: Table, frame: pl.DataFrame, column: str = "chrom") -> pl.Series:
    """Chromosomes of type CHROM. Unplaced and alternative contigs are null."""
    if frame[column].dtype == CHROM:
        return frame[column]
    raw = _strings(frame, column)
    if (usual := _usual_chromosome(raw)).null_count() == raw.null_count():
        return usual
    names = raw.unique().drop_nulls()
    known = chromosome_names(names)
    wrong = names.filter(known.is_null() & ~_chromosome_code(names).str.contains(_CONTIG))
    table.refuse(frame, raw.is_in(wrong.implode()), column, "is not a human chromosome. Use 1-22, X, Y or MT.")
    return raw.replace_strict(names, known, default=None, return_dtype=CHROM)


def chromosome_names(spellings: pl.Series) -> pl.Series:
    """The CHROM of each spelling, or null."""
    return _chromosome_code(spellings).replace_strict(_CHROMOSOME_CODES, default=None, return_dtype=CHROM)


def _usual_chromosome(raw: pl.Series) -> pl.Series:
    """As `chromosome_names`, by one cast, which knows only the usual spellings."""
    places = raw.cast(pl.Enum(list(_USUAL_SPELLINGS)), strict=False).to_physical()
    return pl.Series(raw.name, list(_USUAL_SPELLINGS.values()), CHROM).gather(places)


def _chromosome_code(spellings: pl.Series) -> pl.Series:
    return _without_missing(_trimmed(spellings)).str.to_uppercase().str.replace(r"^(CHR)?0*(.+?)([.,]0+)?$", "$2")


def allele(frame: pl.DataFrame, column: str) -> pl.Series:
    """Upper-case bases or a symbol such as <DEL>. Anything else (I, D, -, !, *) is unknown, so null."""
    if column not in frame.columns or frame[column].null_count() == frame.height:
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True).alias(column)
    return by_spelling(frame, column, _bases, is_clean=r"^[ACGTN]+$")


def _bases(spellings: pl.Series) -> pl.Series:
    # R reads a column of T as logical and writes it back as TRUE.
    values = spellings.str.to_uppercase().replace("TRUE", "T")
    return values.set(~values.str.contains(r"^([ACGTN]+|<.+>)$").fill_null(True), None)


def factor_columns(table: Table) -> list[str]:
    """lbf_variable1, lbf_variable2...: a column of log Bayes factors for each of SuSiE's signals."""
    return [name for name in table.header if re.fullmatch(r"lbf_variable\d+", name)]


def parse_variant_ids(ids: pl.Series) -> pl.DataFrame:
    """Text columns chrom, pos, ref and alt from ids such as 1:15791:C:T and chr1_15791_C_T_b38."""
    return ids.str.extract_groups(_VARIANT_ID).struct.unnest()


def _positions_in_ids(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """The chrom and pos of `parse_variant_ids`. A plain split finds most, at a fifth of the cost."""
    ids = _strings(frame, column)
    mark = ":" if ":" in (ids.first(ignore_nulls=True) or "") else "_"  # type: ignore[operator]
    chrom, pos = ids.str.split_exact(mark, 1).struct.unnest()
    plain = pl.DataFrame({"chrom": _usual_chromosome(chrom), "pos": pos.cast(pl.UInt32, strict=False)})
    failed = plain["chrom"].is_null() | plain["pos"].is_null()
    if not failed.any():
        return plain
    rest, rows = parse_variant_ids(_trimmed(ids.filter(failed))), failed.arg_true()
    return pl.DataFrame({"chrom": chrom.scatter(rows, rest["chrom"]), "pos": pos.scatter(rows, rest["pos"])})


def locate(table: Table, frame: pl.DataFrame, *, rare_exponents: bool = False, alleles: bool = True) -> pl.DataFrame:
    """The frame with typed chrom, pos, ref and alt, from their own columns or else from the variant's id.

    Where there is no usable position, chrom and pos are both null. Without `alleles`, ref and alt are left alone.
    """
    names = ("chrom", "pos", "ref", "alt") if alleles else ("chrom", "pos")
    placed = "chrom" in frame.columns and "pos" in frame.columns
    absent = [name for name in names if name not in frame.columns or (not placed and name in names[:2])]
    ids = [name for name in ("variant", "rsid", "pos") if name in frame.columns] if absent else []
    for name in ids:
        in_full = "ref" in absent or "alt" in absent
        parts = parse_variant_ids(text(frame, name)) if in_full else _positions_in_ids(frame, name)
        if parts["pos"].null_count() < frame.height:
            if not placed and parts["pos"].has_nulls():
                unread = frame.filter(parts["pos"].is_null())
                spelled = text(unread, name).str.contains(r"(?i)^(chr)?(\d+|[XY])[:_]")
                table.refuse(unread, spelled, name, "is not a variant id. Write it as chrom:pos:ref:alt.")
            frame = frame.with_columns(parts.select(absent))
            placed = True
            break
    if not placed:
        frame = frame.with_columns(chrom=pl.lit(None, pl.String), pos=pl.lit(None, pl.Int64))
    chrom, pos = chromosome(table, frame), position(table, frame, rare_exponents=rare_exponents)
    frame = frame.with_columns(chrom, pos, *(allele(frame, name) for name in names[2:]))
    usable = (chrom.is_not_null() & (pos > 0)).fill_null(False)
    # 25 is MT in GWAS-SSF, but the pseudoautosomal part of X in PLINK. Only X is that long.
    on_x = (chrom == "MT") & (pos > _MITOCHONDRION)
    if usable.all() and not on_x.any():
        return frame
    return frame.with_columns(
        chrom=pl.when(usable & on_x).then(pl.lit("X", CHROM)).when(usable).then("chrom"),
        pos=pl.when(usable).then("pos"),
    )


def need_positions(table: Table, found: int, frame: pl.DataFrame | None = None) -> None:
    """Refuse a table in which no position was `found`. A frame of its rows lets the message show a variant."""
    if not found:
        ids = [] if frame is None else [text(frame, name)[0] for name in ("variant", "rsid") if name in frame.columns]
        raise InputError(
            f"{table.name}: positions are needed, and no row has one"
            + (f" (the first variant is {ids[0]!r})" if ids else "")
            + ". Add columns chrom and pos, or ids such as 1:109274968:G:T."
        )


def _strings(frame: pl.DataFrame, column: str) -> pl.Series:
    return frame[column] if column in frame.columns and frame[column].dtype == pl.String else text(frame, column)


def _trimmed(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested():
        raise InputError(f"The column for {values.name} holds lists or records. Give one plain value a row.")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String).str.replace_all("\xa0", " ", literal=True).str.strip_chars().replace("", None)


def _without_missing(values: pl.Series) -> pl.Series:
    return values.set(values.str.to_uppercase().is_in(MISSING).fill_null(False), None)


def _plain_number(values: pl.Series) -> pl.Series:
    """Without padding, typeset minus signs, decimal commas and powers of ten written out."""
    # Only after a raised minus sign: other raised digits mark footnotes.
    raised = values.str.contains(_RAISED_MINUS, literal=True).fill_null(False)
    return (
        values.str.normalize("NFKC")
        .zip_with(raised, values)
        .str.strip_chars()
        .str.replace_all("[\u2010-\u2014\u2212]", "-")
        .str.replace(r"^10\^", "1x10^")
        .str.replace(r"\s*([xX\u00d7\u00b7*]\s*10\s*\^?|[eE])\s*-\s*", "e-")
        .str.replace(r"^([+-]?\d*),(\d+([eE].*)?)$", "$1.$2")
    )
