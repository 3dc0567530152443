"""What the sources say of the variants of some credible sets."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from l2g.colocalisation.direction import sure_sign
from l2g.evidence.qtl_hits import QtlHits, colocalise
from l2g.evidence.source import Source
from l2g.genome.alleles import mask_indels, match_variants
from l2g.genome.consequence import by_position
from l2g.genome.genes import Genes
from l2g.genome.intervals import distinct, points_within
from l2g.genome.liftover import Chain
from l2g.tables import conform
from l2g.tables.set_tables import Sets

EFFECTS = {
    "variant_row": pl.UInt32,
    "gene_row": pl.UInt32,
    "severity": pl.Float32,
    "refined_severity": pl.Float32,  # differs only for a coding substitution that is judged by its position
    "term": pl.String,
    "polyphen": pl.Float32,
    "allele": pl.String,  # the one that has the consequence, as the input spells it; null when unsure
    "source": pl.String,
}


class Search:
    """Some sets' variants. `member_row` is a row of `members`, and `variant_row` one of `variants`.

    It remembers its answers, since both the features and the table of evidence ask for them.
    """

    def __init__(self, sets: Sets, genes: Genes, sources: Sequence[Source], chain: Chain | None) -> None:
        self.genes, self.sources, self.chain = genes, sources, chain
        self.variants, variant_row = _distinct_variants(sets.members)
        self.members = sets.members.with_columns(variant_row=variant_row).with_row_index("member_row")
        # No cached_property, which in Python 3.11 makes every other shard wait for this one's answer.
        self._lifted = chain.lift(self.variants).drop_nulls("site").sort("site") if chain else self.variants
        self._consequences: pl.DataFrame | None = None
        self._links: dict[Source, pl.DataFrame] = {}
        self._qtls: dict[Source, QtlHits] = {}
        self._annotated: dict[Source, pl.DataFrame] = {}

    def variants_in(self, build: str) -> pl.DataFrame:
        """The variants, sorted by site, in either build. Those that do not lift are left out."""
        return self.variants if build == self.genes.build else self._lifted

    def unlifted(self) -> pl.DataFrame:
        """set and the probability in it that could not be looked up in the other build, where there is any."""
        lost = self.members.join(self._lifted, on="variant_row", how="anti") if self.chain else self.members[:0]
        return lost.group_by("set").agg(unlifted=pl.col("pip").sum())

    def having(self, table: str) -> list[Source]:
        return [source for source in self.sources if table in source.stores]

    def links(self, source: Source) -> pl.DataFrame:
        """member_row, with the columns of each link that holds that member."""
        if source not in self._links:
            variants = self.variants_in(source.build)
            sites = variants["site"].to_numpy()
            links = source.at("links", sites)
            link, row = points_within(links["start"].to_numpy(), links["end"].to_numpy(), sites)
            held = links[link].with_columns(variant_row=variants["variant_row"].gather(row), source=pl.lit(source.name))
            self._links[source] = self._of_members(held)
        return self._links[source]

    def consequences(self) -> pl.DataFrame:
        """member_row, with the columns of EFFECTS: from VEP, or else by position."""
        if self._consequences is None:
            self._consequences = self._of_members(self._effects())
        return self._consequences

    def _effects(self) -> pl.DataFrame:
        parts, unannotated = [], self.variants
        for source in self.having("consequences"):
            if "variants" in source.stores:
                unannotated = unannotated.join(self._known(source), on="variant_row", how="anti")
            rows = self._match(source, "consequences", stated=pl.col("alt").is_not_null())
            parts.append(rows.with_columns(self._allele(rows), refined_severity="severity", source=pl.lit(source.name)))
        guessed = by_position(unannotated, self.genes).with_columns(source=pl.lit("by position"))
        for part in parts:
            guessed = guessed.join(part, on=["variant_row", "gene_row"], how="anti")
        return pl.concat(conform(part, EFFECTS) for part in (*parts, guessed))

    def _allele(self, rows: pl.DataFrame) -> pl.Series:
        """Which of the input's own alleles is the annotated one. A/T and C/G read the same on either strand."""
        own = self.variants[rows["variant_row"]].with_columns(rows["swapped"], rows["stated"])
        sure = pl.col("stated") & ~pl.concat_str("ref", "alt").is_in(["AT", "TA", "CG", "GC"])
        return own.select(allele=pl.when(sure).then(pl.when("swapped").then("ref").otherwise("alt"))).to_series()

    def qtls(self, source: Source) -> QtlHits:
        if source not in self._qtls:
            shared = self._match(source, "qtl_members", sign=sure_sign(pl.col("beta")))
            signals = source.at("qtl_signals", distinct(shared["signal"].to_numpy()))
            self._qtls[source] = colocalise(self.members, shared, signals, source.name)
        return self._qtls[source]

    def _known(self, source: Source) -> pl.DataFrame:
        """variant_row and `swapped`, for the variants in a source's own list."""
        if source not in self._annotated:
            variants = self.variants_in(source.build)
            self._annotated[source] = match_variants(variants, source.at("variants", variants["site"].to_numpy()))
        return self._annotated[source]

    def _match(self, source: Source, table: str, **from_theirs: pl.Expr) -> pl.DataFrame:
        """The rows at our variants. `from_theirs` are more columns, worked out while the source's alleles are there."""
        variants = self.variants_in(source.build)
        listed = "variants" in source.stores
        if table == "consequences" and not listed:
            variants = mask_indels(variants)
        theirs = source.at(table, variants["site"].to_numpy())
        rows = match_variants(variants, theirs.with_columns(**from_theirs))
        if listed and rows["swapped"].any():
            # The source's list settles which indel is meant, even if this table has only the other one.
            indel = pl.col("ref").str.len_bytes() != pl.col("alt").str.len_bytes()
            exact = self._known(source).filter(~pl.col("swapped") & indel)["variant_row"]
            rows = rows.filter(~(pl.col("swapped") & pl.col("variant_row").is_in(exact.implode())))
        return rows

    def _of_members(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.members.select("member_row", "variant_row", "set", "pip", "in95").join(rows, on="variant_row")


def _distinct_variants(members: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """The members' variants, sorted by site, and each member's row among them."""
    new_site, new_ref, new_alt = (pl.col(name).ne_missing(pl.col(name).shift()) for name in ("site", "ref", "alt"))
    alleles = members.select("site", "ref", "alt").with_row_index("member_row").sort("site")
    # Sorting text is slow, and needed only if some site has several variants.
    if alleles.select((~new_site & (new_ref | new_alt)).any()).item():
        alleles = alleles.sort("site", "ref", "alt")
    first = alleles.select(new_site | new_ref | new_alt).to_series()
    variant_row = np.empty(alleles.height, np.uint32)
    variant_row[alleles["member_row"].to_numpy()] = first.cum_sum().to_numpy() - 1
    return alleles.filter(first).drop("member_row").with_row_index("variant_row"), variant_row
