"""Building a reference from releases and evidence files."""

from pathlib import Path

from l2g.errors import InputError
from l2g.evidence.files import read_files
from l2g.evidence.reference.reference_folder import earlier_record, source_folder, write_reference
from l2g.evidence.reference.release import Release
from l2g.evidence.source import SCHEMAS
from l2g.genome.builds import parse_build, split_build
from l2g.genome.genes import embedded_genes
from l2g.io.intake import as_list
from l2g.io.ledger import Ledger
from l2g.io.output import check_folder, check_ours, new_folder
from l2g.io.tasks import cores
from l2g.options import takes
from l2g.options.references import BuildOptions
from l2g.readers.annotation.chains import read_chains
from l2g.readers.annotation.gtf import read_gtf
from l2g.tables.evidence_tables import ANNOTATIONS


@takes(BuildOptions)
def build(options: BuildOptions) -> Path:
    """Write a reference folder from Open Targets releases, evidence files, or both.

    `build` is that of the files that do not state their own. Without it their positions must settle it.
    """
    check_folder(options.out, force=options.force)
    ledger, build = Ledger(), parse_build(options.build) if options.build else None
    found = [_release(Path(folder)) for folder in as_list(options.releases)]
    if not found and not any(as_list(files) for files in options.evidence_files.values()):
        raise InputError("There is nothing to build from. Name a release folder, or files with --eqtl, --links...")
    if options.genes:
        file, stated = split_build(options.genes)
        own = read_gtf(file, stated or build, ledger)
    else:
        own = found[0].genes if found else embedded_genes(build or "GRCh38")
    chains = read_chains(options.chain, ledger)
    files = read_files(options.evidence_files, own, build, options.column_names, ledger)
    for table, kind, _ in files.regional:
        raise InputError(
            f"{table.name} holds regional statistics, which are compared with each GWAS afresh. "
            f"Give it to `l2g score --{kind}`, or give its credible sets here."
        )
    # Where several releases have a table, the first that was named gives it.
    annotations = {
        name: rows
        for release in found[::-1]
        for name in ANNOTATIONS
        if (rows := release.annotation(name, ledger)) is not None
    }
    written, _ = earlier_record(Path(options.out))
    with new_folder(options.out, force=options.force, ours=written, inputs=ledger.files) as work:
        sources = [
            release.source(SCHEMAS, own, source_folder(work, number), ledger, threads=options.threads or cores())
            for number, release in enumerate(found)
        ]
        origins = [*(release.folder for release in found), *ledger.files]
        about = {"made_from": [path.resolve().name for path in origins], "dropped": ledger.dropped}
        own_genes = bool(options.genes or found)
        chain, sources = next(iter(chains), None), sources + files.sources
        write_reference(work, own, sources, chain, annotations=annotations, own_genes=own_genes, about=about)
        files_made = [path.relative_to(work).as_posix() for path in work.rglob("*") if path.is_file()]
        check_ours(Path(options.out), files_made, written)
    ledger.tell_dropped()
    return Path(options.out)


def _release(folder: Path) -> Release:
    if not (release := Release.find(folder)):
        raise InputError(
            f"{folder} is not an Open Targets release: it has no folder such as credible_set or variant. "
            "Evidence files go after --eqtl, --pqtl, --sqtl, --links or --vep."
        )
    return release
