"""`l2g traits`."""

import l2g
from l2g.cli.terminal import print_table
from l2g.options.trait_options import TraitOptions

_WIDEST = 140


def traits(options: TraitOptions) -> None:
    """Show the terms that a trait's name matches, and the genes that they point to."""
    found = l2g.traits(**vars(options))
    for key, name, match in found.terms.rows():
        print(f"{'Matched' if match == 'exact' else 'Closest term'}: {name} ({key})")
    if not found.sets.height:
        print("No set of genes has a name close to it, so knowledge will add little.")
        return
    sets = ((source, name, genes, f"{likeness:.2f}") for source, _, name, genes, likeness in found.sets.rows())
    print()
    print_table(("source", "set", "genes", "likeness"), sets, widest=_WIDEST)
    genes = ((gene, f"{value:.1f}", reasons or "") for _, gene, value, reasons in found.genes.rows())
    print()
    print_table(("gene", "knowledge", "reasons"), genes, widest=_WIDEST)
