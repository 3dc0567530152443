"""Positions for the rows that have only an rsID, and the refusal of a file that loses most of its loci."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import fit_variants
from l2g.genome.liftover import Chain
from l2g.genome.rsids import place_rsids
from l2g.io import fields
from l2g.io.intake import Table
from l2g.io.ledger import Ledger
from l2g.readers.annotation.chains import chain_from
from l2g.readers.loci.variant_rows import RSID
from l2g.tables import conform, site_chrom, site_pos

RsidLookup = Callable[[pl.Series], pl.DataFrame]
"""From rsIDs to rows of rsid, site, ref and alt in GRCh38, one an rsID."""

_FOUND = {"rsid": pl.String, "site": pl.Int64, "ref": pl.String, "alt": pl.String}
_NAMED = 20
"""rsIDs in a message."""


@dataclass(frozen=True)
class RsidSources:
    """Where to look beside the embedded table."""

    reference: RsidLookup | None
    panel: str | None
    chains: Sequence[Chain]
    ledger: Ledger


def look_up_rsids(frames: Sequence[pl.DataFrame], build: str | None, sources: RsidSources) -> tuple[pl.DataFrame, str]:
    """rsid, site, ref and alt for the rows with no position, and the sites' build: the run's, if it has one."""
    unplaced = [frame["rsid"].filter(frame["pos"].is_null()) for frame in frames]
    wanted = pl.concat([pl.Series("rsid", [], pl.String), *unplaced]).unique()
    wanted = wanted.filter(wanted.str.contains(RSID))
    if wanted.is_empty():
        return pl.DataFrame(schema=_FOUND), build or "GRCh38"
    offers = list(_offers(wanted, build, sources))
    # With nothing to say otherwise, work in the build that the evidence or the panel is in.
    build = build or next((own for _, own in offers), "GRCh38")
    found = []
    for rows, own in offers:
        if own == build:
            found.append(rows)
        elif sources.chains:
            found.append(chain_from(own, sources.chains, "").lift(rows.drop_nulls("site")))
    # The embedded table comes last, since it has no alleles.
    found.append(place_rsids(wanted, build))
    return pl.concat(conform(rows, _FOUND) for rows in found).drop_nulls("site").unique("rsid", keep="first"), build


def place_rows(frame: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    if found.is_empty() or not frame["pos"].has_nulls():
        return frame
    known = found.rename({"site": "known_site", "ref": "known_ref", "alt": "known_alt"})
    frame = frame.join(known, on="rsid", how="left", maintain_order="left")
    unplaced = pl.col("pos").is_null()
    no_alleles = unplaced & pl.col("ref").is_null() & pl.col("alt").is_null()
    return frame.with_columns(
        chrom=pl.when(unplaced).then(site_chrom("known_site")).otherwise("chrom"),
        pos=pl.when(unplaced).then(site_pos("known_site")).otherwise("pos"),
        ref=pl.when(no_alleles).then("known_ref").otherwise("ref"),
        alt=pl.when(no_alleles).then("known_alt").otherwise("alt"),
    )


def check_losses(table: Table, frame: pl.DataFrame, rows: pl.DataFrame) -> None:
    """Name the rsIDs that were not found, and refuse if most loci are lost. `rows` is `frame` as SET_ROWS."""
    if not rows["pos"].has_nulls():
        return
    unknown = rows["rsid"].filter(rows["pos"].is_null() & rows["rsid"].str.contains(RSID)).unique(maintain_order=True)
    if unknown.is_empty():
        fields.need_positions(table, rows["pos"].count(), frame)
    more = f" and {len(unknown) - _NAMED:,} more" if len(unknown) > _NAMED else ""
    not_found = f"no position is known for {', '.join(unknown.head(_NAMED))}{more}"
    remedy = "Add columns chrom and pos, or give an --ld panel or a --reference that has them."
    # A set that has lost most of its probability would point to the wrong gene.
    mostly_lost = 2 * pl.col("pip").filter(pl.col("pos").is_null()).sum() > pl.col("pip").sum()
    lost = rows.group_by("study", "locus").agg(lost=mostly_lost)["lost"]
    if 2 * int(lost.sum()) > len(lost):
        line = frame.filter(pl.col("pos").is_null())["line"].min()
        cause = f"{not_found}. {remedy}"
        if unknown.is_empty():
            cause = f"the first is on {table.unit} {line!s}. Give each a chromosome (1-22, X, Y or MT) and a position."
        raise InputError(
            f"{table.name}: positions are needed, and {lost.sum():,} of its {len(lost):,} loci lack them: {cause}"
        )
    if len(unknown):
        table.ledger.note(f"{table.name}: {not_found}. {remedy}")


def _offers(wanted: pl.Series, build: str | None, sources: RsidSources) -> Iterator[tuple[pl.DataFrame, str]]:
    """What the reference and the panel know, each with its build."""
    if sources.reference:
        yield sources.reference(wanted), "GRCh38"
    if sources.panel:
        from l2g.readers.statistics.panel import find_rsids

        rows, own = find_rsids(sources.panel, wanted, sources.ledger)
        if own := own or fit_variants(rows["site"], rows["rsid"]).best or build:
            yield rows, own
        elif rows.height:
            raise InputError(f"{sources.panel}: its positions do not settle the build. State it with --build.")
