"""report.html, and the summary that a notebook shows."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import polars as pl

from l2g.report import payload
from l2g.report.about import provenance, supplies
from l2g.report.selection import strongest
from l2g.report.terms import TERMS
from l2g.report.words import score_text
from l2g.tables.output_tables import Findings

SUMMARY_ROWS = 10
ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (
    *("elements", "data", "values", "address", "links", "saving", "table"),
    *("overview", "search", "lists", "listing", "filters"),
    *("reasons", "contributions", "evidence", "comparison", "candidates", "locus", "gene", "main"),
)
_NOT_NEAREST = pl.col("top_gene") != pl.col("nearest_gene")


def write_report(findings: Findings, path: Path) -> None:
    listed = strongest(findings, payload.MOST_LISTED)
    content, summary = payload.Payload(findings, listed), _summary(findings, listed)
    style = _asset("report.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = _render(
        "report.html",
        **summary,
        **provenance(findings.run),
        listed=listed.height,
        detailed=min(listed.height, payload.MOST_DETAILED),
        targets=findings.targets.select(pl.len()).collect().item(),
        most_targets=payload.MOST_TARGETS,
        terms=TERMS,
        style=style,
        script=script,
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        # With no "<" in it, no name can end the element that holds it.
        data=content.at_start(summary["title"]).replace("<", "\\u003c"),
        blocks=content.blocks(),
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
    environment.filters |= {"count": "{:,}".format, "score": score_text}
    return environment.get_template(template).render(values)
