"""`finemap` and `coloc`."""

from dataclasses import replace

import polars as pl

from l2g.errors import InputError
from l2g.genome.builds import split_build
from l2g.io.intake import as_list, open_table
from l2g.io.layouts import Layout
from l2g.io.ledger import Ledger, log
from l2g.io.output import check_file, save_table
from l2g.loci.loading import load_input
from l2g.options import PathLike, TableInput, takes
from l2g.options.signal_options import ColocOptions, FinemapOptions
from l2g.readers.annotation.chains import read_chains

_PLAIN = ("study", "locus", "chrom", "pos", "ref", "alt", "pip", "rsid", "beta", "se", "p", "neglogp", "lbf")


@takes(FinemapOptions)
def finemap(options: FinemapOptions) -> pl.DataFrame:
    """95% credible sets from summary statistics or lead variants, in the plain layout that `score` reads.

    The options are those of `l2g finemap`, described in docs/summary-statistics.md.
    """
    if options.out is not None:
        check_file(options.out, force=options.force)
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
        rows.select(*_PLAIN, "method", "flags", build=pl.lit(given.build)), ledger, options.out, options.force
    )


@takes(ColocOptions)
def coloc(options: ColocOptions) -> pl.DataFrame:
    """One row for each GWAS signal and QTL signal that share a variant.

    The options are those of `l2g coloc`, described in docs/colocalisation.md.
    """
    from l2g.colocalisation.hypotheses import Priors
    from l2g.colocalisation.pairs import between_sets, coloc_table
    from l2g.colocalisation.regional import colocalise
    from l2g.evidence.files import open_qtl
    from l2g.genome.genes import embedded_genes

    if options.out is not None:
        check_file(options.out, force=options.force)
    if options.qtl_sd is not None and not 0 < options.qtl_sd < 1e9:
        raise InputError(f"--qtl-sd is {options.qtl_sd:g}. Give a number above 0 and below 1e9.")
    ledger, priors = Ledger(), Priors(options.p1, options.p2, options.p12)
    chains = read_chains(options.chain, ledger)
    qtls = [
        (*open_qtl(file, options.column_names, ledger), stated)
        for file, stated in map(split_build, as_list(options.qtl))
    ]
    if not qtls:
        raise InputError("Give at least one QTL file.")
    reading = replace(options, kind=options.kind or ("sumstats" if _has_susie_factors(options.gwas) else None))
    given = load_input(options.gwas, reading, ledger=ledger, chains=chains, keep_factors=True)
    sets, genes, pairs = given.sets, embedded_genes(given.build), []
    for table, regional, stated in qtls:
        own = stated or given.build
        pairs.append(
            colocalise(
                table, table_build=own, sets=sets, factors=given.factors, build=given.build, chains=chains,
                priors=priors, trait_sd=options.qtl_sd,
            )
            if regional
            else between_sets(table, table_build=own, sets=sets, genes=genes, chains=chains, priors=priors)
        )  # fmt: skip
    result = coloc_table(pl.concat(pairs), sets, genes)
    if sets.loci.height and not result.height:
        ledger.note("No QTL signal shares a variant with a GWAS signal.")
    return _finish(result, ledger, options.out, options.force)


def _has_susie_factors(source: TableInput) -> bool:
    """Such a file may list credible sets as well, but its whole regions say more."""
    try:
        open_table(split_build(source)[0], [Layout("", {"lbf": "lbf_variable1"})], what="", ledger=Ledger())
    except InputError:
        return False
    return True


def _p_text(neglogp: pl.Expr) -> pl.Expr:
    """As text, since a float cannot hold 3e-1255."""
    rounded = neglogp.round(6)
    exponent = (-rounded).floor()
    mantissa = (10 ** (-rounded - exponent)).round(5)
    return pl.when(neglogp.is_finite()).then(pl.format("{}e{}", mantissa, exponent.cast(pl.Int64, strict=False)))


def _finish(table: pl.DataFrame, ledger: Ledger, out: PathLike | None, force: bool) -> pl.DataFrame:
    ledger.tell_dropped()
    if out is not None:
        save_table(table, out, force=force)
        log.info(f"Wrote {table.height:,} rows to {out}.")
    return table
