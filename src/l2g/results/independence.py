"""Which loci are one signal: within a study, so that none is counted twice, and between studies."""

import numpy as np
import polars as pl

from l2g.colocalisation.shared_variants import shared_sums
from l2g.evidence.qtl_hits import STRONG_CLPP
from l2g.tables import CHROMOSOMES, SPAN, WITHOUT_STATISTICS, site
from l2g.tables.grouping import Ints
from l2g.tables.set_tables import Sets

LD_REACH = 250_000
"""A lead that was not fine-mapped may be in LD with any locus this near. It is PLINK's window for clumping."""
ECHO_REACH = 1_000_000
"""The same for a locus with the flag near_stronger_signal."""


def signal_numbers(sets: Sets, wanted: pl.Series, *, ld_checked: bool = False) -> pl.DataFrame:
    """set and `signal` for some sets. Those of one study have the same number unless they are surely independent.

    They are not if their 95% sets share a variant, or if one may only echo the other; and so on along a chain.
    `ld_checked` says that a panel made the PICS sets, and flagged each lead that is in LD with a stronger one.
    """
    loci = sets.loci[wanted].with_columns(node=pl.int_range(pl.len()), study=sets.study_row[wanted.to_numpy()])
    members = sets.members_of(wanted, "set", "site", "in95").filter("in95").join(loci["set", "node", "study"], on="set")
    # Each study gets a genome of its own, so that one sort brings together only its own loci.
    origin = pl.col("study").cast(pl.Int64) * (len(CHROMOSOMES) * SPAN)
    variants = members.select("node", place=origin + pl.col("site")).sort("place")
    leads = loci.select("node", place=origin + site("lead_pos"), reach=_reach(ld_checked)).sort("place")
    edges = [
        _neighbours(variants["node"].to_numpy(), np.diff(variants["place"].to_numpy()) == 0),
        _neighbours(leads["node"].to_numpy(), _within_one_reach(leads["place"].to_numpy(), leads["reach"].to_numpy())),
        _in_ld(loci),
    ]
    return loci.select("set", signal=pl.Series(_components(loci.height, np.hstack(edges))))


def rival_calls(sets: Sets, loci: pl.DataFrame) -> pl.DataFrame:
    """set, other_set and clpp, both ways round: loci of two studies that share a signal, but not their top gene.

    `loci` has set, study and top_gene. Pairs grow as the square of the loci at one place, so give only those shown.
    """
    loci = loci.select("set", "study", "top_gene").drop_nulls()
    found = [pl.DataFrame(schema={"set": pl.UInt32, "other_set": pl.UInt32, "clpp": pl.Float64})]
    if loci["study"].n_unique() > 1:
        members = sets.members_of(loci["set"], "set", "site", "pip")
        members = members.join(loci.select("set").with_row_index("row"), on="set")
        side = members.select("row", pl.col("site").rank("dense"), "pip")
        for block in shared_sums(side, side):
            pairs = block.filter(pl.col("value") >= STRONG_CLPP)
            ours, theirs = loci[pairs["left"]], loci[pairs["right"]]
            rivals = (ours["study"] != theirs["study"]) & (ours["top_gene"] != theirs["top_gene"])
            found.append(pairs.select(set=ours["set"], other_set=theirs["set"], clpp="value").filter(rivals))
    return pl.concat(found).sort("set", "other_set")


def _reach(ld_checked: bool) -> pl.Expr:
    echo = pl.col("flags").str.contains("near_stronger_signal", literal=True)
    unchecked = [method for method in WITHOUT_STATISTICS if not (ld_checked and method == "PICS")]
    return pl.when(echo).then(ECHO_REACH).when(pl.col("method").is_in(unchecked)).then(LD_REACH).otherwise(0)


def _in_ld(loci: pl.DataFrame) -> Ints:
    """Edges from each lead to the one that its flag names, and to others that name the same."""
    naming = loci.select("node", "study", locus=pl.col("flags").str.extract("in_ld_with=([^;]+)")).drop_nulls()
    named = loci.select(naming.columns).join(naming, on=["study", "locus"], how="semi")
    groups = pl.concat([naming, named]).select("node", least=pl.col("node").min().over("study", "locus"))
    return groups.to_numpy().T


def _within_one_reach(places: Ints, reach: Ints) -> np.ndarray:
    """For each of some sorted places but the last, whether one locus's reach holds both it and the next."""
    furthest_right = np.maximum.accumulate(places + reach)
    furthest_left = np.minimum.accumulate((places - reach)[::-1])[::-1]
    return (furthest_right[:-1] >= places[1:]) | (furthest_left[1:] <= places[:-1])


def _neighbours(nodes: Ints, joined: np.ndarray) -> Ints:
    """Two rows: each node that is joined to the next, and that next one."""
    return np.stack([nodes[:-1][joined], nodes[1:][joined]])


def _components(count: int, edges: Ints) -> Ints:
    """For each node, the least one that edges connect it to. SciPy has this, but importing it would slow small runs."""
    least = np.arange(count)
    while (least[edges[0]] != least[edges[1]]).any():
        ends = least[edges]
        np.minimum.at(least, ends.max(axis=0), ends.min(axis=0))
        while (least != least[least]).any():
            least = least[least]
    return least
