"""`l2g plot`."""

import l2g
from l2g.options.plot_options import PlotOptions


def plot(options: PlotOptions) -> None:
    """Draw one locus of a run, as SVG, PDF or PNG."""
    l2g.plot(**vars(options))
