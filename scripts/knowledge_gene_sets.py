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
"""An OMIM entry with this many genes gathers the risk genes of a common disease."""
FREQUENCIES = {"HP:0040280": 1.0, "HP:0040281": 0.9, "HP:0040282": 0.55, "HP:0040283": 0.17, "HP:0040284": 0.03}
"""The middle of each of HPO's classes, from "obligate" to "very rare"."""


@dataclass(frozen=True)
class NamedSet:
    source: str
    key: str
    names: list[str]
    """The first is shown."""
    members: dict[int, float]
    """By node, how much of what is known of the gene concerns this set, from 0 to 1."""


def with_nodes(rows: pl.DataFrame) -> pl.DataFrame:
    genes = embedded_genes("GRCh38")
    node = pl.Series(nodes_of(genes)).gather(genes.find(rows["symbol"]))
    return rows.with_columns(node=node).filter(pl.col("node") >= 0)


def propagated(source: str, ontology: Ontology, members: list[tuple[str, int, float]]) -> list[NamedSet]:
    """A set for each term, with the genes of the terms below it."""
    lineage, sets = lineages(ontology), defaultdict(dict)
    for term, node, strength in members:
        for key in lineage.get(term, ()):
            sets[key][node] = max(strength, sets[key].get(node, 0))
    return [NamedSet(source, key, [ontology[key].name, *ontology[key].synonyms], sets[key]) for key in sorted(sets)]


def mondo_of_disease(folder: Path) -> dict[str, str]:
    return {other: key for key, term in indra_ontology(folder, "mondo").items() for other in term.other_ids}


def mendelian_rows(folder: Path) -> pl.DataFrame:
    """HPO's rows without those for susceptibility to a common disease, which may rest on a GWAS."""
    rows = with_nodes(disease_phenotypes(folder))
    above, mondo = lineages(hpo(folder)), recent_ontology(folder, "MONDO")
    mondo_of, above_disease = mondo_of_disease(folder), lineages(mondo)
    omim, orphanet = [], []
    for disease, genes, terms in rows.group_by("disease").agg(pl.col("node").n_unique(), pl.col("term")).rows():
        features, key = set().union(*(above[term] for term in terms)), mondo_of.get(disease)
        if OTHER_INHERITANCE in features or (key in mondo and re.search("susceptib|predispos", mondo[key].name)):
            continue
        if disease.startswith("OMIM") and MENDELIAN_INHERITANCE in features and genes < UMBRELLA:
            omim.append(disease)
        elif disease.startswith("Orphanet") and HEREDITARY_DISEASE in above_disease.get(key, ()):
            orphanet.append(disease)
    # Orphanet lists risk genes beside causal ones, so its rows count only for genes that OMIM knows as causal.
    in_omim = pl.col("disease").is_in(omim)
    return rows.filter(in_omim | (pl.col("disease").is_in(orphanet) & in_omim.any().over("node")))


def mendelian_sets(folder: Path) -> list[NamedSet]:
    rows, phenotypes = mendelian_rows(folder), hpo(folder)
    abnormal = [key for key, lineage in lineages(phenotypes).items() if PHENOTYPE in lineage]
    mondo_of = mondo_of_disease(folder)
    diseases = [(mondo_of.get(key, ""), node, 1.0) for key, node in rows.select("disease", "node").unique().rows()]
    seen, of = (pl.col("frequency").str.extract(r"^(\d+)/(\d+)$", part).cast(pl.Float64) for part in (1, 2))
    classed = pl.col("frequency").replace_strict(FREQUENCIES, default=None, return_dtype=pl.Float64)
    rows = rows.filter(pl.col("term").is_in(abnormal), (seen > 0).fill_null(True))
    rows = rows.with_columns(often=pl.coalesce(classed, (seen + 0.5) / (of + 1), 0.7))
    # A disease of few signs says more of each than a syndrome of many does.
    strength = pl.col("often") / pl.col("often").sum().over("disease", "node").clip(1)
    members = rows.select("term", "node", strength).rows()
    return propagated("phenotype", phenotypes, members) + propagated(
        "disease", recent_ontology(folder, "MONDO"), diseases
    )


def pathway_sets(folder: Path, rscript: str) -> list[NamedSet]:
    text = subprocess.run([rscript, "-e", build_network.EXPORT], check=True, stdout=subprocess.PIPE).stdout
    rows = with_nodes(pl.read_csv(text, infer_schema=False))
    older = with_nodes(go_annotations(folder).filter(pl.col("evidence") != "ND")).select("term", "node")
    pairs = pl.concat([older, rows.filter(kind="GO").select(term="key", node="node")]).unique()
    members = pairs.with_columns(strength=1 / pl.len().over("node")).rows()
    reactome = rows.filter(~pl.col("name").str.contains(build_network.DISEASE), kind="Reactome")
    reactome = reactome.unique(["key", "node"]).with_columns(strength=1 / pl.len().over("node"))
    return propagated("go", indra_ontology(folder, "go"), members) + [
        NamedSet("reactome", key, [name.strip()], dict(zip(nodes, strengths, strict=True)))
        for key, name, nodes, strengths in reactome.group_by("key", "name").agg("node", "strength").sort("key").rows()
    ]


def product_sets(folder: Path) -> list[NamedSet]:
    """Each gene under the names of its protein, for traits that measure that protein or what it acts on."""
    enzymes = enzyme_names(folder)
    return [
        NamedSet(
            "product",
            symbol,
            [name, *(other for number in re.findall(r"[\d.]+", numbers or "") for other in enzymes.get(number, []))],
            {node: 1.0},
        )
        for symbol, name, numbers, node in with_nodes(gene_titles(folder)).sort("symbol").rows()
    ]


def named_sets(folder: Path, rscript: str) -> list[NamedSet]:
    every = mendelian_sets(folder) + pathway_sets(folder, rscript) + product_sets(folder)
    return [found for found in every if len(found.members) <= LARGEST]
