"""What is known of a gene whatever the trait. Each function gives one value for every gene of a run."""

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.knowledge.network import embedded_network, nodes_of


def from_network(column: pl.Expr, genes: Genes) -> np.ndarray:
    """A column of the embedded network. It is NaN for a gene that the network lacks."""
    by_node = embedded_network().table.select(column.cast(pl.Float32)).to_series().to_numpy()
    return np.append(by_node, np.float32(np.nan))[nodes_of(genes)]


def is_coding(genes: Genes) -> np.ndarray:
    return genes.coding
