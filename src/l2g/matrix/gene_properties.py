"""What is known of a gene whatever the trait."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.knowledge.network import embedded_network, nodes_of


def gene_properties(genes: Genes, gene_row: np.ndarray) -> pl.DataFrame:
    """The features of the category "gene_prior", a row for each `gene_row`. A gene that the network lacks has 0."""
    nodes = nodes_of(genes)[gene_row]
    known = embedded_network().table.select(
        pl.col("partners").list.len().alias("gene_partners"), "gene_go_terms", "gene_pathways", "gene_specificity"
    )
    return pl.DataFrame({c.name: np.append(c.to_numpy(), 0).astype(np.float32)[nodes] for c in known})
