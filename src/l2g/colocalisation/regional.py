"""GWAS signals against signals whose whole regions are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from l2g.colocalisation.direction import aligned_sign
from l2g.colocalisation.hypotheses import HYPOTHESES, MIN_OVERLAP, Priors, Side, compare
from l2g.colocalisation.qtl_rows import NearbyRows
from l2g.colocalisation.qtl_signals import RegionalSignals, qtl_signals
from l2g.colocalisation.set_pairs import sum_pairs, weighted_members
from l2g.errors import InputError
from l2g.genome.alleles import match_variants
from l2g.genome.genes import Genes
from l2g.genome.liftover import Chain
from l2g.io.intake import Table
from l2g.io.ledger import Ledger, progress
from l2g.io.tasks import cores, run_tasks
from l2g.readers.annotation.chains import chain_from
from l2g.readers.evidence.qtl_sets import CIS
from l2g.tables import SPAN, Schema, conform
from l2g.tables.evidence_tables import QTL_PAIRS
from l2g.tables.grouping import Runs, numbered
from l2g.tables.set_tables import Sets

PAIRS: Schema = {
    "first": pl.UInt32,  # the GWAS's set
    "qtl_study": pl.String,
    "tissue": pl.String,
    "qtl": pl.String,  # the signal's name
    "gene_id": pl.String,  # as the file names the gene
    "method": pl.String,  # of the QTL's Bayes factors
    "real": pl.Boolean,  # whether the QTL has a signal at all
    "neglogp": pl.Float64,
    "n_variants": pl.Int64,
    **dict.fromkeys((*HYPOTHESES, "llr", "overlap", "clpp"), pl.Float64),
    "direction": pl.Int8,
    "site": pl.Int64,  # the member of the set that adds most to CLPP, in the input's build
    "qtl_flags": pl.String,
}
_VARIANT = ["site", "ref", "alt"]
_LEAST_H4 = 0.05
"""For a direction. Under it the signs agree or differ only through LD between two causes."""
_MAX_THREADS = 4
"""Each holds a chromosome's rows."""


@dataclass(frozen=True)
class GwasSignals:
    members: pl.DataFrame
    """As `weighted_members` gives them."""
    regions: pl.DataFrame
    """first, site, ref, alt, lbf and beta, for the sets whose whole regions are known, one after another."""

    @classmethod
    def of(cls, sets: Sets, factors: pl.DataFrame | None) -> "GwasSignals":
        members = weighted_members(sets)
        if factors is None:
            return cls(members, members.clear().select("first", *_VARIANT, "beta", lbf="pip"))
        numbers, firsts = numbered(names := factors.select("study", "locus"))
        found = names[firsts].join(sets.loci, on=names.columns, how="left", maintain_order="left")
        regions = factors.select(*_VARIANT, "beta", "lbf", first=found["set"].cast(pl.Int64).gather(numbers))
        return cls(members, regions.drop_nulls("first"))

    def lifted(self, build: str, chains: Sequence[Chain], name: str, ledger: Ledger) -> "GwasSignals":
        """Out of `build`, into that of the file with this `name`."""
        chain = chain_from(build, chains, name)
        members = chain.lift(self.members)
        ledger.count(name, "credible-set variant not lifted to it", members["site"].null_count())
        return GwasSignals(members, chain.lift(self.regions))

    def on(self, chromosome: int) -> "GwasSignals":
        """The sets with a member on the chromosome, whole."""
        here = pl.col("site").is_between(chromosome * SPAN, (chromosome + 1) * SPAN)
        own = pl.col("first").is_in(self.members.filter(here)["first"].unique().implode())
        return GwasSignals(self.members.filter(own), self.regions.filter(own))


def with_qtl_regions(
    table: Table, gwas: GwasSignals, build: str, priors: Priors, trait_sd: float | None = None
) -> pl.DataFrame:
    """PAIRS: each set against each QTL signal with which it shares a variant. Both are in `build`."""
    table.ledger.note(f"Read {table.name} as {table.layout.name}.")
    sites = gwas.members["site"].drop_nulls().unique().sort().to_numpy()

    def work(nearby: NearbyRows, chromosome: int) -> tuple[Ledger, list[pl.DataFrame]]:
        own = replace(table, ledger=Ledger())
        qtls = qtl_signals(own, nearby.on(chromosome), sites, trait_sd)
        return own.ledger, [with_regions(gwas.on(chromosome), qtls, priors)] if qtls else []

    parts = []
    with NearbyRows(table, sites, build) as nearby:
        done = run_tasks(work, sorted(nearby.chromosomes), shared=nearby, threads=min(cores(), _MAX_THREADS))
        for ledger, pairs in progress(done, f"{table.name}, chromosomes done", len(nearby.chromosomes)):
            table.ledger.absorb(ledger)
            parts += pairs
    if len(sites) and not parts:
        table.ledger.note(f"{table.name} has no usable variant near any locus.")
    return pl.concat([pl.DataFrame(schema=PAIRS), *parts])


def with_regions(gwas: GwasSignals, theirs: RegionalSignals, priors: Priors) -> pl.DataFrame:
    """PAIRS on one chromosome. CLPP uses our credible set alone, and so does H4 for a set with no region."""
    pairs = sum_pairs(_shared(_matched(gwas.members, theirs.variants), theirs), priors)
    if gwas.regions.height:
        ours, sets = side_of(_matched(gwas.regions, theirs.variants))
        whole = compare(ours, theirs.side, priors)
        whole = whole.with_columns(first=sets.gather(whole["first"]))
        whole = whole.join(pairs.select("first", "second", "clpp", "site"), on=["first", "second"], how="left")
        others = pairs.filter(~pl.col("first").is_in(sets.implode()))
        pairs = pl.concat([whole, others], how="diagonal")
    pairs = pairs.join(theirs.signals, on="second").with_columns(pl.col("clpp").fill_null(0))
    distinct_causes = (pl.col("h4") < _LEAST_H4).fill_null(False)
    pairs = pairs.with_columns(pl.when(~distinct_causes).then("direction"))
    return conform(pairs, PAIRS).sort("first", "qtl_study", "tissue", "qtl", "gene_id", "clpp")


def side_of(regions: pl.DataFrame) -> tuple[Side, pl.Series]:
    """From a GWAS's regions with `variant` and `sign`: their side, and the set that each of its signals is."""
    runs = Runs.of(regions["first"].to_numpy())
    side = Side.of(runs, regions["variant"].to_numpy(), regions["lbf"].to_numpy(), regions["sign"].to_numpy().take)
    return side, regions["first"].gather(runs.starts)


def regional_pairs(
    table: Table,
    *,
    kind: str,
    table_build: str | None,
    sets: Sets,
    factors: pl.DataFrame | None,
    build: str,
    genes: Genes,
    chains: Sequence[Chain],
) -> pl.DataFrame:
    """QTL_PAIRS, for the cis QTLs that have a signal."""
    gwas = GwasSignals.of(sets, factors)
    if table_build and table_build != build:
        gwas = gwas.lifted(build, chains, table.name, table.ledger)
    pairs = with_qtl_regions(table, gwas, table_build or build, Priors()).rename({"first": "set"})
    # An assay of a complex, such as IL12A_IL12B, is evidence for whichever of its genes is near.
    whole_name = pl.lit(genes.find(pairs["gene_id"])).is_not_null()
    parts = pl.when(whole_name).then(pl.concat_list("gene_id")).otherwise(pl.col("gene_id").str.split("_"))
    pairs = pairs.with_columns(gene_id=parts).explode("gene_id")
    pairs = pairs.with_columns(genes.find(pairs["gene_id"]))
    if not pairs["gene_row"].count() and pairs["gene_id"].n_unique() >= 10:
        raise InputError(
            f"{table.name}: {pairs['gene_id'][0]!r} is not a known gene, nor is any other near the loci. "
            "Give Ensembl gene ids or HGNC symbols in a column gene_id."
        )
    pairs = pairs.filter("real")
    unknown = pairs.filter(pl.col("gene_row").is_null())["qtl"].n_unique()
    table.ledger.count(table.name, "signal of an unknown gene", unknown)
    leads = sets.members.filter("lead").select("set", lead_site="site")
    pairs = pairs.drop_nulls("gene_row").join(leads, on="set", maintain_order="left")
    trans = (pairs["lead_site"] - pl.Series(genes.tss[pairs["gene_row"].to_numpy()])).abs() > CIS
    pairs = table.ledger.drop(table.name, pairs, trans, "trans QTL")
    trusted = (pl.col("overlap") >= MIN_OVERLAP).fill_null(True)
    pairs = pairs.with_columns(
        pl.when(trusted).then(pl.col("llr", "h4", "direction")),
        kind=pl.lit(kind),
        source=pl.lit(table.stem),
        study="qtl_study",
        site=pl.coalesce("site", "lead_site"),
    )
    return conform(pairs.filter((pl.col("clpp") > 0) | pl.col("llr").is_not_null()), QTL_PAIRS)


def _matched(rows: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    """GWAS rows with the number of their `variant` among the others', and their `sign` for its `alt`.

    Those that the others lack get the number after the last.
    """
    numbers, firsts = numbered(rows.select(_VARIANT))
    distinct = rows.select(_VARIANT)[firsts].with_row_index("variant_row")
    found = match_variants(distinct, variants.with_row_index("variant"))
    if found["variant_row"].n_unique() < found.height:
        # A variant with no alleles at a site with several could be any of them.
        closest = pl.col("swapped") == pl.col("swapped").min().over("variant_row")
        found = found.filter(closest).unique("variant_row", keep="none")
    variant, swapped = np.full(distinct.height, variants.height, np.int32), np.zeros(distinct.height, bool)
    variant[found["variant_row"]], swapped[found["variant_row"]] = found["variant"], found["swapped"]
    rows = rows.with_columns(variant=variant[numbers], swapped=swapped[numbers])
    if found["variant"].n_unique() < found.height:
        # One study may list TG/T and T/TG where the other has one of them.
        rival = pl.col("swapped").cast(pl.Int8).rank("ordinal").over("first", "variant") > 1
        rows = rows.with_columns(variant=pl.when(rival).then(variants.height).otherwise("variant"))
    return rows.with_columns(sign=aligned_sign(pl.col("beta")))


def _shared(members: pl.DataFrame, theirs: RegionalSignals) -> pl.DataFrame:
    """What `sum_pairs` takes. A whole region holds all of its signal, so its posterior is its weight."""
    side, wanted = theirs.side, np.zeros(theirs.variants.height + 1, bool)
    wanted[members["variant"].to_numpy()] = True
    entries = np.flatnonzero(wanted.take(side.variant))
    signs = np.zeros(len(side.pip), np.int8)
    signs[side.proxies] = side.signs
    columns = {"variant": side.variant[entries], "their_pip": side.pip[entries], "their_sign": signs[entries]}
    found = pl.DataFrame(columns).with_columns(
        second=side.signals.holding(entries), their_weight="their_pip", their_total=1.0
    )
    return members.join(found, on="variant", maintain_order="left_right")
