"""report.html, and the summary that a notebook shows.

The page holds a list of loci as JSON, and their details in compressed blocks that it opens only when
one is asked for. So the time to open it hardly depends on how much detail there is.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from l2g.report import words
from l2g.report.about import provenance, supplies
from l2g.report.drawing import FONT, draw
from l2g.report.selection import Gene, Item, Locus, Variant, gather, rows_of, strongest
from l2g.report.terms import PARTIAL_TERMS, TERMS
from l2g.tables import CHROMOSOMES
from l2g.tables.output_tables import Findings

MOST_LISTED = 50_000
MOST_DETAILED = 5_000
BLOCK = 50
"""Loci to a compressed block."""
TABLED_VARIANTS = 20
SUMMARY_ROWS = 10
ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common.js", "overview.js", "table.js", "contributions.js", "locus.js", "main.js")
_GENE_FIELDS = Gene._fields[: Gene._fields.index("start")]
"""The rest serve only the figure."""
_NOT_NEAREST = pl.col("top_gene") != pl.col("nearest_gene")


def write_report(findings: Findings, path: Path) -> None:
    listed = strongest(findings, MOST_LISTED)
    style = _asset("report.css")
    script = "\n".join(map(_asset, _SCRIPTS))
    page = _render(
        "report.html",
        **_summary(findings, listed),
        **provenance(findings.run),
        listed=listed.height,
        detailed=min(listed.height, MOST_DETAILED),
        terms=TERMS,
        style=style,
        script=script,
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        # With no "<" in it, no name can end the element that holds it.
        data=_json(_data(findings, listed)).replace("<", "\\u003c"),
        blocks=_blocks(findings, listed.head(MOST_DETAILED)),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def notebook_summary(findings: Findings) -> str:
    return _render("notebook.html", **_summary(findings, strongest(findings, SUMMARY_ROWS)))


def _summary(findings: Findings, best: pl.DataFrame) -> dict[str, Any]:
    counts = findings.loci.select(
        loci=pl.len(),
        confident=(pl.col("top_score") >= 0.5).sum(),
        not_nearest=_NOT_NEAREST.sum(),
        flagged=(pl.col("flags") != "").sum(),
    )
    studies = findings.sets.loci["study"].unique(maintain_order=True)
    return {
        "title": ", ".join(studies) if 0 < len(studies) <= 3 else f"{len(studies):,} studies",
        "build": findings.run["build"],
        "counts": counts.collect(engine="streaming").row(0, named=True),
        "best": best.head(SUMMARY_ROWS).to_dicts(),
        "supplies": list(supplies(findings.run).values()),
    }


def _data(findings: Findings, listed: pl.DataFrame) -> dict[str, Any]:
    """What the scripts read at the start."""
    supplied = {None, *(kind for kind, supply in supplies(findings.run).items() if supply.supplied)}
    ends = dict(findings.genes.group_by("chrom").agg(pl.col("end").max()).iter_rows())
    for chrom, last in listed.drop_nulls("chrom").group_by("chrom").agg(pl.col("lead_pos").max()).iter_rows():
        ends[chrom] = max(ends.get(chrom, 0), last)
    shown = {*CHROMOSOMES[:23], *listed["chrom"].unique()}
    return {
        "build": findings.run["build"],
        "loci": _index(findings, listed).to_dict(as_series=False),
        "detailed": MOST_DETAILED,
        "block": BLOCK,
        "fields": {"genes": _GENE_FIELDS, "variants": Variant._fields, "evidence": Item._fields},
        "chromosomes": [(chrom, ends[chrom]) for chrom in CHROMOSOMES if chrom in shown and chrom in ends],
        "categories": [(term.title, term.meaning) for term in PARTIAL_TERMS],
        "terms": [{"label": term.title, "supplied": not supplied.isdisjoint(term.needs)} for term in TERMS],
        "flags": words.FLAGS,
        "kinds": words.KINDS,
        "font": FONT,
        "colours": {name.lower(): getattr(words, name) for name in ("INK", "MUTED", "RULE", "BLUE", "VERMILION")},
    }


def _index(findings: Findings, listed: pl.DataFrame) -> pl.DataFrame:
    """The table of loci, with what else people search it by: the lead's rsID and the runners-up."""
    leads = findings.sets.members.lazy().filter("lead").select("set", "rsid").collect()
    explained = rows_of(findings.explanations.select("study", "locus", "gene_id"), listed)
    names = findings.genes.select("gene_id", name=pl.coalesce("gene", "gene_id"))
    genes = (
        explained.join(names, on="gene_id", maintain_order="left").group_by("set").agg(others=pl.col("name").slice(1))
    )
    return (
        listed.join(leads, on="set", how="left", maintain_order="left")
        .join(genes, on="set", how="left", maintain_order="left")
        .with_columns(pl.col("top_score").round(6), pl.col("flags").fill_null(""), pl.col("others").fill_null([]))
        .drop("set")
    )


def _blocks(findings: Findings, loci: pl.DataFrame) -> Iterator[str]:
    details = (_detail(locus, findings.run["build"]) for locus in gather(findings, loci))
    while block := list(islice(details, BLOCK)):
        yield base64.b64encode(gzip.compress(_json(block).encode(), compresslevel=3, mtime=0)).decode()


def _detail(locus: Locus, build: str) -> dict[str, Any]:
    return {
        "figure": draw(locus, build),
        "genes": [gene[: len(_GENE_FIELDS)] for gene in locus.genes],
        "variants": locus.variants[:TABLED_VARIANTS],
        "evidence": locus.evidence,
    }


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _render(template: str, **values: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "score": words.score_text}
    return environment.get_template(template).render(values)
