"""What is known of a gene whatever the trait. Each function gives one value for every gene of a run."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.knowledge.network import embedded_network, nodes_of


def from_network(column: pl.Expr, genes: Genes) -> np.ndarray:
    """A column of the embedded network. A gene that the network lacks has 0."""
    by_node = embedded_network().table.select(column).to_series().to_numpy()
    return np.append(by_node, 0)[nodes_of(genes)]
