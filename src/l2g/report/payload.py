"""What the report's scripts read.

A list of loci is read at the start. All else is in compressed blocks that are opened only when asked for, so the
time to open the page hardly depends on how much it holds.
"""

import base64
import gzip
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from typing import Any

import polars as pl

from l2g.genome.genes import former_names
from l2g.report import words
from l2g.report.about import supplies
from l2g.report.canvas import FONT
from l2g.report.drawing import draw
from l2g.report.gene_facts import gene_facts
from l2g.report.selection import Details, rows_of
from l2g.report.terms import PARTIAL_TERMS, TERMS
from l2g.results.independence import rival_calls
from l2g.tables import CHROMOSOMES, QTL_KINDS, site_pos
from l2g.tables.output_tables import Findings

MOST_LISTED = 50_000
MOST_DETAILED = 5_000
MOST_TARGETS = 100_000
MOST_SEARCHED = 500_000
"""Variants, besides the leads."""
MOST_RIVALS = 5
BLOCK = 50
"""Loci to a compressed block."""
TABLED_VARIANTS = 20
_GENE_COLUMNS = ("gene_id", "name", "score", "distance", "nearest", "biotype", "partial", "terms", "facts")
_SEARCHED_FOR = {*QTL_KINDS, "link", "polyphen"}
"""Evidence at a set's variants, of which a gene may have none."""
_MEGABASES = (249, 243, 198, 191, 182, 171, 159, 146, 141, 136, 135, 134, 115, 107, 103, 90, 83, 80, 59, 64, 48, 51,
              156, 59, 1)  # fmt: skip
"""The length of each of CHROMOSOMES, near enough in either build for a plot of the whole genome."""


class Payload:
    def __init__(self, findings: Findings, listed: pl.DataFrame) -> None:
        """`listed` are the loci to show, best first."""
        self.findings, self.listed = findings, listed
        self.candidates = rows_of(findings.scores.select("study", "locus", "gene_id", "gene", "score", "rank"), listed)
        explained = rows_of(findings.explanations.select("study", "locus", "gene_id"), listed)
        self.calls = self.candidates.join(explained, on=["set", "gene_id"], how="semi", maintain_order="left")

    def at_start(self, title: str) -> str:
        findings, variants = self.findings, int(self.listed["n_variants"].sum())
        about = {
            "title": title,
            "build": findings.run["build"],
            "detailed": MOST_DETAILED,
            "block": BLOCK,
            "variants": variants,
            "searched": min(variants, MOST_SEARCHED + self.listed.height),
            "saved": {"loci": self.listed.columns[1:], "genes": findings.targets.collect_schema().names()},
            "chromosomes": self._chromosomes(),
            "terms": self._terms(),
            "partial": [term.column for term in PARTIAL_TERMS],
            "flags": words.FLAGS,
            "changedWinner": words.CHANGED_WINNER,
            "kinds": words.KINDS,
            "font": FONT,
            "colours": words.SCRIPT_COLOURS,
        }
        return f'{{"loci":{_columns(self._loci())},{_json(about)[1:]}'

    def blocks(self) -> Iterator[tuple[str, str]]:
        """The name and the text of each. One is compressed while the next is drawn."""
        with ThreadPoolExecutor(1) as aside:
            packing = [(name, aside.submit(_packed, text)) for name, text in self._block_texts()]
        return ((name, packed.result()) for name, packed in packing)

    def _block_texts(self) -> Iterator[tuple[str, str]]:
        calls = self.calls.sort("score", descending=True, maintain_order=True)
        tables = {
            "names": self._names(),
            "variants": self._variants(),
            "targets": self._targets(),
            "calls": calls.select("set", "gene_id", "rank", pl.col("score").round(4)),
        }
        yield from ((name, _columns(table)) for name, table in tables.items())
        details = _details(self.findings, self.listed.head(MOST_DETAILED))
        for number in count():
            if not (block := list(islice(details, BLOCK))):
                return
            yield str(number), f"[{','.join(block)}]"

    def _chromosomes(self) -> list[tuple[str, int]]:
        """Each with its length. Y and MT are left out unless they have a locus."""
        leads = dict(self.listed.drop_nulls("chrom").group_by("chrom").agg(pl.col("lead_pos").max()).iter_rows())
        lengths = zip(CHROMOSOMES, _MEGABASES, strict=True)
        return [
            (chrom, max(megabases * 1_000_000, leads.get(chrom, 0)))
            for chrom, megabases in lengths
            if chrom in leads or chrom not in ("Y", "MT")
        ]

    def _terms(self) -> list[dict[str, Any]]:
        kinds = supplies(self.findings.run)
        supplied = {None, *(kind for kind, supply in kinds.items() if supply.supplied)}
        return [
            {
                **{name: getattr(term, name) for name in ("column", "title", "meaning", "category")},
                "supplied": bool(term.needs & supplied) or term.needs.isdisjoint(kinds),
                "searched": bool(term.needs & _SEARCHED_FOR),
            }
            for term in TERMS
        ]

    def _loci(self) -> pl.DataFrame:
        """The table of loci, with each one's other explained genes and its rivals in other studies."""
        others = self.calls.filter(pl.col("rank") > 1).group_by("set").agg(others="gene")
        return (
            self.listed.join(others, on="set", how="left", maintain_order="left")
            .join(self._rivals(), on="set", how="left", maintain_order="left")
            .with_columns(pl.col("top_score").round(6), pl.col("flags").fill_null(""), pl.col("others").fill_null([]))
        )

    def _rivals(self) -> pl.DataFrame:
        """For each other top gene that a signal has elsewhere, the locus that most surely shares it."""
        pairs = rival_calls(self.findings.sets, self.listed)
        pairs = pairs.join(self.listed.select("top_gene", other_set="set"), on="other_set", maintain_order="left")
        pairs = pairs.sort("clpp", descending=True, maintain_order=True)
        surest = pairs.unique(["set", "top_gene"], keep="first", maintain_order=True)
        return surest.group_by("set").agg(rivals=pl.col("other_set").head(MOST_RIVALS))

    def _names(self) -> pl.DataFrame:
        """Each gene that is a candidate or has evidence, with its former names and those loci."""
        with_evidence = rows_of(self.findings.evidence.select("study", "locus", "gene_id", "gene"), self.listed)
        pairs = pl.concat([self.candidates.select(with_evidence.columns), with_evidence])
        genes = pairs.group_by("gene_id").agg(pl.col("gene").first(), sets=pl.col("set").unique().sort())
        former = former_names().join(genes, on="gene_id", how="semi", maintain_order="left")
        named = genes.join(former.group_by("gene_id").agg(former="name"), on="gene_id", how="left")
        return named.with_columns(pl.col("former").fill_null([])).sort("gene_id")

    def _variants(self) -> pl.DataFrame:
        """Each set's positions, as steps from one to the next since those pack smaller, and its rsIDs' numbers."""
        likeliest = pl.col("pip").rank("ordinal", descending=True) <= MOST_SEARCHED
        members = self.findings.sets.members_of(self.listed["set"]).lazy()
        members = members.filter(pl.col("lead") | likeliest).sort("set", "site")
        number = pl.col("rsid").str.strip_prefix("rs").str.to_integer(strict=False)
        by_set = members.select("set", pos=site_pos(), rsids=number).group_by("set", maintain_order=True)
        steps = pl.col("pos") - pl.col("pos").shift(fill_value=0)
        return by_set.agg(pl.col("rsids").drop_nulls(), steps=steps).collect()

    def _targets(self) -> pl.DataFrame:
        best = self.findings.targets.with_row_index("row").top_k(
            MOST_TARGETS, by=["combined_score", "row"], reverse=[False, True]
        )
        best = best.sort("combined_score", "row", descending=[True, False]).drop("row")
        return best.with_columns(pl.col("best_score", "combined_score").round(6)).collect(engine="streaming")


def _details(findings: Findings, loci: pl.DataFrame) -> Iterator[str]:
    """For each locus, as JSON: its figure, and its tables of genes, variants and evidence."""
    details = Details(findings, loci)
    facts = gene_facts(findings, details.genes.filter("explained")["gene_id"]).with_columns(explained=True)
    candidates = details.genes.join(facts, on=["gene_id", "explained"], how="left", maintain_order="left")
    tables = [
        candidates.select("set", *_GENE_COLUMNS),
        details.variants.select("set", "name", "rsid", "pip").group_by("set").head(TABLED_VARIANTS),
        details.evidence,
    ]
    genes, variants, evidence = (_columns_by_set(table, loci) for table in tables)
    for locus, *own in zip(details.each_locus(), genes, variants, evidence, strict=True):
        yield f"[{_json(draw(locus, findings.run['build']))},{','.join(own)}]"


def _columns_by_set(table: pl.DataFrame, loci: pl.DataFrame) -> list[str]:
    """As `_columns`, for the rows of each locus."""
    lists = loci.select("set").join(table.group_by("set").agg(pl.all()), on="set", how="left", maintain_order="left")
    return lists.select(pl.struct(pl.exclude("set").fill_null([])).struct.json_encode()).to_series().to_list()


def _columns(table: pl.DataFrame) -> str:
    """As a JSON object of arrays."""
    return table.select(pl.all().implode()).write_ndjson().rstrip()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()
