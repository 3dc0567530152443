"""Credible sets and lead variants, as fine-mapping tools and people write them."""

import polars as pl

from l2g.errors import InputError
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.layouts import NEGLOGP_NAMES, P_NAMES, PLACE, Layout
from l2g.readers.columns.titles import place_columns
from l2g.readers.statistics.sumstats_layouts import PLACED, STUDY_NAMES, USUAL_NAMES, tool_layout

PIP_NAMES = (
    "pip|cs_specific_prob|cs_pip|variable_prob|posterior_probability|posterior_prob|post_prob|posterior|susie_pip"
    "|finemap_pip|snp_pp|ppa|pp|prob|probability"
)
SET_NAMES = "cs|cs_id|credible_set|credible_set_id|cred_set|cs_index|set|signal"
STATISTICS = {"beta": "beta|effect|b", "se": "se|stderr|standard_error|sebeta", "p": P_NAMES, "neglogp": NEGLOGP_NAMES}
_LEADS = {
    **USUAL_NAMES,
    **STUDY_NAMES,
    "locus": "locus|locus_id|locus_name|genomic_locus|region",
    "cs": SET_NAMES,
    "test": "test",
    "flags": "flags",
    "build": "build|genome_build|assembly|genome_assembly",
}
_SETS = _LEADS | {"pip": PIP_NAMES, "lbf": "lbf|logbf|labf", "method": "method", "posterior": "beta_posterior"}

SET_LAYOUTS = (
    Layout("Open Targets credible_set", {"locus": "locus"}, ["studyLocusId", "studyId", "locus", "variantId"],
           build="GRCh38", reader="platform"),
    Layout("Open Targets credible_set", {"locus": "id"}, ["id", "studyId", "leadVariantId", "fineMappingMethod"],
           build="GRCh38", reader="platform"),
    Layout("FLAMES index", {"file": "Filename", "locus": "GenomicLocus"}, ["Filename", "GenomicLocus"],
           reader="index"),
    Layout("FINEMAP or FLAMES .cred", {"variant": "cred1", "pip": "prob1"}, ["cred1", "prob1"],
           reader="cred", method="FINEMAP"),
    Layout("FinnGen SuSiE",
           {**STATISTICS, "trait": "trait", "locus": "region", "cs": "cs", "variant": "v", "pip": "cs_specific_prob",
            "impure": "low_purity", "posterior": "mean"},
           ["trait", "region", "v", "cs", "cs_specific_prob"], build="GRCh38", method="SuSiE", effect_in_id=True),
    Layout("PolyFun", {**_SETS, "beta": "BETA_MEAN", "se": "BETA_SD", "ref": "A2", "alt": "A1"},
           ["CREDIBLE_SET", "PIP", "CHR", "BP", "A1"], method="PolyFun", zero_is_no_set=True),
    Layout("eQTL Catalogue credible sets", {**_SETS, "study": "molecular_trait_id", "locus": "cs_id", "cs": "cs"},
           ["molecular_trait_id", "cs_id", "variant", "pip"], build="GRCh38", method="SuSiE", effect_in_id=True),
    # SuSiEx's manual gives each effect "with respect to the reference allele".
    Layout("SuSiEx", {**_SETS, "alt": "REF_ALLELE", "ref": "ALT_ALLELE", "spare": "ALT_ALLELE"},
           ["CS_ID", "REF_ALLELE", "CS_PIP"], [PLACED], method="SuSiE"),
    Layout("susieR", {**_SETS, "variant": PLACE["variant"] + "|variable"}, ["variable_prob", "cs"], method="SuSiE"),
    Layout("CALDERA", _SETS, ["locus", "chr", "bp", "pip"], generic=True),
    Layout("GRanges table", {**_SETS, "pos": "start"}, ["seqnames", "start"], ["pip"], generic=True),
    Layout("plain credible sets", _SETS, needs=["pip", PLACED], generic=True, guess=place_columns),
)  # fmt: skip
PLAIN_SETS = SET_LAYOUTS[-1]

LEAD_LAYOUTS = (
    tool_layout("COJO joint signals", "bJ|bJ_se|pJ|LD_r refA|freq_geno",
                "chrom=Chr pos=bp variant=SNP rsid=SNP alt=refA beta=bJ se=bJ_se p=pJ", needs=[PLACED]),
    Layout("PLINK clumps", _LEADS, ["SP2|S0001|S0.0001", "TOTAL|NSIG|NONSIG"], [PLACED], guess=place_columns),
    Layout("FUMA lead variants", _LEADS, ["GenomicLocus", "uniqID", "IndSigSNPs|nGWASSNPs"], [PLACED]),
)  # fmt: skip
"""Outputs that hold one row a signal, however close the signals lie."""
PLAIN_LEADS = Layout("lead variants", _LEADS, needs=[PLACED], generic=True, guess=place_columns)
"""Any table of variants fits this, so its values must show that they are leads."""

BARE_LIST = Layout(
    "a list of variants",
    {"variant": "1", "rsid": "1"},
    pattern=r"\s*(rs\d+|(chr)?(\d{1,2}|[XY])[:_\-]\d{3,}[\w:/<>\-]*)\s*",
)

_WHOLE = (0.9, 1.005)
"""What the PIPs of a credible set sum to."""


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
    elif (frame["label"] == "0").any() and not _numbers_from_zero(table, frame, label_column):
        outside |= label == "0"
    frame = table.ledger.drop(table.name, frame, outside, "in no credible set")
    if label_column == "locus":
        return frame.with_columns(fields.text(frame, "locus"))
    only_set = label.str.contains(r"(?i)^(true|yes)$")
    joined = pl.concat_str("region", label, separator=":", ignore_nulls=True)
    return frame.with_columns(locus=pl.when(only_set).then(pl.col("region").fill_null(table.stem)).otherwise(joined))


def _numbers_from_zero(table: Table, frame: pl.DataFrame, label_column: str) -> bool:
    """Most tools mean "no set" by 0. One that counts from it has a whole set 0 in every region."""
    if (frame["label"] == "-1").any():
        return True
    zero, pip = pl.col("label") == "0", pl.col("pip")
    keys = [name for name in ("study", "tissue", "trait", "gene_row", "region") if name in frame.columns]
    regions = frame.group_by(*keys, *(["chrom"] if label_column == "cs" else [])).agg(
        whole=pip.filter(zero).sum().is_between(*_WHOLE) & (pip.filter(zero).max() >= 0.05),
        bulk=zero.mean() > 0.5,
        first=zero.sort_by("line").first(),
    )
    whole = regions["whole"].fill_null(False)
    if label_column == "locus":
        return bool((whole | ~regions["bulk"]).all())
    if whole.sum() < 0.8 * regions.height:
        return False
    if regions.height < 3 and not regions["first"].all():
        raise InputError(
            f"{table.name}: set 0 may be a credible set, or mean that a variant is in none. "
            "Number the sets from 1, and write -1 for a variant in no set."
        )
    return True
