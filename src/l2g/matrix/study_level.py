"""The features that need a whole study: context, neighbouring signals and knowledge. They come before the shards."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.io.batches import Batches
from l2g.io.ledger import progress
from l2g.io.tasks import run_tasks
from l2g.matrix.candidates import PAPER_REACH, Reach, candidates, lead_sites
from l2g.matrix.context import BY_CHANNEL, Context, Vouchers, has_enough, local_shares, study_vouchers
from l2g.matrix.grid import Grid
from l2g.matrix.neighbours import APART, first_listing, neighbour_shares
from l2g.matrix.trait_features import Knowledge
from l2g.tables import conform
from l2g.tables.grouping import Ints, places_of
from l2g.tables.set_tables import Sets

_DEALT_AT_ONCE = 50_000
"""Sets."""
_PLACES = {"set": pl.UInt32, "site": pl.Int64, "in95": pl.Boolean}
_EVIDENCE = {
    **dict.fromkeys(("set", "gene_row"), pl.UInt32),
    **dict.fromkeys(("category", "kind", "measure", "detail"), pl.String),
    "value": pl.Float64,
}


def locus_shares(sets: Sets, genes: Genes, study_row: Ints, signal: Ints) -> pl.DataFrame:
    """study_row, set, gene_row and share: how distance alone divides each signal among the genes within 500 kb."""
    pairs = candidates(sets, genes, PAPER_REACH)
    pairs = pairs.filter((signal == np.arange(len(signal)))[pairs["set"].to_numpy()])
    number, gene_row = pairs["set"].to_numpy(), pairs["gene_row"].to_numpy()
    to_start = np.abs(lead_sites(sets)[number] - genes.tss[gene_row])
    shares = local_shares(number, pairs["distance"].to_numpy(), to_start)
    return pairs.select("set", "gene_row", study_row=study_row[number], share=shares)


@dataclass
class StudyLevel:
    """It learns of a run's studies as `pairs` goes through them, and can then say what lay behind each value."""

    sets: Sets
    genes: Genes
    reach: Reach
    own_loci: bool
    """Whether a study's loci speak for each other."""
    lent: Mapping[int, Vouchers]
    """More context, by the study's number."""
    knowledge: Knowledge
    scratch: Path | None = None
    threads: int = 1
    vouchers: dict[int, Vouchers] = field(init=False)
    _neighbours: list[pl.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.vouchers = dict(self.lent)

    def pairs(self) -> Iterator[pl.DataFrame]:
        """The protein-coding candidates, some whole studies at a time: set, gene_row, distance and the features."""
        with Batches(self.sets.study_row, self.scratch, self.threads) as members:
            # A release's members wait on disk in the order of the genome, so they are dealt out in one pass.
            starts = range(0, self.sets.loci.height, _DEALT_AT_ONCE)
            for stretch in run_tasks(_places, starts, shared=self.sets, threads=min(self.threads, 2)):
                members.add(stretch)
            batches = places_of(members.of_locus).items()
            done = run_tasks(self._of_batch, batches, shared=members, threads=min(self.threads, len(batches) or 1))
            yield from progress(done, "Studies, batches done", len(batches))

    def _of_batch(self, members: Batches, batch: tuple[int, Ints]) -> pl.DataFrame:
        """`batch` is its own number, and those of its sets."""
        numbers = batch[1].astype(np.uint32)
        from_zero = np.zeros(self.sets.loci.height, np.uint32)
        from_zero[numbers] = np.arange(len(numbers))
        renumber = pl.lit(pl.Series("set", from_zero)).gather(pl.col("set"))
        own = pl.concat([pl.DataFrame(schema=_PLACES), *members.rows(batch[0])], rechunk=True)
        return self._pairs(Sets(self.sets.loci[numbers].with_columns(renumber), own.with_columns(renumber)), numbers)

    def _pairs(self, sets: Sets, numbers: np.ndarray) -> pl.DataFrame:
        """`numbers` are those that these sets have in the whole run."""
        study_row, pairs = self.sets.study_row[numbers], candidates(sets, self.genes, self.reach)
        if self.own_loci:
            signal = first_listing(sets, study_row)
            shares = locus_shares(sets, self.genes, study_row, signal)
            for study, own in study_vouchers(shares, self.genes).items():
                self.vouchers[study] = own.joined(self.lent[study]) if study in self.lent else own
            grid = Grid(sets, self.genes, pairs)
            near = grid.place(neighbour_shares(sets, study_row, signal, shares))
            pairs = pairs.with_columns(signals_near=grid.spread(near, "signals_near").astype(np.float32))
            self._neighbours.append(near.select("gene_row", set=numbers[near["set"].to_numpy()], value="signals_near"))
        rows = pairs.select("set", "gene_row", study_row=study_row[pairs["set"].to_numpy()])
        features = [*Context(self.genes, self.vouchers).features(rows), *self.knowledge.features(rows)]
        supplied = [column for column in features if column.count()]
        return pairs.with_columns(*supplied, set=numbers[pairs["set"].to_numpy()])

    def has_context(self) -> np.ndarray:
        """For each set, once `pairs` is through."""
        chrom = self.sets.loci["chrom"].to_physical().fill_null(0).to_numpy()
        enough = np.zeros((self.sets.study_row.max(initial=0) + 1, chrom.max(initial=0) + 1), bool)
        for study, vouchers in self.vouchers.items():
            enough[study] = has_enough(vouchers.loci)[: enough.shape[1]]
        return enough[self.sets.study_row, chrom]

    def evidence(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """What lies behind the values of some pairs: set, gene_row, and the z-scores of context if they have any."""
        z_scores = conform(wanted, dict.fromkeys(BY_CHANNEL, pl.Float32))
        rows = wanted.select("set", "gene_row", *z_scores, study_row=self.sets.study_row[wanted["set"].to_numpy()])
        asked = np.zeros(self.sets.loci.height, bool)
        asked[rows["set"].to_numpy()] = True
        near = [
            part.join(rows, on=["set", "gene_row"], how="semi").with_columns(pl.col("value").exp() - 1)
            for part in self._neighbours
            if asked[part["set"].to_numpy()].any()
        ]
        labels = {
            "kind": "signals",
            "measure": "signals",
            "detail": f"its share of other signals, in full from {APART // 1000} kb away",
        }
        by_category = {
            "signals": [part.filter(pl.col("value") >= 0.1).with_columns(**_literals(labels)) for part in near],
            "context": Context(self.genes, self.vouchers).evidence(rows),
            "knowledge": self.knowledge.evidence(rows),
        }
        parts = [
            conform(part.with_columns(category=pl.lit(category)), _EVIDENCE)
            for category, found in by_category.items()
            for part in found
        ]
        return pl.concat([pl.DataFrame(schema=_EVIDENCE), *parts], rechunk=True)


def _places(sets: Sets, start: int) -> pl.DataFrame:
    return sets.between(start, start + _DEALT_AT_ONCE).select(*_PLACES).collect()


def _literals(labels: Mapping[str, str]) -> dict[str, pl.Expr]:
    return {name: pl.lit(text) for name, text in labels.items()}
