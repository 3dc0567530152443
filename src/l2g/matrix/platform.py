"""The 31 features of the Open Targets Platform (gentropy 3.4.0), from the same evidence as our own."""

import numpy as np
import polars as pl

from l2g.evidence.qtl_hits import QTL_HITS
from l2g.evidence.search import Search
from l2g.genome.intervals import gap, points_within
from l2g.matrix.candidates import candidates, lead_sites, with_distance
from l2g.matrix.distance import Mass
from l2g.matrix.grid import Floats, Grid
from l2g.tables import QTL_KINDS, WINDOW, conform
from l2g.tables.set_tables import Sets

_COLOC = [f"{kind[0]}QtlColoc{measure}Maximum" for measure in ("Clpp", "H4") for kind in QTL_KINDS]
_DISTANCE = ("distanceSentinelFootprint", "distanceFootprintMean", "distanceTssMean", "distanceSentinelTss")
PLATFORM_FEATURES = (
    *_COLOC,
    *(f"{name}Neighbourhood" for name in _COLOC),
    *(name + form for name in (*_DISTANCE, "vepMaximum", "vepMean", "e2gMean") for form in ("", "Neighbourhood")),
    "geneCount500kb",
    "proteinGeneCount500kb",
    "credibleSetConfidence",
    "transPQtlColocH4Maximum",
    "transPQtlColocH4MaximumNeighbourhood",
)


def platform_features(sets: Sets, search: Search, interactions: pl.DataFrame | None) -> pl.DataFrame:
    """set, gene_row, the features and isProteinCoding. Features whose evidence was not supplied are null.

    As there, a gene of any biotype has a row if it is near a member, or colocalises or is linked at any distance.
    `interactions` has columns gene_row and partner, each pair both ways round.
    """
    genes = search.genes
    found = [search.qtls(source).best for source in search.having("qtl_members")]
    qtls = pl.concat([pl.DataFrame(schema=QTL_HITS), *found])
    cis = qtls.filter(~pl.col("trans"))
    links = [search.links(source).filter(pl.col("pip") >= 0.001) for source in search.having("links")]
    rows = pl.concat(hits.select("set", "gene_row") for hits in (candidates(sets, genes, coding=False), cis, *links))
    rows = rows.unique().sort("set", "gene_row")
    grid = Grid(sets, genes, with_distance(sets, genes, rows["set"].to_numpy(), rows["gene_row"].to_numpy()))

    def largest(hits: pl.DataFrame, column: str) -> Floats:
        return grid.spread(grid.place(hits).group_by("row").agg(pl.col(column).max()), column)

    values, members_near = _distances(grid)
    for kind in {kind for source in search.sources for kind in source.kinds} & set(QTL_KINDS):
        for measure in ("clpp", "h4"):
            name = f"{kind[0]}QtlColoc{measure.title()}Maximum"
            values[name] = largest(cis.filter(kind=kind, measure=measure), "value")
    if interactions is not None:
        trans = (
            qtls.filter("trans", kind="pqtl", measure="h4")
            .join(interactions, on="gene_row")
            .with_columns(gene_row="partner")
        )
        in_reach = np.abs(genes.tss[grid.gene_row] - lead_sites(sets)[grid.set]) <= WINDOW
        values["transPQtlColocH4Maximum"] = largest(trans, "value") * in_reach
    consequences = search.consequences()
    values["vepMaximum"] = largest(consequences, "severity")
    values["vepMean"] = _weighted_sum(grid, consequences, "member_row", "severity") / np.maximum(members_near, 1)
    if links:
        hits = pl.concat(links)
        values["e2gMean"] = _weighted_sum(
            grid, hits.with_columns(search.members["site"].gather(hits["member_row"])), "site", "score"
        )

    coding = genes.coding[grid.gene_row]
    columns = {"isProteinCoding": coding, **_locus_features(grid)}
    for name, raw in values.items():
        # Only for enhancers do non-coding genes compete.
        rivals = raw if name == "e2gMean" else np.where(coding, raw, 0)
        best = grid.best(rivals)
        columns[name] = np.maximum(raw, 0)
        columns[f"{name}Neighbourhood"] = np.clip(rivals / np.where(best > 0, best, np.inf), 0, 1)
    schema = {"set": pl.UInt32, "gene_row": pl.UInt32, **dict.fromkeys(PLATFORM_FEATURES, pl.Float32)}
    return conform(rows.with_columns(**columns), schema | {"isProteinCoding": pl.Int32})


def _weighted_sum(grid: Grid, hits: pl.DataFrame, variant: str, score: str) -> Floats:
    each = grid.place(hits).group_by("row", variant).agg(value=pl.col("pip").max() * pl.col(score).max())
    return grid.spread(each.group_by("row").agg(pl.col("value").sum()), "value")


def _distances(grid: Grid) -> tuple[dict[str, Floats], np.ndarray]:
    """The four distances, and how many members are near enough to count. PIPs are used as given."""

    def scale(nearness: np.ndarray) -> Floats:
        return np.log10(np.where(nearness > 0, nearness, 1)) / np.log10(WINDOW + 1)

    mass, genes = Mass(grid, pl.col("pip")), grid.genes
    start, end, tss = genes.start[grid.gene_row], genes.end[grid.gene_row], genes.tss[grid.gene_row]
    low, high = start - WINDOW, end + WINDOW
    outside, within = mass.before(low), mass.before(high + 1)
    lead_near = gap(mass.lead, start, end) <= WINDOW
    values = {}
    for name, starts, ends in (("Footprint", start, end), ("Tss", tss, tss)):
        values[f"distanceSentinel{name}"] = scale((WINDOW + 1 - gap(mass.lead, starts, ends)) * lead_near)
        summed = (WINDOW + 1) * (within[0] - outside[0]) - mass.distance(starts, ends, low, high)
        values[f"distance{name}Mean"] = scale(summed)
    return values, within[2] - outside[2]


def _locus_features(grid: Grid) -> dict[str, np.ndarray]:
    leads, genes = lead_sites(grid.sets), grid.genes
    columns = {"credibleSetConfidence": grid.sets.loci["confidence"].to_numpy()[grid.set]}
    for name, starts in (("geneCount500kb", genes.tss), ("proteinGeneCount500kb", genes.tss[genes.coding])):
        locus, _ = points_within(leads - WINDOW // 2, leads + WINDOW // 2, np.sort(starts))
        columns[name] = np.bincount(locus, minlength=len(leads))[grid.set]
    return columns
