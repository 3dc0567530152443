"""Credible sets and lead variants, as fine-mapping tools and people write them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import parse_build
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import NEGLOGP_NAMES, P_NAMES, PLACE, Layout
from l2g.readers.loci.finemap_files import unfold_cred
from l2g.tables import add_flag, conform, site, site_chrom, site_pos, variant_name
from l2g.tables.set_tables import SET_ROWS

RsidLookup = Callable[[pl.Series], pl.DataFrame]
"""From rsIDs to rows of rsid, site, ref and alt in GRCh38, one an rsID."""

PIP_NAMES = (
    "pip|cs_specific_prob|variable_prob|posterior_probability|posteriorprobability|posterior_prob|postprob|post_prob"
    "|posterior|susie_pip|finemap_pip|snp.pp|snp_pp|ppa|pp|prob|probability"
)
SET_NAMES = "cs|cs_id|credible_set|credible_set_id|credset|cred_set|cs_index|set|signal"
STATISTICS = {"beta": "beta|effect|b", "se": "se|stderr|standard_error|sebeta", "p": P_NAMES, "neglogp": NEGLOGP_NAMES}
_PLAIN = {
    **PLACE,
    **STATISTICS,
    "study": "study|study_id|studyid|trait|phenotype",
    "locus": "locus|locus_id|locus_name|genomiclocus|region",
    "cs": SET_NAMES,
    "pip": PIP_NAMES,
    "lbf": "lbf|logbf|log_bf|labf",
    "method": "method",
    "flags": "flags",
    "build": "build|genome_build",
}
_WHERE = "pos|variant|rsid"

SET_LAYOUTS = (
    Layout("Open Targets credible_set", {"locus": "locus"}, ["studyLocusId", "studyId", "locus", "variantId"],
           build="GRCh38", reader="platform"),
    Layout("FLAMES index", {"file": "Filename", "locus": "GenomicLocus"}, ["Filename", "GenomicLocus"],
           reader="index"),
    Layout("FINEMAP or FLAMES .cred", {"variant": "cred1", "pip": "prob1"}, ["cred1", "prob1"],
           reader="cred", method="FINEMAP"),
    Layout("FinnGen SuSiE",
           {**STATISTICS, "study": "trait", "locus": "region", "cs": "cs", "variant": "v", "pip": "cs_specific_prob",
            "impure": "low_purity"},
           ["trait", "region", "v", "cs", "cs_specific_prob"], build="GRCh38", method="SuSiE"),
    Layout("PolyFun", {**_PLAIN, "beta": "BETA_MEAN", "se": "BETA_SD", "ref": "A2", "alt": "A1"},
           ["CREDIBLE_SET", "PIP", "CHR", "BP", "A1"], method="PolyFun", zero_is_no_set=True),
    Layout("eQTL Catalogue credible sets", {**_PLAIN, "study": "molecular_trait_id", "locus": "cs_id", "cs": "cs"},
           ["molecular_trait_id", "cs_id", "variant", "pip"], build="GRCh38", method="SuSiE"),
    Layout("susieR", {**_PLAIN, "variant": PLACE["variant"] + "|variable"}, ["variable_prob", "cs"],
           method="SuSiE"),
    Layout("CALDERA", _PLAIN, ["locus", "chr", "bp", "pip"]),
    Layout("GRanges table", {**_PLAIN, "pos": "start"}, ["seqnames", "start"], ["pip"]),
    Layout("plain credible sets", _PLAIN, needs=["pip", _WHERE]),
)  # fmt: skip
LEAD_LAYOUT = Layout("lead variants", _PLAIN, needs=[_WHERE])

_FAR = 10_000_000
"""No one signal has a gap this wide between its variants."""


@dataclass(frozen=True)
class SetFile:
    rows: pl.DataFrame
    """SET_ROWS. `study` is null if the file names none."""
    build: str | None
    """What the file itself says."""
    named: bool
    """Whether the locus names are the user's own, not numbers that restart in each file."""


def read_sets(table: Table, lookup: RsidLookup | None = None) -> SetFile:
    frame = unfold_cred(table) if table.layout.reader == "cred" else _read(table)
    frame = fields.locate(table, frame)
    build = _stated_build(table, frame)
    if frame["pos"].null_count() == frame.height and lookup:
        frame, build = _place_by_rsid(frame, lookup), "GRCh38"
    fields.need_positions(table, frame["pos"].count(), frame)
    has_pips = "pip" in frame.columns
    study = fields.text(frame, "study")
    if "study" in frame.columns:
        table.refuse(frame, study.is_null() & frame["pos"].is_not_null(), "study", "names no study. Fill it in.")
        frame = table.ledger.drop(table.name, frame.with_columns(study), study.is_null(), "no position")
    frame = frame.with_columns(
        fields.text(frame, "study"),
        fields.number(table, frame, "beta"),
        fields.number(table, frame, "se"),
        fields.number(table, frame, "lbf"),
        fields.significance(table, frame),
        pip=probabilities(table, frame) if has_pips else 1.0,
        rsid=fields.present(frame, "rsid"),
        flags=fields.text(frame, "flags"),
        method=fields.text(frame, "method").fill_null(table.layout.method) if has_pips else pl.lit("lead"),
    )
    if "impure" in frame.columns:
        impure = fields.text(frame, "impure").str.to_lowercase().is_in(["1", "true"])
        frame = frame.with_columns(add_flag(pl.lit(impure), "low_purity"))
    named = "locus" in frame.columns or not has_pips
    frame = _split_apart(name_sets(table, frame)) if has_pips else _name_leads(table, frame)
    table.ledger.count(table.name, "no position", frame["pos"].null_count())
    table.ledger.count(table.name, "no PIP", frame.drop_nulls("pos")["pip"].null_count())
    if frame["pos"].has_nulls() or frame["pip"].has_nulls():
        lost = (pl.col("pos").is_null() | pl.col("pip").is_null()).any().over("study", "locus")
        frame = frame.with_columns(add_flag(lost, "variants_dropped"))
    return SetFile(conform(frame, SET_ROWS), build, named)


def probabilities(table: Table, frame: pl.DataFrame) -> pl.Series:
    if frame["pip"].dtype == pl.String:
        percent = "is a percentage. Give PIPs from 0 to 1."
        table.refuse(frame, frame["pip"].str.contains("%", literal=True), "pip", percent)
    pip = fields.number(table, frame, "pip")
    table.refuse(
        frame, (pip < 0) | (pip > 1 + 1e-6), "pip", "is not a probability. If these are percentages, divide by 100."
    )
    return pip.clip(0, 1)


def name_sets(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Join the region and the set's label into `locus`, and leave out the rows that are in no set."""
    label_column = next((name for name in ("cs", "locus") if name in frame.columns), None)
    if label_column is None:
        return frame.with_columns(locus=pl.lit(table.stem))
    region = fields.text(frame, "locus")
    if "locus" in frame.columns:
        unnamed = region.is_null() & frame["pos"].is_not_null() & fields.text(frame, "cs").is_null()
        table.refuse(frame, unnamed, "locus", "names no locus. Fill it in, or write -1 for a variant in no set.")
    frame = frame.with_columns(
        label=fields.present(frame, label_column).str.strip_suffix(".0"),
        region=region if label_column == "cs" else pl.lit(None, pl.String),
    )
    label = pl.col("label")
    outside = label.is_null() | label.str.contains(r"(?i)^(-1|L-1|false|no)$")
    if table.layout.zero_is_no_set:
        outside |= label.str.contains(r"(^|:)0$")
    elif (frame["label"] == "0").any():
        # Most tools mean "no set" by 0, but some count their sets from it.
        group = ["study", "region", "label"]
        credible = (pl.col("pip").sum().is_between(0.9, 1.05) & (pl.col("pip").max() >= 0.05)).over(group)
        bulk = pl.len().over(group) * 2 > pl.len().over("study") if label_column == "locus" else True
        outside |= (label == "0") & ~credible & bulk
    frame = table.ledger.drop(table.name, frame, outside, "in no credible set")
    if label_column == "locus":
        return frame.with_columns(fields.text(frame, "locus"))
    only_set = label.str.contains(r"(?i)^(true|yes)$")
    joined = pl.concat_str("region", label, separator=":", ignore_nulls=True)
    return frame.with_columns(locus=pl.when(only_set).then(pl.col("region").fill_null(table.stem)).otherwise(joined))


def _read(table: Table) -> pl.DataFrame:
    """The layout's columns, and for SuSiE output the Bayes factor of each row's own signal."""
    factors = {name: name for name in fields.factor_columns(table)}
    if not factors or "cs" not in table.columns:
        return table.read()
    frame = table.read(table.columns | factors)
    own = "lbf_variable" + pl.lit(fields.text(frame, "cs")).str.strip_prefix("L")
    return frame.with_columns(lbf=pl.coalesce(pl.when(own == name).then(name) for name in factors)).drop(factors)


def _stated_build(table: Table, frame: pl.DataFrame) -> str | None:
    try:
        builds = {parse_build(name) for name in fields.present(frame, "build").drop_nulls().unique()}
    except InputError as error:
        raise InputError(f"{table.name}, column {table.columns['build']}: {error}") from None
    if len(builds) > 1:
        raise InputError(f"{table.name}: its build column holds both builds. Lift the rows to one, or split the file.")
    return builds.pop() if builds else None


def _place_by_rsid(frame: pl.DataFrame, lookup: RsidLookup) -> pl.DataFrame:
    rsids = fields.text(frame, "rsid").fill_null(fields.text(frame, "variant")).str.to_lowercase()
    found = lookup(rsids.drop_nulls().unique()).rename({"ref": "known_ref", "alt": "known_alt"})
    frame = frame.with_columns(rsid=rsids).join(found, on="rsid", how="left", maintain_order="left")
    unknown = pl.col("ref").is_null() & pl.col("alt").is_null()
    return frame.with_columns(
        chrom=site_chrom(),
        pos=site_pos(),
        ref=pl.when(unknown).then("known_ref").otherwise("ref"),
        alt=pl.when(unknown).then("known_alt").otherwise("alt"),
    )


def _name_leads(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Each row is a locus, named as the file names it or else by its variant."""
    if "cs" in frame.columns:
        frame = name_sets(table, frame)
    if frame["neglogp"].count() > 1000 and frame.select(pl.col("neglogp").median()).item() < 1:
        raise InputError(
            f"{table.name}: most of its rows have p > 0.1, so they are not lead variants. If they are summary "
            "statistics, add --kind sumstats; if they are meant as leads, remove the p-values."
        )
    frame = frame.with_columns(fields.text(frame, "locus"), id=fields.present(frame, "variant"), site=site())
    own_name = pl.when(pl.col("pos").is_not_null()).then(variant_name())
    frame = frame.with_columns(variant=pl.coalesce(own_name, "rsid", "id", pl.format(table.unit + " {}", "line")))
    frame = frame.with_columns(locus=pl.coalesce("locus", "variant"))
    frame = frame.with_columns(sharing=pl.col("variant").n_unique().over("study", "locus"))
    if frame.height >= 10 and frame.select(pl.col("sharing").median()).item() >= 5:
        raise InputError(
            f"{table.name}: its loci have many variants each, but no column is known as their PIP (it has "
            f"{', '.join(table.titles)[:200]}). Name it with --column pip=NAME, or, if each row is a lead "
            "variant, remove the locus column. For summary statistics add --kind sumstats."
        )
    shared = pl.col("sharing") > 1
    return frame.with_columns(
        add_flag(shared, "split"), locus=pl.when(shared).then(pl.format("{}@{}", "locus", "variant")).otherwise("locus")
    )


def _split_apart(frame: pl.DataFrame) -> pl.DataFrame:
    """Tools number sets from 1 in each region, so one name can stand for sets that lie far apart."""
    keys = ["study", "locus"]
    spans = frame.group_by(keys).agg(span=site().max() - site().min()).filter(pl.col("span") > _FAR // 10)
    if spans.is_empty():
        return frame
    wide = frame.join(spans, on=keys, how="semi", nulls_equal=True).sort(site(), nulls_last=True)
    gap, pip = site().diff(), pl.col("pip").fill_null(0)
    whole_on_both_sides = (pip.cum_sum() - pip >= 0.9) & (pip.cum_sum(reverse=True) >= 0.9)
    breaks = (gap > _FAR) | ((gap > _FAR // 10) & whole_on_both_sides)
    wide = wide.with_columns(piece=breaks.fill_null(False).cum_sum().over(keys))
    split = pl.col("piece").max().over(keys) > 0
    place = pl.format("{}@{}:{}", "locus", pl.col("chrom").first(), pl.col("pos").first()).over(*keys, "piece")
    wide = wide.with_columns(add_flag(split, "split"), locus=pl.when(split).then(place).otherwise("locus"))
    return pl.concat([frame.join(spans, on=keys, how="anti", nulls_equal=True), wide.drop("piece")])
