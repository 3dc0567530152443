"""Write the tables of features and flags into the manual, from the tables in the code.

Usage: python scripts/write_tables.py
"""

import re
from pathlib import Path

from l2g.matrix.catalog import FEATURES
from l2g.model.design import DERIVED
from l2g.model.scorer import Model
from l2g.report.words import FLAGS

DOCS = Path(__file__).resolve().parent.parent / "docs"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    model, direction = Model.load(), {1: "up", -1: "down", 0: "either"}
    read = dict.fromkeys(model.features, "yes") | {name: "derived" for name in model.inputs if name in DERIVED}
    features = [
        [
            f"`{each.name}`",
            each.category,
            direction[each.direction],
            "yes" * each.paper,
            read.get(each.name, ""),
            each.meaning,
        ]
        for each in FEATURES
        if each.name in read or each.name not in DERIVED
    ]
    tables = {
        DOCS / "features.md": table(["Feature", "Category", "Direction", "Paper", "Model", "Meaning"], features),
        DOCS / "scores.md": table(["Flag", "Meaning"], [[f"`{flag}`", meaning] for flag, meaning in FLAGS.items()]),
    }
    between = re.compile(r"(?<=write_tables\.py -->\n).*(?=<!-- end -->)", re.DOTALL)
    return {path: between.sub(text, path.read_text(encoding="utf-8")) for path, text in tables.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
