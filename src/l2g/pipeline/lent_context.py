"""`--context-from`: a larger study of the trait, or a list of its genes. It gives context, and is not scored."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import split_build
from l2g.genome.genes import Genes, embedded_genes
from l2g.genome.liftover import Chain
from l2g.io.intake import is_path
from l2g.io.ledger import Ledger
from l2g.loci.loading import Input, load_input
from l2g.loci.placing import RsidLookup
from l2g.matrix.context import MIN_LOCI, Vouchers, study_vouchers
from l2g.matrix.neighbours import first_listing
from l2g.matrix.study_level import locus_shares
from l2g.options import TableInput
from l2g.options.gwas import GwasOptions
from l2g.readers.annotation.gene_lists import read_gene_list


def lent_context(
    sources: Sequence[TableInput],
    studies: Sequence[str],
    genes: Genes,
    load: Callable[[list[TableInput]], Input],
    ledger: Ledger,
) -> dict[int, Vouchers]:
    """By the number of each study of the run that the sources speak for. `load` reads loci."""
    found, of_loci = [], []
    for source in sources:
        listed = read_gene_list(source, genes, ledger)
        if listed is None:
            of_loci.append(source)
        else:
            found.append((_name(source), _of_genes(listed, genes)))
    if of_loci:  # together, since a study may be split over files
        found.append((_name(of_loci[0]), _of_loci(load(of_loci))))
    lent: dict[int, Vouchers] = {}
    for name, by_study in found:
        for number, vouchers in _assigned(name, by_study, studies).items():
            lent[number] = vouchers.joined(lent[number]) if number in lent else vouchers
            ledger.note(f"Context for {studies[number]}: {vouchers.loci.sum():,} loci or genes from {name}.")
    return lent


def load_context(
    options: GwasOptions,
    build: str,
    chains: Sequence[Chain],
    lookup: RsidLookup | None,
    ledger: Ledger,
    sources: list[TableInput],
) -> Input:
    """It is in the run's build unless FILE@BUILD says otherwise. The run's panel and statistics are not its own."""
    stated = any(split_build(source)[1] for source in sources)
    own = GwasOptions(build=None if stated else build, columns=options.columns, p_threshold=options.p_threshold)
    try:
        return load_input(sources, own, ledger=ledger, chains=chains, lookup=lookup)
    except InputError as error:  # --build is the run's, so the usual remedy would mislead
        raise InputError(re.sub(r"--build (GRCh3[78])", r"--context-from FILE@\1", str(error))) from error


def _name(source: TableInput) -> str:
    return str(source) if is_path(source) else "the data frame"


def _of_genes(listed: pl.DataFrame, genes: Genes) -> dict[str, Vouchers]:
    """Each gene counts as a locus that is sure to act through it."""
    rows = listed.with_row_index("set").with_columns(share=1.0, study_row=pl.col("study").rank("dense") - 1)
    return _by_study_name(rows, listed["study"], genes)


def _of_loci(loaded: Input) -> dict[str, Vouchers]:
    """Only genes pass from there to the run, so the two may be in different builds."""
    sets, genes, study_row = loaded.sets, embedded_genes(loaded.build), loaded.sets.study_row
    shares = locus_shares(sets, genes, study_row, first_listing(sets, study_row))
    return _by_study_name(shares, sets.loci["study"], genes)


def _by_study_name(shares: pl.DataFrame, studies: pl.Series, genes: Genes) -> dict[str, Vouchers]:
    """`study_row` in the shares is a place among the sorted names."""
    names = studies.unique().sort()
    return {names[number]: vouchers for number, vouchers in study_vouchers(shares, genes).items()}


def _assigned(name: str, by_study: dict[str, Vouchers], studies: Sequence[str]) -> dict[int, Vouchers]:
    """Another trait's context is worse than none, so where there is a choice the studies' names must agree."""
    if not by_study:
        raise InputError(f"--context-from {name} has no locus or gene to give context. Give {MIN_LOCI} or more.")
    if len(by_study) == 1 == len(studies):
        return {0: next(iter(by_study.values()))}
    numbers = np.flatnonzero(np.isin(studies, list(by_study))).tolist()
    if not numbers:
        raise InputError(
            f"--context-from {name}: it is unclear which study it speaks for. It has {', '.join(by_study)[:100]}, and "
            f"the run has {', '.join(studies)[:100]}. Give both the same names in a column `study`."
        )
    return {number: by_study[studies[number]] for number in numbers}
