"""`l2g.plot`."""

from pathlib import Path

from l2g.io.output import check_file
from l2g.options import takes
from l2g.options.plot_options import PlotOptions
from l2g.report.figure import Figure, figure_format, locus_figure
from l2g.results.run_folder import read_findings


@takes(PlotOptions)
def plot(options: PlotOptions) -> Figure:
    """The report's figure of one locus, from the folder that a run wrote. With `out`, save it as SVG, PDF or PNG."""
    # `out` may be a link to one of the run's own files.
    inputs = [
        path
        for pattern in ("*.tsv", "*.parquet", "*/*.parquet", "run.json")
        for path in Path(options.run).glob(pattern)
    ]
    if options.out is not None:
        figure_format(options.out)
        check_file(options.out, force=options.force, inputs=inputs)
    figure = locus_figure(read_findings(options.run), options.locus, options.study)
    if options.out is not None:
        figure.save(options.out, force=options.force, inputs=inputs)
    return figure
