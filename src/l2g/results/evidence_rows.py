"""evidence.tsv: what lies behind a gene at a locus, straight from the search that its features came from.

Whatever is strong is listed, for any gene. An explained gene also gets its best item of each kind, however weak.
"""

from collections import Counter

import polars as pl

from l2g.colocalisation.direction import sure_sign
from l2g.evidence.qtl_hits import STRONG_CLPP
from l2g.evidence.search import Search
from l2g.genome.genes import Genes
from l2g.matrix.catalog import LLR_CEILING, LLR_FLOOR, LN_CLPP_FLOOR
from l2g.results.ranking import PAIR, with_names
from l2g.tables import QTL_KINDS, conform, site_chrom, site_pos, variant_name
from l2g.tables.grouping import grouped, stable_order
from l2g.tables.output_tables import EVIDENCE
from l2g.tables.set_tables import Sets

STRONG_LLR = 2.0
"""Of log2(H4/H3): four to one that the signals are the same."""
STRONG_LINK = 0.1
"""The summed PIP of the variants that one source links to a gene."""
STRONG_CODING = 0.01
"""The PIP of a variant that may alter the protein. Within the 95% set, a less likely one is listed too."""
ALTERS_PROTEIN = 0.5
"""The least severity of a consequence that may."""
LIKELY_CAUSAL = 0.1
"""The PIP from which a loss-of-function variant tells the direction."""
_LOSS_OF_FUNCTION = ["transcript_ablation", "splice_acceptor_variant", "splice_donor_variant", "stop_gained",
                     "frameshift_variant", "start_lost"]  # fmt: skip
KINDS = pl.Enum(["distance", *QTL_KINDS, "link", "consequence", "polyphen"])
ITEMS = {
    **dict.fromkeys((*PAIR, "member_row"), pl.UInt32),
    "kind": KINDS,
    **{name: EVIDENCE[name] for name in ("category", "source", "tissue", "measure", "value", "detail")},
    "direction": pl.Int8,  # 1 if more of the gene's product raises the trait, -1 if it lowers it
    "neglogp": pl.Float32,  # of a QTL's lead
    "strong": pl.Boolean,
    "named": pl.Boolean,  # whether `tissue` is one, and not the name of a file that gave none
}
_MEASURES = {"clpp": "CLPP", "llr": "log2(H4/H3)"}


def local_evidence(explained: pl.DataFrame, search: Search, regional: pl.DataFrame) -> pl.DataFrame:
    """ITEMS, each kind strongest first. `explained` has set, gene_row and distance, and `regional` is QTL_PAIRS."""
    keys = explained.select(PAIR)
    parts = [
        _distances(explained, search),
        *_qtls(keys, search, regional),
        *_links(keys, search),
        *_consequences(keys, search),
    ]
    items = pl.concat(conform(part, ITEMS) for part in parts)
    strongest_first = ("kind", "measure", -pl.col("value"), -pl.col("neglogp"))
    return items.sort(*PAIR, *strongest_first, "source", "tissue", "detail", "member_row", "direction", nulls_last=True)


def with_variants(items: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """ITEMS in the words of EVIDENCE, but for the names of the locus and the gene."""
    variants = members.select("site", "ref", "alt", "rsid", "pip")[items["member_row"]]
    direction = pl.col("direction").replace_strict({1: "raises", -1: "lowers"}, return_dtype=pl.String)
    items = items.drop("member_row", "neglogp", "strong", "named").with_columns(
        direction, pl.col("kind").cast(pl.String)
    )
    return items.hstack(variants.select("rsid", "pip", variant=variant_name()))


def evidence_table(rows: pl.DataFrame, sets: Sets, genes: Genes) -> pl.DataFrame:
    """Gene by gene in order of `rank`, and then the genes that are no candidates."""
    place = rows["rank"].fill_null(rows["gene_row"] + genes.table.height + 1)
    rows = rows.rechunk()[stable_order(rows["set"].to_numpy(), place.to_numpy())]
    return conform(with_names(rows, sets, genes), EVIDENCE).with_columns(pl.col("value").round_sig_figs(6))


def loci_reached(search: Search, regional: pl.DataFrame) -> Counter[tuple[str, str]]:
    """By kind and source, the number of sets of which it says anything, for any gene."""
    reached = Counter[tuple[str, str]]()

    def count(kind: str, name: str, hits: pl.DataFrame) -> None:
        if sets := hits["set"].n_unique():
            reached[kind, name] = sets

    for (kind, name), pairs in regional.group_by("kind", "source"):
        count(kind, name, pairs)
    for source in search.having("consequences"):
        annotated = search.consequences().select("set", "polyphen", "source").filter(source=source.name)
        count("vep", source.name, annotated)
        count("polyphen", source.name, annotated.drop_nulls("polyphen"))
    for source in search.having("qtl_members"):
        cis = search.qtls(source).best.select("set", "kind", "trans").filter(~pl.col("trans"))
        for kind in QTL_KINDS:
            count(kind, source.name, cis.filter(kind=kind))
    for source in search.having("links"):
        count("link", source.name, search.links(source))
    return reached


def _labelled(rows: pl.DataFrame, **labels: str) -> pl.DataFrame:
    return rows.with_columns(pl.lit(text).alias(name) for name, text in labels.items())


def _among(keys: pl.DataFrame) -> pl.Expr:
    """Whether a row is about one of some pairs."""
    number = pl.col("set").cast(pl.Int64) * (1 << 32) + pl.col("gene_row")
    return number.is_in(keys.select(number).to_series().implode())


def _strongest(hits: pl.DataFrame, score: str, *tie_breaks: str) -> pl.DataFrame:
    """Each pair's hit with the largest PIP times score."""
    hits = hits.filter(pl.col(score) > 0)
    order, pairs = grouped(*(hits[name].to_numpy() for name in PAIR))
    weight = (hits["pip"] * hits[score]).to_numpy()[order]
    best = hits[order[weight == pairs.spread(pairs.max(weight))]]
    return best.sort("member_row", *tie_breaks).unique(PAIR, keep="last")


def _distances(explained: pl.DataFrame, search: Search) -> pl.DataFrame:
    leads = search.members.filter("lead").select("set", "member_row")
    rows = explained.select(*PAIR, value="distance").join(leads, on="set")
    return _labelled(rows, category="distance", kind="distance", measure="bp", detail="to the transcript")


def _qtls(keys: pl.DataFrame, search: Search, regional: pl.DataFrame) -> list[pl.DataFrame]:
    value, is_clpp = pl.col("value"), pl.col("measure") == "clpp"
    strong = value >= pl.when(is_clpp).then(STRONG_CLPP).otherwise(STRONG_LLR)
    measurable = pl.when(is_clpp).then(value.log() > LN_CLPP_FLOOR).otherwise(value > LLR_FLOOR)
    parts = []
    for source in search.having("qtl_members"):
        hits = search.qtls(source)
        best = hits.best.filter(~pl.col("trans"), pl.col("measure") != "h4", measurable)
        others = best.filter(pl.when(strong).then(~is_clpp).otherwise(_among(keys)))
        parts.append(hits.with_variant(pl.concat([hits.strong, others])).with_columns(named=source.names_tissues))
    if regional.height:
        at_site = search.members.sort("pip").unique(["set", "site"], keep="last").select("set", "site", "member_row")
        pairs = regional.join(at_site, on=["set", "site"], how="left", maintain_order="left")
        pairs = pairs.with_columns(named=~pl.col("source").str.contains(pl.col("tissue"), literal=True))
        for measure in _MEASURES:
            rows = pairs.with_columns(value=measure, measure=pl.lit(measure)).filter(measurable)
            is_best = pl.int_range(pl.len()) == value.arg_max()
            parts.append(rows.filter(strong | (is_best.over(*PAIR, "kind", "source") & _among(keys))))
    return [
        part.with_columns(
            pl.col("measure").cast(pl.String).replace(_MEASURES),
            pl.col("kind").cast(pl.String),
            value=value.clip(None, LLR_CEILING),
            category=pl.lit("qtl"),
            detail="study",
            strong=strong,
            # More of one splice form is not more of the gene.
            direction=pl.when(pl.col("kind") != "sqtl").then("direction"),
        )
        for part in parts
    ]


def _links(keys: pl.DataFrame, search: Search) -> list[pl.DataFrame]:
    """One row a source and gene, since a source may repeat a link in a thousand samples."""
    parts = []
    for source in search.having("links"):
        hits = search.links(source)
        linked = hits.select(*PAIR, "member_row", "pip").unique(["gene_row", "member_row"])
        strong = linked.group_by(PAIR).agg(strong=pl.col("pip").sum().round(9) >= STRONG_LINK)
        best = _strongest(hits, "quantile", "tissue", "start", "end").join(strong, on=PAIR)
        interval = pl.format("{}:{}-{} ({})", site_chrom("start"), site_pos("start"), site_pos("end"), "build")
        rows = _labelled(best, build=source.build, category="chromatin", kind="link", measure="link score")
        rows = rows.with_columns(value="score", detail=interval, named=source.names_tissues)
        parts.append(rows.filter(pl.col("strong") | _among(keys)))
    return parts


def _consequences(keys: pl.DataFrame, search: Search) -> list[pl.DataFrame]:
    alters = (pl.col("severity") >= ALTERS_PROTEIN) & (pl.col("term") != "likely_synonymous")
    likely = pl.col("pip") >= STRONG_CODING
    listed = alters & (likely | pl.col("in95"))
    hits = search.consequences().with_columns(strong=alters & likely)
    explained, coding = hits.filter(_among(keys)), hits.filter(listed)
    terms = pl.concat([coding, _strongest(explained, "refined_severity", "term", "source").filter(~listed)])
    terms = terms.hstack(search.members.select("ref", "alt", "beta")[terms["member_row"]])
    terms = terms.with_columns(value="refined_severity", detail="term", direction=_direction_of_loss())
    damage = _strongest(explained, "polyphen", "term", "source").with_columns(value="polyphen", detail="term")
    return [
        _labelled(terms, category="pathogenicity", kind="consequence", measure="severity"),
        _labelled(damage.drop("strong"), category="pathogenicity", kind="polyphen", measure="PolyPhen"),
    ]


def _direction_of_loss() -> pl.Expr:
    """The `allele` that breaks a gene means less of it. Only an annotation names it: a position cannot."""
    broken = pl.col("allele")
    alt_is_more = pl.when(broken == pl.col("ref")).then(1).when(broken == pl.col("alt")).then(-1)
    telling = pl.col("term").is_in(_LOSS_OF_FUNCTION) & (pl.col("pip") >= LIKELY_CAUSAL)
    return pl.when(telling).then(sure_sign(pl.col("beta")) * alt_is_more).replace(0, None)
