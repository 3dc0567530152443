"""The figure of one locus, for notebooks and files."""

import base64
import difflib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import polars as pl

from l2g.errors import InputError
from l2g.io.output import new_file
from l2g.report.canvas import WIDTH
from l2g.report.drawing import draw
from l2g.report.selection import Details, numbered
from l2g.tables.output_tables import Findings

FIGURE_FORMATS = (".svg", ".pdf", ".png")
PRINTED_INCHES = 180 / 25.4
"""The width of two columns of a journal."""
DOTS_AN_INCH = 600
_POINTS_AN_INCH = 72
_MOST_COMPARED = 20_000


@dataclass(frozen=True)
class Figure:
    """It shows in a notebook. `svg` is its text."""

    title: str
    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, force: bool = True, inputs: Iterable[object] = ()) -> None:
        """Write SVG, PDF or PNG, by the name's extension. The files in `inputs` are never replaced."""
        content = self._as(figure_format(path))
        with new_file(path, force=force, inputs=inputs) as work:
            work.write_bytes(content)

    def _as(self, extension: str) -> bytes:
        if extension == ".svg":
            return self.svg.encode()
        import vl_convert

        # The converter takes a pixel for a point.
        scale = PRINTED_INCHES * _POINTS_AN_INCH / WIDTH
        printed = re.sub(
            r'\b(width|height)="(\d+)"', lambda size: f'{size[1]}="{int(size[2]) * scale}"', self.svg, count=2
        )
        if extension == ".pdf":
            return vl_convert.svg_to_pdf(printed)
        return vl_convert.svg_to_png(printed, ppi=DOTS_AN_INCH)

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        """Jupyter shows an image even in a notebook that is not trusted, where it hides inline SVG."""
        data = base64.b64encode(self.svg.encode()).decode()
        return f'<img alt="{escape(self.title)}" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'


def figure_format(path: str | os.PathLike[str]) -> str:
    if (extension := Path(path).suffix.lower()) not in FIGURE_FORMATS:
        raise InputError(f"{path}: a figure is saved as SVG, PDF or PNG. End the name with .svg, .pdf or .png.")
    return extension


def locus_figure(findings: Findings, locus: str, study: str | None) -> Figure:
    loci = numbered(findings)
    if study is not None:
        studies = findings.sets.loci["study"].unique(maintain_order=True)
        if study not in studies:
            raise InputError(f"No study is named {study!r}. {_suggest(study, studies)}")
        loci = loci.filter(study=pl.lit(study))
    found = loci.filter(locus=pl.lit(str(locus))).collect()
    if found.is_empty():
        raise InputError(f"No locus is named {locus!r}{f' in {study!r}' if study else ''}. {_hint(loci, str(locus))}")
    if found.height > 1:
        raise InputError(
            f"{found.height:,} studies have a locus named {locus!r}, such as {_some(found['study'].to_list())}. "
            "Choose one with --study, or in Python study=."
        )
    [shown] = Details(findings, found).each_locus()
    return Figure(f"{found['study'][0]}, {locus}", draw(shown, findings.run["build"]))


def _hint(loci: pl.LazyFrame, name: str) -> str:
    """People often give a gene or a variant in place of its locus."""
    place = pl.format("{}:{}", "chrom", "lead_pos")
    names = loci.select("locus", "top_gene", "nearest_gene", "rsid", "lead_variant", place=place).collect()
    others = {"top or nearest gene": ["top_gene", "nearest_gene"], "lead variant": ["rsid", "lead_variant", "place"]}
    for what, columns in others.items():
        own = names.filter(pl.any_horizontal(pl.col(columns).str.to_uppercase() == name.upper()))
        if own.height:
            return f"That is the {what} of {_some(own['locus'].unique(maintain_order=True).to_list())}."
    return _suggest(name, names["locus"].unique(maintain_order=True))


def _suggest(name: str, names: pl.Series) -> str:
    near = names.filter(names.str.contains(name, literal=True)).head(5).to_list()
    if not near:
        alike = names.filter(names.str.starts_with(name[:5])) if len(names) > _MOST_COMPARED else names
        near = difflib.get_close_matches(name, alike.head(_MOST_COMPARED).to_list(), n=5)
    if near:
        return f"Did you mean {_some(near)}?"
    return (
        f"The names are in the table of loci, such as {_some(names.head(3).to_list())}."
        if len(names)
        else "There are none."
    )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:5]))
