"""`l2g export`."""

import l2g
from l2g.options.export_options import ExportOptions


def export(options: ExportOptions) -> None:
    """Write a run as a PEGASUS list, evidence matrix and metadata, with a methods paragraph."""
    exported = l2g.export(**vars(options))
    count = len(exported.studies)
    print(f"Wrote {options.out}{f', with a folder for each of {count:,} studies' if count > 1 else ''}.")
    print("Before you submit it:")
    for task in exported.left_to_do:
        print(f"- {task}")
