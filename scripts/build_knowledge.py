"""Build the embedded trait knowledge: words, traits, named sets of genes, and a profile of each gene.

Usage: python scripts/build_knowledge.py DOWNLOAD_FOLDER [RSCRIPT]

Run build_network.py first; R must be as it describes. This also needs zstandard, onnxruntime 1.32, tokenizers 0.21
and dpkg-deb. knowledge_sources.py lists the sources.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from build_network import expression_tables
from knowledge_gene_sets import NamedSet, named_sets
from knowledge_sources import OUT, Ontology
from knowledge_traits import trait_terms
from knowledge_vectors import incidence, unit, word_table
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from l2g.knowledge.network import PROFILE_UNIT, embedded_network
from l2g.knowledge.phrases import Phrases, Vocabulary
from l2g.knowledge.trait_wording import is_code

SET_NAMES = 4
FUNCTION_DIMENSIONS, TISSUE_DIMENSIONS = 96, 64
EXPRESSION_WEIGHT = 0.7
FAINT = 10
"""Transcripts per million, over all tissues. The shares of a gene with fewer are mostly noise."""


def save(table: pl.DataFrame, name: str) -> None:
    table.write_parquet(OUT / f"{name}.parquet", compression_level=19, statistics=False)


def save_traits(traits: Ontology, known: Vocabulary) -> None:
    names = [[term.name, *term.synonyms] for term in traits.values()]
    for table, coded in (("trait_names", False), ("trait_codes", True)):
        own = (
            (row, name)
            for row, group in enumerate(names)
            for name in group
            if (is_code(name) and name != group[0]) == coded
        )
        save(Phrases.of(dict.fromkeys((row, known.phrase(name)) for row, name in own), known).table, table)
    in_efo = [any(other.startswith("EFO") for other in (key, *term.other_ids)) for key, term in traits.items()]
    save(pl.DataFrame({"id": list(traits), "name": [group[0] for group in names], "in_efo": in_efo}), "traits")
    # A rare disease's definition adds little to its name, and all of them would add a megabyte.
    defined = (
        (row, known.phrase(term.definition))
        for row, (key, term) in enumerate(traits.items())
        if in_efo[row] or key.startswith("HP")
    )
    save(Phrases.of(defined, known).table.select("owner", "words"), "trait_definitions")
    # A term's own id comes first, since a cross-reference may name it too.
    ids = [(key, row) for row, key in enumerate(traits)]
    ids += [(key, row) for row, term in enumerate(traits.values()) for key in term.other_ids]
    table = pl.DataFrame(ids, schema={"id": pl.String, "trait": pl.UInt32}, orient="row")
    save(table.with_columns(pl.col("id").str.to_uppercase()).unique("id", keep="first").sort("id"), "trait_ids")


def set_names(found: NamedSet) -> list[str]:
    return [found.names[0], *(name for name in found.names[1:] if not is_code(name))][:SET_NAMES]


def save_sets(sets: list[NamedSet], known: Vocabulary) -> None:
    names = ((row, known.phrase(name)) for row, found in enumerate(sets) for name in set_names(found))
    save(Phrases.of(dict.fromkeys(names), known).table, "set_names")
    rows = [(found.source, found.key, found.names[0], sorted(found.members)) for found in sets]
    schema = {"source": pl.String, "id": pl.String, "name": pl.String, "nodes": pl.List(pl.UInt16)}
    save(pl.DataFrame(rows, schema=schema, orient="row"), "sets")


def function_profiles(sets: list[NamedSet]) -> np.ndarray:
    """The leading singular vectors of GO, Reactome, STRING and expression side by side.

    A gene's row has length 1 in each source. With phenotypes as a fifth source, accuracy was lower.
    """
    network = embedded_network()
    count = network.table.height

    def block(lists: list[list[int]]) -> sparse.csr_array:
        members = incidence(lists, count)
        rows = members.T * np.log(count / members.sum(axis=1))
        return rows * (1 / np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-9))[:, None]

    blocks = [
        block([sorted(found.members) for found in sets if found.source == source and len(found.members) > 1])
        for source in ("go", "reactome")
    ]
    blocks.append(block([[node, *others] for node, others in enumerate(network.table["partners"].to_list()) if others]))
    squares = (network.expression.astype(np.float32) ** 2).sum(axis=1, keepdims=True)
    blocks.append(sparse.csr_array(EXPRESSION_WEIGHT * network.expression / np.sqrt(squares + squares.mean())))
    left, lengths, _ = randomized_svd(sparse.hstack(blocks).tocsr(), FUNCTION_DIMENSIONS, n_iter=5, random_state=0)
    profiles = left * lengths
    return unit(profiles - profiles.mean(axis=0))


def tissue_profiles(folder: Path) -> np.ndarray:
    """Half-whitened principal components of the roots of each gene's shares of its expression."""
    tables = (table.to_numpy() for table in expression_tables(folder, embedded_network().table["gene_id"]))
    roots = np.hstack([np.sqrt(levels / (levels.sum(axis=1, keepdims=True) + FAINT)) for levels in tables])
    left, lengths, _ = randomized_svd(roots - roots.mean(axis=0), TISSUE_DIMENSIONS, n_iter=10, random_state=0)
    profiles = left * np.sqrt(lengths)
    return profiles / np.sqrt((profiles**2).sum(axis=1).mean())


def save_profiles(**profiles: np.ndarray) -> None:
    rounded = {name: np.rint(PROFILE_UNIT * rows).clip(-127, 127).astype(np.int8) for name, rows in profiles.items()}
    save(pl.DataFrame(rounded), "gene_profiles")


def main(folder: Path, rscript: str) -> None:
    OUT.mkdir(exist_ok=True)
    traits, sets = trait_terms(folder), named_sets(folder, rscript)
    terms = [[term.name, *term.synonyms] for term in traits.values()]
    # Phenotypes and diseases are among the traits already.
    terms += [set_names(found) for found in sets if found.source not in ("phenotype", "disease")]
    known = Vocabulary(word_table(folder, terms))
    save(known.table, "words")
    save_traits(traits, known)
    save_sets(sets, known)
    save_profiles(function=function_profiles(sets), tissues=tissue_profiles(folder))
    print(f"{known.table.height:,} words, {len(traits):,} traits, {len(sets):,} sets")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "Rscript")
