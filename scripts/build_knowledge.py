"""Build the embedded trait knowledge: words, traits, named sets of genes, and a profile of each gene.

Usage: python scripts/build_knowledge.py DOWNLOAD_FOLDER [RSCRIPT]

Run build_network.py first; R must be as it describes. This also needs zstandard, onnxruntime 1.32, tokenizers 0.21
and dpkg-deb. knowledge_sources.py lists the sources.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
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
PROFILE_DIMENSIONS = 64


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
    save(pl.DataFrame({"id": list(traits), "name": [group[0] for group in names]}), "traits")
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


def gene_profiles(sets: list[NamedSet]) -> pl.DataFrame:
    """The leading singular vectors of all sources side by side, with each gene's row of length 1 in each."""
    network = embedded_network()
    count = network.table.height

    def block(lists: list[list[int]]) -> sparse.csr_array:
        members = incidence(lists, count)
        rows = members.T * np.log(count / members.sum(axis=1))
        return rows * (1 / np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-9))[:, None]

    blocks = [
        block([sorted(found.members) for found in sets if found.source == source and len(found.members) > 1])
        for source in ("phenotype", "go", "reactome")
    ]
    blocks.append(block([[node, *others] for node, others in enumerate(network.table["partners"].to_list()) if others]))
    squares = (network.expression.astype(np.float32) ** 2).sum(axis=1, keepdims=True)
    blocks.append(sparse.csr_array(network.expression / np.sqrt(squares + squares.mean())))
    left, lengths, _ = randomized_svd(sparse.hstack(blocks).tocsr(), PROFILE_DIMENSIONS, n_iter=5, random_state=0)
    profiles = left * lengths
    return pl.DataFrame({"profile": np.rint(PROFILE_UNIT * unit(profiles - profiles.mean(axis=0))).astype(np.int8)})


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
    save(gene_profiles(sets), "gene_profiles")
    print(f"{known.table.height:,} words, {len(traits):,} traits, {len(sets):,} sets")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "Rscript")
