"""What the sources say of the variants of some credible sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.shared_variants import h4_from_pips, log2_h4_h3, shared_sums
from l2g.evidence.source import Source
from l2g.genome.alleles import mask_indels, match_variants
from l2g.genome.consequence import by_position
from l2g.genome.genes import Genes
from l2g.genome.intervals import Ints, distinct, points_within
from l2g.genome.liftover import Chain
from l2g.readers.loci.members import factor_weights
from l2g.tables.evidence_tables import QTL_SIGNALS
from l2g.tables.set_tables import Sets

QTL_HITS = {
    "set": pl.UInt32,
    "measure": pl.Enum(["clpp", "llr", "h4"]),
    "value": pl.Float64,
    **{name: dtype for name, dtype in QTL_SIGNALS.items() if name != "total"},
    "source": pl.String,
}
_BEST = ["set", "gene_row", "kind", "trans", "measure"]


class Search:
    """Some sets' variants. `member_row` is a row of `members`, and `variant_row` one of `variants`."""

    def __init__(self, sets: Sets, genes: Genes, sources: Sequence[Source], chain: Chain | None) -> None:
        self.genes, self.sources, self.chain = genes, sources, chain
        alleles = sets.members.select("site", "ref", "alt").with_row_index("member_row").sort("site")
        if ((pl.col("site") == pl.col("site").shift()) & _alleles_change()).pipe(alleles.select).to_series().any():
            alleles = alleles.sort("site", "ref", "alt")
        fresh = alleles.select(pl.col("site").ne_missing(pl.col("site").shift()) | _alleles_change()).to_series()
        self.variants = alleles.filter(fresh).drop("member_row").with_row_index("variant_row")
        variant_row = np.empty(alleles.height, np.uint32)
        variant_row[alleles["member_row"].to_numpy()] = fresh.cum_sum().to_numpy() - 1
        self.members = sets.members.with_columns(variant_row=variant_row).with_row_index("member_row")
        self._lifted: pl.DataFrame | None = None
        self._annotated: dict[Source, pl.DataFrame] = {}

    def variants_in(self, build: str) -> pl.DataFrame:
        """The variants, sorted by site, in either build. Those that do not lift are left out."""
        if build == self.genes.build:
            return self.variants
        if self._lifted is None:
            assert self.chain is not None
            self._lifted = self.chain.lift(self.variants).drop_nulls("site").sort("site")
        return self._lifted

    def unlifted(self) -> pl.DataFrame:
        """set and the probability in it that could not be looked up in the other build, where there is any."""
        lifted = self.variants_in(self.chain.target if self.chain else self.genes.build)
        lost = (
            self.members.join(lifted, on="variant_row", how="anti")
            if lifted.height < self.variants.height
            else self.members[:0]
        )
        return lost.group_by("set").agg(unlifted=pl.col("pip").sum())

    def having(self, table: str) -> list[Source]:
        return [source for source in self.sources if table in source.stores]

    def links(self, source: Source) -> pl.DataFrame:
        """member_row, with the columns of each link that holds that member."""
        variants = self.variants_in(source.build)
        links = source.at("links", _sites(variants))
        link, row = points_within(links["start"].to_numpy(), links["end"].to_numpy(), variants["site"].to_numpy())
        return self._of_members(
            links[link].with_columns(variant_row=variants["variant_row"].gather(row), source=pl.lit(source.name))
        )

    def consequences(self) -> pl.DataFrame:
        """member_row, gene_row, severity, term, polyphen and source: from VEP, or else by position."""
        parts, unannotated = [], self.variants
        for source in self.having("consequences"):
            if "variants" in source.stores:
                unannotated = unannotated.join(self._known(source), on="variant_row", how="anti")
            parts.append(self._match(source, "consequences").with_columns(source=pl.lit(source.name)))
        guessed = by_position(unannotated, self.genes).with_columns(source=pl.lit("by position"))
        for part in parts:
            guessed = guessed.join(part, on=["variant_row", "gene_row"], how="anti")
        parts.append(guessed.with_columns(polyphen=pl.lit(None, pl.Float32)))
        return self._of_members(
            pl.concat(p.select("variant_row", "gene_row", "severity", "term", "polyphen", "source") for p in parts)
        )

    def qtls(self, source: Source, measures: Sequence[str]) -> "QtlHits":
        """The best signal of each gene and kind at each set, by each measure."""
        shared = self._match(source, "qtl_members")
        signals = source.at("qtl_signals", distinct(shared["signal"].to_numpy()))
        shared = shared.join(signals.select("signal").with_row_index("right"), on="signal")
        blocks = [pl.DataFrame(schema=QTL_HITS).drop("source")]
        totals = pl.lit(pl.Series(np.bincount(self.members["set"], self.members["pip"]))).gather(pl.col("set"))
        formulas = {
            "clpp": pl.col("value"),
            "h4": h4_from_pips(pl.col("value"), totals * pl.col("total")),
            "llr": log2_h4_h3(pl.col("value")),
        }
        for column, served in (("pip", ("clpp", "h4")), ("weight", ("llr",))):
            if not (wanted := [name for name in served if name in measures]) or not shared[column].count():
                continue
            ours = self.members.select("set", "variant_row", factor_weights("set") if column == "weight" else "pip")
            for block in shared_sums(ours, shared.select("right", "variant_row", column)):
                block = block.select("value", *signals[block["right"]], set="left").filter(pl.col("value") > 0)
                for name in wanted:
                    measured = block.with_columns(value=formulas[name], measure=pl.lit(name, QTL_HITS["measure"]))
                    blocks.append(best_qtls(measured.select(blocks[0].columns)))
        return QtlHits(pl.concat(blocks).with_columns(source=pl.lit(source.name)), shared, self.members)

    def _known(self, source: Source) -> pl.DataFrame:
        """variant_row and `swapped`, for the variants in a source's own list."""
        if source not in self._annotated:
            variants = self.variants_in(source.build)
            self._annotated[source] = match_variants(variants, source.at("variants", _sites(variants)))
        return self._annotated[source]

    def _match(self, source: Source, table: str) -> pl.DataFrame:
        variants = self.variants_in(source.build)
        listed = "variants" in source.stores
        if table == "consequences" and not listed:
            variants = mask_indels(variants)
        rows = match_variants(variants, source.at(table, _sites(variants)))
        if listed and rows["swapped"].any():
            # The source's list settles which indel is meant, even if this table has only the other one.
            indel = pl.col("ref").str.len_bytes() != pl.col("alt").str.len_bytes()
            exact = self._known(source).filter(~pl.col("swapped") & indel)["variant_row"]
            rows = rows.filter(~(pl.col("swapped") & pl.col("variant_row").is_in(exact.implode())))
        return rows

    def _of_members(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.members.select("member_row", "variant_row", "set", "pip", "in95").join(rows, on="variant_row")


@dataclass(frozen=True)
class QtlHits:
    best: pl.DataFrame
    """QTL_HITS."""
    shared: pl.DataFrame
    members: pl.DataFrame

    def with_variant(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Some of `best`, with `member_row`: the member that adds most to the pair's CLPP."""
        pairs = (
            hits.select("set", "signal")
            .unique()
            .join(self.shared.select("signal", "variant_row", theirs="pip"), on="signal")
        )
        pairs = pairs.join(self.members.select("set", "variant_row", "member_row", "pip"), on=["set", "variant_row"])
        strongest = pairs.sort(pl.col("pip") * pl.col("theirs"), "member_row").unique(["set", "signal"], keep="last")
        return hits.join(strongest.select("set", "signal", "member_row"), on=["set", "signal"])


def best_qtls(hits: pl.DataFrame) -> pl.DataFrame:
    """One row for each set, gene, kind and measure. Of equal values, the most significant QTL stands."""
    top = hits.filter(pl.col("value") == pl.col("value").max().over(_BEST))
    return top.sort("neglogp", "signal", maintain_order=True).unique(_BEST, keep="last")


def _alleles_change() -> pl.Expr:
    return pl.col("ref").ne_missing(pl.col("ref").shift()) | pl.col("alt").ne_missing(pl.col("alt").shift())


def _sites(variants: pl.DataFrame) -> Ints:
    return variants["site"].to_numpy()
