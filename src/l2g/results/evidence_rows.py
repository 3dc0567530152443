"""evidence.tsv: what lies behind a gene at a locus, straight from the search that its features came from."""

from collections.abc import Sequence

import polars as pl

from l2g.evidence.search import QTL_HITS, Search, best_qtls
from l2g.genome.genes import Genes
from l2g.matrix.catalog import LLR_CEILING, LLR_FLOOR, LN_CLPP_FLOOR
from l2g.matrix.qtl import Regional
from l2g.results.ranking import with_names
from l2g.tables import QTL_KINDS, conform, site_chrom, site_pos, variant_name
from l2g.tables.output_tables import EVIDENCE
from l2g.tables.set_tables import Sets

PAIR = ["set", "gene_row"]
_ITEMS = {
    **dict.fromkeys((*PAIR, "member_row"), pl.UInt32),
    **{name: EVIDENCE[name] for name in ("category", "kind", "source", "tissue", "measure", "value", "detail")},
}
_KINDS = pl.Enum(["distance", *QTL_KINDS, "link", "consequence", "polyphen"])
_MEASURES = {"clpp": "CLPP", "llr": "log2(H4/H3)"}


def local_evidence(pairs: pl.DataFrame, search: Search, regional: Regional, measures: Sequence[str]) -> pl.DataFrame:
    """The strongest item of each kind behind some pairs (set, gene_row, distance)."""
    keys = pairs.select(PAIR)
    parts = [
        _distances(pairs, search),
        *_qtls(keys, search, regional, measures),
        *_links(keys, search),
        *_consequences(keys, search),
    ]
    items = pl.concat(conform(part, _ITEMS) for part in parts)
    items = items.sort(pl.col("kind").cast(_KINDS), "measure", -pl.col("value"), "source", "tissue")
    variants = search.members[items["member_row"]].select("rsid", "pip", variant=variant_name())
    return items.drop("member_row").hstack(variants)


def evidence_table(
    keys: pl.DataFrame, local: pl.DataFrame, partners: pl.DataFrame | None, sets: Sets, genes: Genes
) -> pl.DataFrame:
    """A shard's evidence with that of trait context, gene by gene in the order of `keys`."""
    if partners is not None:
        own = partners.filter(pl.col("set").is_between(pl.lit(keys["set"].min()), pl.lit(keys["set"].max())))
        local = pl.concat([local, _labelled(own, category="context")], how="diagonal_relaxed")
    rows = with_names(keys.join(local, on=PAIR, maintain_order="left_right"), sets, genes)
    return conform(rows, EVIDENCE).with_columns(pl.col("value").round_sig_figs(6))


def _labelled(rows: pl.DataFrame, **labels: str) -> pl.DataFrame:
    return rows.with_columns(pl.lit(text).alias(name) for name, text in labels.items())


def _strongest(hits: pl.DataFrame, keys: pl.DataFrame, score: str, *tie_breaks: str) -> pl.DataFrame:
    """For some pairs, the hit with the largest PIP times score."""
    hits = hits.filter(pl.col(score) > 0).join(keys, on=PAIR, how="semi")
    return hits.sort(pl.col("pip") * pl.col(score), "member_row", *tie_breaks).unique(PAIR, keep="last")


def _distances(pairs: pl.DataFrame, search: Search) -> pl.DataFrame:
    leads = search.members.filter("lead").select("set", "member_row")
    rows = pairs.select(*PAIR, value="distance").join(leads, on="set")
    return _labelled(rows, category="distance", kind="distance", measure="bp", detail="to the transcript")


def _qtls(keys: pl.DataFrame, search: Search, regional: Regional, measures: Sequence[str]) -> list[pl.DataFrame]:
    found = [search.qtls(source, measures) for source in search.having("qtl_members")]
    parts = [*(hits.best for hits in found), *([regional.hits()] if regional.pairs.height else [])]
    if not parts:
        return []
    hits = pl.concat(conform(part, QTL_HITS).with_columns(part=number) for number, part in enumerate(parts))
    value, is_clpp = pl.col("value"), pl.col("measure") == "clpp"
    measurable = pl.when(is_clpp).then(value.log() > LN_CLPP_FLOOR).otherwise(value > LLR_FLOOR)
    hits = hits.filter(~pl.col("trans"), measurable).join(keys, on=PAIR, how="semi", maintain_order="left")
    # A list of leads with no tissue can edge out the same QTL in a named one, which tells a reader more.
    named = best_qtls(hits.filter(pl.col("tissue") != pl.col("source")))
    chosen = pl.concat([best_qtls(hits), named]).unique([*PAIR, "kind", "measure", "part"], keep="first")
    traced = [source.with_variant(chosen.filter(part=number)) for number, source in enumerate(found)]
    if regional.pairs.height:
        rest = chosen.filter(part=len(found))
        at_site = search.members.sort("pip").unique(["set", "site"], keep="last").select("set", "site", "member_row")
        rest = rest.with_columns(regional.pairs["site"].gather(rest["signal"]))
        traced.append(rest.join(at_site, on=["set", "site"], how="left"))
    return [
        part.with_columns(
            pl.col("measure").cast(pl.String).replace(_MEASURES),
            value=pl.when(is_clpp).then(value).otherwise(value.clip(None, LLR_CEILING)),
            category=pl.lit("qtl"),
            detail="study",
        )
        for part in traced
    ]


def _links(keys: pl.DataFrame, search: Search) -> list[pl.DataFrame]:
    found = [_labelled(search.links(source), build=source.build) for source in search.having("links")]
    if not found:
        return []
    best = _strongest(pl.concat(found), keys, "quantile", "source", "tissue", "start", "end")
    interval = pl.format("{}:{}-{} ({})", site_chrom("start"), site_pos("start"), site_pos("end"), "build")
    rows = best.with_columns(value="score", detail=interval)
    return [_labelled(rows, category="chromatin", kind="link", measure="link score")]


def _consequences(keys: pl.DataFrame, search: Search) -> list[pl.DataFrame]:
    hits, parts = search.consequences(), []
    for kind, score, measure in (("consequence", "severity", "severity"), ("polyphen", "polyphen", "PolyPhen")):
        rows = _strongest(hits, keys, score, "term", "source").with_columns(value=score, detail="term")
        parts.append(_labelled(rows, category="pathogenicity", kind=kind, measure=measure))
    return parts
