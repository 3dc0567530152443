"""Liftover chains, in the format that Ensembl and UCSC share."""

import os
from collections.abc import Sequence

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import other_build
from l2g.genome.liftover import Chain
from l2g.io import text
from l2g.io.intake import as_list, existing_file
from l2g.io.ledger import Ledger
from l2g.options import TableInput
from l2g.tables import CHROMOSOMES, SPAN

# A chain does not name its builds, but it gives each chromosome's length, here in kb: 1-22, X, Y.
_LENGTHS = {
    "GRCh37": "249250 243199 198022 191154 180915 171115 159138 146364 141213 135534 135006 133851 "
    "115169 107349 102531 90354 81195 78077 59128 63025 48129 51304 155270 59373",
    "GRCh38": "248956 242193 198295 190214 181538 170805 159345 145138 138394 133797 135086 133275 "
    "114364 107043 101991 90338 83257 80373 58617 64444 46709 50818 156040 57227",
}
_BUILD_OF = {
    (chrom, int(length)): build for build, lengths in _LENGTHS.items() for chrom, length in enumerate(lengths.split())
}
_NUMBER = {name: number for number, name in enumerate(CHROMOSOMES)} | {"M": CHROMOSOMES.index("MT")}


def read_chains(sources: TableInput, ledger: Ledger) -> list[Chain]:
    """For an option that takes none, one or several."""
    return [read_chain(source, ledger) for source in as_list(sources)]


def read_chain(source: str | os.PathLike[str], ledger: Ledger) -> Chain:
    path = existing_file(source, ledger)
    blocks, sources, targets = [], set(), set()
    at = to = strand = score = 0
    usable = started = False
    for number, line in text.lines(path):
        words = line.split()
        if not words or line.startswith("#"):
            continue
        try:
            if words[0] == "chain":
                started = True
                ours, theirs = (_NUMBER.get(words[i].removeprefix("chr"), -1) for i in (2, 7))
                usable = ours >= 0 and theirs >= 0
                score, strand = int(float(words[1])), 1 if words[9] == "+" else -1
                at = ours * SPAN + int(words[5]) + 1
                to = theirs * SPAN + (int(words[10]) + 1 if strand > 0 else int(words[8]) - int(words[10]))
                sources.add(_BUILD_OF.get((ours, int(words[3]) // 1000)))
                targets.add(_BUILD_OF.get((theirs, int(words[8]) // 1000)))
                continue
            size, skip, skip_to = (*map(int, words), 0, 0)[:3]
            if not started or not 0 <= size < SPAN:
                raise ValueError
        except (ValueError, IndexError, OverflowError):
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not part of a liftover chain. "
                "Give a .chain file from Ensembl or UCSC."
            ) from None
        if usable:
            blocks.append((at, at + size - 1, to, strand, score))
        at, to = at + size + skip, to + strand * (size + skip_to)
    if not started:
        raise InputError(f"{path} is empty: it holds no chain. Download it again.")
    builds = [*(sources - {None})], [*(targets - {None})]
    if not blocks or any(len(side) != 1 for side in builds) or builds[0] == builds[1]:
        raise InputError(
            f"{path}: its chromosome lengths are not those of a chain between GRCh37 and GRCh38. "
            "Give Ensembl's GRCh37_to_GRCh38 or GRCh38_to_GRCh37 chain."
        )
    frame = pl.DataFrame(blocks, schema=["start", "end", "to", "strand", "score"], orient="row")
    return Chain(str(builds[0][0]), str(builds[1][0]), frame.sort("start"))


def chain_from(build: str, chains: Sequence[Chain], needed_for: str) -> Chain:
    """The chain that leads out of `build`. One in the other direction is used in reverse."""
    if not chains:
        other = other_build(build)
        raise InputError(
            f"{needed_for} is in {other} and the input in {build}. "
            f"Add --chain {build}_to_{other}.chain.gz, which Ensembl publishes."
        )
    return next((chain for chain in chains if chain.source == build), None) or chains[0].reverse()
