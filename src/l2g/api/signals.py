"""`finemap` and `coloc`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import split_build
from l2g.genome.liftover import Chain
from l2g.io.intake import as_list, is_path
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger, log
from l2g.io.output import check_file, save_table
from l2g.loci.loading import Input, load_input
from l2g.options import TableInput, takes
from l2g.options.gwas import GwasOptions
from l2g.options.signal_options import ColocOptions, FinemapOptions
from l2g.readers.annotation.chains import read_chains

_PLAIN = ("study", "locus", "chrom", "pos", "ref", "alt", "pip", "rsid", "beta", "se", "p", "neglogp", "lbf")


@takes(FinemapOptions)
def finemap(options: FinemapOptions) -> pl.DataFrame:
    """95% credible sets from summary statistics or lead variants, in the plain layout that `score` reads.

    The options are those of `l2g finemap`, described in docs/fine-mapping.md.
    """
    _check_out(options, options.inputs)
    ledger = Ledger()
    given = load_input(options.inputs, options, ledger=ledger, chains=read_chains(options.chain, ledger))
    if given.rows.select(pl.struct("study", "locus").n_unique()).item() < given.sets.loci.height:
        raise InputError("An Open Targets release is fine-mapped already. Give it to `l2g score` as it is.")
    if not options.ld and (given.rows["method"] == "lead").any():
        ledger.note("Without --ld, each lead variant is its own credible set.")
    rows = given.rows.sort(
        "study", pl.col("chrom").min().over("study", "locus"), pl.col("pos").min().over("study", "locus"), "locus",
        -pl.col("pip"), "pos", nulls_last=True,
    )  # fmt: skip
    rows = rows.with_columns(pl.col("chrom").cast(pl.String), p=_p_text(pl.col("neglogp")))
    return _finish(
        rows.select(*_PLAIN, "method", "flags", pl.lit(given.build).alias("build"), "trait"), ledger, options
    )


@takes(ColocOptions)
def coloc(options: ColocOptions) -> pl.DataFrame:
    """One row for each GWAS signal and each signal of a QTL, or of a second GWAS, that share a variant.

    The options are those of `l2g coloc`, described in docs/colocalisation.md.
    """
    from l2g.colocalisation.hypotheses import Priors
    from l2g.colocalisation.pairs import coloc_table, with_qtl_sets, with_second_gwas
    from l2g.colocalisation.regional import GwasSignals, with_qtl_regions
    from l2g.evidence.files import open_qtl
    from l2g.genome.genes import embedded_genes
    from l2g.readers.evidence.qtl_statistics import names_genes

    _check_out(options, options.gwas, options.qtl)
    if options.qtl_sd is not None and not 0 < options.qtl_sd < 1e9:
        raise InputError(f"--qtl-sd is {options.qtl_sd:g}. Give a number above 0 and below 1e9.")
    if options.against not in (None, "qtl", "gwas"):
        raise InputError(f"--against {options.against!r} is not known. Use qtl or gwas.")
    if not (others := [split_build(source) for source in as_list(options.qtl)]):
        raise InputError("Give at least one QTL file, or a second GWAS.")
    ledger, priors, columns = Ledger(), Priors(options.p1, options.p2, options.p12), options.column_names
    chains = read_chains(options.chain, ledger)
    are_qtls = [options.against == "qtl" if options.against else names_genes(source, columns) for source, _ in others]
    # Opened first, so that a faulty header is refused before the GWAS is read.
    qtls = [
        open_qtl(source, columns, ledger) if qtl else None for (source, _), qtl in zip(others, are_qtls, strict=True)
    ]
    given = _load_regions(options.gwas, options, ledger, chains)
    gwas, genes, pairs = GwasSignals.of(given.sets, given.factors), embedded_genes(given.build), []
    for (source, stated), qtl in zip(others, qtls, strict=True):
        name, build = str(source) if is_path(source) else "data frame", stated or given.build
        ours = gwas if build == given.build else gwas.lifted(given.build, chains, name, ledger)
        if qtl is None:
            ledger.note(f"Read {name} as a second GWAS{'' if options.against else ', since it names no gene'}.")
            second = _load_regions(source, _for_second_gwas(options, given.build, build), ledger, chains)
            pairs.append(with_second_gwas(ours, second, priors))
            continue
        table, regional = qtl
        if regional:
            pairs.append(with_qtl_regions(table, ours, build, priors, options.qtl_sd))
        else:
            pairs.append(with_qtl_sets(table, ours, build, genes, priors))
    result = coloc_table(pl.concat(pairs), given.sets, genes)
    if given.sets.loci.height and not result.height:
        ledger.note("No signal shares a variant with one of the GWAS.")
    return _finish(result, ledger, options)


def _load_regions(source: TableInput, options: GwasOptions, ledger: Ledger, chains: Sequence[Chain]) -> Input:
    from l2g.readers.evidence.qtl_statistics import has_layout

    # A file of SuSiE's factors may list credible sets as well, but its whole regions say more.
    factors = Layout("", {"lbf": "lbf_variable1"})
    if not options.kind and all(has_layout(split_build(one)[0], [factors]) for one in as_list(source)):
        options = replace(options, kind="sumstats")
    return load_input(source, options, ledger=ledger, chains=chains, keep_factors=True)


def _for_second_gwas(options: ColocOptions, first_build: str, build: str) -> GwasOptions:
    """Without what describes the first study alone. The panel is in that one's build, unless it says otherwise."""
    ld = options.ld
    if ld and build != first_build and not split_build(ld)[1]:
        ld = f"{ld}@{first_build}"
    return GwasOptions(
        build=build,
        columns=options.columns,
        ld=ld,
        p_threshold=options.p_threshold,
        window=options.window,
        trait_sd=options.qtl_sd,
    )


def _check_out(options: FinemapOptions | ColocOptions, *inputs: TableInput) -> None:
    if options.out is not None:
        named = [split_build(source)[0] for given in (*inputs, options.chain) for source in as_list(given)]
        check_file(options.out, force=options.force, inputs=named)


def _p_text(neglogp: pl.Expr) -> pl.Expr:
    """As text, since a float cannot hold 3e-1255."""
    rounded = neglogp.round(6)
    exponent = (-rounded).floor()
    mantissa = (10 ** (-rounded - exponent)).round(5)
    return pl.when(neglogp.is_finite()).then(pl.format("{}e{}", mantissa, exponent.cast(pl.Int64, strict=False)))


def _finish(table: pl.DataFrame, ledger: Ledger, options: FinemapOptions | ColocOptions) -> pl.DataFrame:
    ledger.tell_dropped()
    if options.out is not None:
        save_table(table, options.out, force=options.force, inputs=ledger.files)
        log.info(f"Wrote {table.height:,} rows to {options.out}.")
    return table
