"""`l2g finemap` and `l2g coloc`."""

import l2g
from l2g.options.signal_options import ColocOptions, FinemapOptions


def finemap(options: FinemapOptions) -> None:
    """Turn summary statistics or lead variants into credible sets."""
    l2g.finemap(**vars(options))


def coloc(options: ColocOptions) -> None:
    """Test whether a GWAS shares its signals with QTLs, or with a second GWAS."""
    l2g.coloc(**vars(options))
