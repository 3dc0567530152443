"""The named sets of genes that a trait can point to. No source is a GWAS result."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import build_network
import polars as pl
from knowledge_sources import (
    Ontology,
    disease_phenotypes,
    enzyme_names,
    gene_titles,
    go_annotations,
    hpo,
    indra_ontology,
    lineages,
    recent_ontology,
)

from l2g.genome.genes import embedded_genes
from l2g.knowledge.network import nodes_of

LARGEST = 1500
PHENOTYPE, MENDELIAN_INHERITANCE, OTHER_INHERITANCE = "HP:0000118", "HP:0034345", "HP:0001426"
HEREDITARY_DISEASE = "MONDO:0003847"
UMBRELLA = 5
"""An entry with this many genes gathers modifiers, or the risk genes of a common disease."""


@dataclass(frozen=True)
class NamedSet:
    source: str
    key: str
    names: list[str]
    """The first is shown."""
    members: set[int]
    """Nodes of the network."""


def with_nodes(rows: pl.DataFrame) -> pl.DataFrame:
    genes = embedded_genes("GRCh38")
    node = pl.Series(nodes_of(genes)).gather(genes.find(rows["symbol"]))
    return rows.with_columns(node=node).filter(pl.col("node") >= 0)


def propagated(source: str, ontology: Ontology, members: list[tuple[str, int]]) -> list[NamedSet]:
    """A set for each term, with the genes of the terms below it."""
    lineage, sets = lineages(ontology), defaultdict(set)
    for term, node in members:
        for key in lineage.get(term, ()):
            sets[key].add(node)
    return [NamedSet(source, key, [ontology[key].name, *ontology[key].synonyms], sets[key]) for key in sorted(sets)]


def mondo_of_disease(folder: Path) -> dict[str, str]:
    return {other: key for key, term in indra_ontology(folder, "mondo").items() for other in term.other_ids}


def mendelian_rows(folder: Path) -> pl.DataFrame:
    """HPO's rows without those for susceptibility to a common disease, which may rest on a GWAS."""
    rows = with_nodes(disease_phenotypes(folder))
    above, mondo = lineages(hpo(folder)), recent_ontology(folder, "MONDO")
    mondo_of, above_disease = mondo_of_disease(folder), lineages(mondo)
    omim, umbrellas, orphanet = [], [], []
    for disease, genes, terms in rows.group_by("disease").agg(pl.col("node").n_unique(), pl.col("term")).rows():
        features, key = set().union(*(above[term] for term in terms)), mondo_of.get(disease)
        name = mondo[key].name if key in mondo else ""
        is_umbrella = genes >= UMBRELLA
        if OTHER_INHERITANCE in features or re.search("susceptib", name):
            continue
        if is_umbrella and not re.search("familial|hereditary", name):
            continue
        if disease.startswith("OMIM") and MENDELIAN_INHERITANCE in features:
            (umbrellas if is_umbrella else omim).append(disease)
        elif disease.startswith("Orphanet") and HEREDITARY_DISEASE in above_disease.get(key, ()):
            orphanet.append(disease)
    # Orphanet and OMIM's umbrellas list risk genes beside causal ones, so each needs the gene in another list.
    lists = [pl.col("disease").is_in(diseases) for diseases in (omim, umbrellas, orphanet)]
    is_confirmed = pl.sum_horizontal(listed.any().over("node") for listed in lists) > 1
    return rows.filter(lists[0] | (pl.any_horizontal(lists) & is_confirmed))


def mendelian_sets(folder: Path) -> list[NamedSet]:
    rows, phenotypes = mendelian_rows(folder), hpo(folder)
    abnormal = [key for key, lineage in lineages(phenotypes).items() if PHENOTYPE in lineage]
    mondo_of = mondo_of_disease(folder)
    diseases = [(mondo_of.get(key, ""), node) for key, node in rows.select("disease", "node").unique().rows()]
    # A frequency such as 0/12 records that the sign was looked for and not seen.
    signs = rows.filter(pl.col("term").is_in(abnormal), ~pl.col("frequency").str.contains("^0/|HP:0040285"))
    by_sign = propagated("phenotype", phenotypes, signs.select("term", "node").rows())
    return by_sign + propagated("disease", recent_ontology(folder, "MONDO"), diseases)


def pathway_sets(folder: Path, rscript: str) -> list[NamedSet]:
    text = subprocess.run([rscript, "-e", build_network.EXPORT], check=True, stdout=subprocess.PIPE).stdout
    rows = with_nodes(pl.read_csv(text, infer_schema=False))
    older = with_nodes(go_annotations(folder).filter(pl.col("evidence") != "ND")).select("term", "node")
    pairs = pl.concat([older, rows.filter(kind="GO").select(term="key", node="node")]).unique()
    reactome = rows.filter(~pl.col("name").str.contains(build_network.DISEASE), kind="Reactome")
    return propagated("go", indra_ontology(folder, "go"), pairs.rows()) + [
        NamedSet("reactome", key, [name.strip()], set(nodes))
        for key, name, nodes in reactome.group_by("key", "name").agg("node").sort("key").rows()
    ]


def product_sets(folder: Path) -> list[NamedSet]:
    """Each gene under the names of its protein, for traits that measure that protein or what it acts on."""
    enzymes = enzyme_names(folder)
    return [
        NamedSet(
            "product",
            symbol,
            [name, *(other for number in re.findall(r"[\d.]+", numbers or "") for other in enzymes.get(number, []))],
            {node},
        )
        for symbol, name, numbers, node in with_nodes(gene_titles(folder)).sort("symbol").rows()
    ]


def named_sets(folder: Path, rscript: str) -> list[NamedSet]:
    every = mendelian_sets(folder) + pathway_sets(folder, rscript) + product_sets(folder)
    return [found for found in every if len(found.members) <= LARGEST]
