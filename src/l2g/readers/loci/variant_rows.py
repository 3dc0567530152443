"""The rows of a file of credible sets or lead variants, with their values parsed."""

from collections.abc import Sequence

import polars as pl

from l2g.genome.rsids import place_rsids
from l2g.io import fields
from l2g.io.intake import Table
from l2g.readers.columns.effect_allele import aligned_alleles
from l2g.readers.columns.recognition import STATISTICS, is_single, title_of
from l2g.readers.loci.credible_sets import probabilities
from l2g.readers.loci.finemap_files import unfold_cred
from l2g.readers.loci.studies import name_studies
from l2g.readers.pvalues import neglogp_from_z
from l2g.readers.statistics.sumstats import without_covariates
from l2g.tables import add_flag, site_chrom

RSID = r"(?i)^(rs\d+)(?:$|[\s:_\-*\u2020\u2021\u00a7])"
"""An rsID, perhaps with alleles or a footnote's mark after it."""
_PLACING = r"(?i)^\s*(rs\d|(chr)?(\d{1,2}|[XY]|MT)([:_\-]\d\S*)?\s*$|[\d.,'\s]+$)"
"""An rsID, an id, a chromosome or a position."""
_RULE = r"^\s*(```|~~~|:?---|===)"
"""A code fence, or a line drawn under a header."""
_OPTIONAL = (*STATISTICS, "posterior", "ref", "alt", "spare", "unsure", "test", "flags")
_UNUSED = ("freq", "n")


def read_variants(table: Table) -> pl.DataFrame:
    """SET_ROWS' columns and `line`, with `locus` and `cs` as the file has them. Some rows may have only an rsID."""
    frame = unfold_cred(table) if table.layout.reader == "cred" else _read(table)
    frame = only_variants(table, frame)
    has_pips = "pip" in frame.columns
    beta, se, neglogp = statistics(table, frame)
    _tell_unreadable(table, frame, {"beta": beta, "ratio": beta, "p": neglogp, "neglogp": neglogp})
    # Beside a stronger signal, a variant's marginal effect can have the wrong sign. Its posterior mean does not.
    misleading = beta * fields.number(table, frame, "posterior", strict=False) < 0
    beta = beta.set(misleading.fill_null(False), None)
    alleles = aligned_alleles(table, frame, beta)
    frame = fields.locate(table, _with_chromosomes(frame))
    frame = frame.with_columns(
        *alleles,
        se,
        neglogp,
        fields.number(table, frame, "lbf"),
        fields.text(frame, "flags"),
        rsid=rsids(frame).fill_null(fields.present(frame, "rsid")),
        pip=probabilities(table, frame) if has_pips else 1.0,
        method=fields.text(frame, "method").fill_null(table.layout.method) if has_pips else pl.lit("lead"),
    )
    if "impure" in frame.columns:
        impure = fields.text(frame, "impure").str.to_lowercase().is_in(["1", "true"])
        frame = frame.with_columns(add_flag(pl.lit(impure), "low_purity"))
    return _with_studies(table, frame)


def statistics(table: Table, frame: pl.DataFrame) -> tuple[pl.Series, pl.Series, pl.Series]:
    """`beta`, `se` and `neglogp`. They are optional, so a cell that cannot be read is just missing."""
    beta, ratio, se, z, p, stated = (
        fields.number(table, frame, name, strict=False) for name in ("beta", "ratio", "se", "z", "p", "neglogp")
    )
    beta = _finite(beta.fill_null(ratio.log()))
    se = se.set((se <= 0).fill_null(False), None)
    neglogp = stated.abs()
    if not (p > 1).any():  # or the column holds something else
        neglogp = neglogp.fill_null(fields.neglogp(table, frame, strict=False))
    # PolyFun's effects are posterior means, which are no test.
    z = _finite(z if table.layout.method == "PolyFun" else z.fill_null(beta / se))
    if (unknown := _finite(neglogp).is_null() & z.is_not_null()).any():
        neglogp = neglogp.scatter(unknown.arg_true(), neglogp_from_z(z.filter(unknown).to_numpy()))
    return beta.alias("beta"), se.alias("se"), neglogp.alias("neglogp")


def rsids(frame: pl.DataFrame) -> pl.Series:
    """In lower case, from whichever column has one."""
    first, second = (fields.text(frame, name).str.extract(RSID) for name in ("rsid", "variant"))
    return first.fill_null(second).str.to_lowercase()


def only_variants(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Without notes, and without the rows on which PLINK repeats a variant for each covariate."""
    names = [name for name in ("chrom", "pos", "variant", "rsid") if name in frame.columns]
    frame = _without_notes(table, frame, names)
    repeats = "test" in frame.columns and names and frame.select(names).is_duplicated().all()
    return without_covariates(table, frame) if repeats else frame


def _without_notes(table: Table, frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Footnotes, headings, units and rules are text on a row whose columns `names` place no variant."""
    if table.unit != "line" or not names:
        return frame
    if "pos" in names and not frame["pos"].cast(pl.Int64, strict=False).has_nulls():
        return frame
    # One column may be read under two of our names.
    distinct = {table.columns.get(name, name): name for name, dtype in frame.schema.items() if dtype == pl.String}
    cells = pl.col(*distinct.values())
    blank = pl.all_horizontal(cells.str.strip_chars().fill_null("") == "")
    frame = table.ledger.drop(table.name, frame, blank, "empty row")
    places = pl.col(*names).cast(pl.String)
    placed = pl.any_horizontal(places.str.contains(_PLACING)).fill_null(False)
    placed_lines = pl.col("line").filter(placed)
    above, below = pl.col("line") < placed_lines.min(), pl.col("line") > placed_lines.max()
    alone = (pl.sum_horizontal(cells.is_not_null()) <= 1) & placed.any()
    prose = pl.any_horizontal(cells.str.contains(r"\S\s+\p{L}")) & (below | alone)
    rule = pl.any_horizontal(cells.str.contains(_RULE)) & ~pl.any_horizontal(cells.str.contains(r"\d")).fill_null(False)
    # Units or a total. In a bare list, a word is more likely a gene that was given for a variant.
    words = places.str.replace_all(r"\(.*\)", "unit")
    has_word = pl.any_horizontal(words.str.contains(r"\p{L}") & ~words.str.to_uppercase().is_in(fields.MISSING))
    has_digit = pl.any_horizontal(words.str.contains(r"\d")).fill_null(False)
    has_number = pl.any_horizontal(cells.cast(pl.Float64, strict=False).is_not_null())
    caption = has_word & ~has_digit & ~has_number & (above | below) & (len(distinct) > 1)
    return table.ledger.drop(table.name, frame, (~placed & (prose | rule | caption)).fill_null(False), "a note")


def _read(table: Table) -> pl.DataFrame:
    """The layout's columns, and for SuSiE output the Bayes factor of each row's own signal."""
    columns = {ours: theirs for ours, theirs in table.columns.items() if ours not in _UNUSED}
    optional = {*_OPTIONAL, *(() if "pip" in columns else ("locus", "cs"))}
    optional |= {"variant", "rsid"} if "chrom" in columns and "pos" in columns else set()
    repeated = {ours: theirs for ours, theirs in columns.items() if ours in optional and not is_single(table, theirs)}
    if repeated:
        titles = ", ".join(dict.fromkeys(title_of(table, name) for name in repeated.values()))
        table.ledger.note(f"{table.name}: several columns are named {titles}, so none of them is used.")
        # Without the effect allele, ALT would pass for it.
        lost = {*repeated, *(("beta", "ratio") if "alt" in repeated else ())}
        columns = {ours: theirs for ours, theirs in columns.items() if ours not in lost}
    factors = {name: name for name in fields.factor_columns(table)}
    if not factors or "cs" not in table.columns:
        return table.read(columns)
    frame = table.read(columns | factors)
    own = "lbf_variable" + pl.lit(fields.text(frame, "cs")).str.strip_prefix("L")
    return frame.with_columns(lbf=pl.coalesce(pl.when(own == name).then(name) for name in factors)).drop(factors)


def _with_chromosomes(frame: pl.DataFrame) -> pl.DataFrame:
    """SuSiEx writes one region's positions without their chromosome, which any one known rsID then gives."""
    if "chrom" in frame.columns or not {"pos", "pip"} <= set(frame.columns):
        return frame
    found = place_rsids(rsids(frame), "GRCh38").select(site_chrom().unique().cast(pl.String)).to_series()
    positions = frame["pos"].cast(pl.Int64, strict=False)
    one_region = len(found) == 1 and positions.count() and (positions - positions.min() < 10_000_000).all()
    return frame.with_columns(chrom=pl.lit(found[0])) if one_region else frame


def _with_studies(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    column = next((name for name in ("study", "trait") if name in frame.columns), None)
    trait = fields.present(frame, "trait") if column == "study" else fields.text(frame, "trait")
    frame = frame.with_columns(fields.text(frame, "study"), trait)
    if column and frame[column].count():
        unnamed = pl.col(column).is_null()
        variant = pl.col("pos").is_not_null() | pl.col("rsid").str.contains(RSID)
        table.refuse(
            frame,
            frame.select(unnamed & variant).to_series(),
            column,
            f"names no {column}. Fill it in, or remove the column.",
        )
        frame = table.ledger.drop(table.name, frame, unnamed, "no position")
    return name_studies(table.name, frame)


def _tell_unreadable(table: Table, frame: pl.DataFrame, values: dict[str, pl.Series]) -> None:
    for role in sorted(values.keys() & frame.columns):
        cells = fields.present(frame.select(role).filter(values[role].is_null()), role).drop_nulls()
        if len(cells):
            title = title_of(table, table.columns[role])
            table.ledger.note(
                f"{table.name}: {len(cells):,} cells of {title}, such as {cells[0][:40]!r}, are not used."
            )


def _finite(values: pl.Series) -> pl.Series:
    return values.set(~values.is_finite().fill_null(True), None)
