"""Train the shipped model on the public labels.

Usage: python scripts/train_model.py [DATA_FOLDER [OUTPUT_FOLDER]]

The settings are those of `l2g train`, fixed and not searched, so that no chromosome's labels tune its own model.
training_data.toml lists the files that it needs.
"""

import sys
from pathlib import Path

import labelled_sets as public
import numpy as np
import polars as pl

from l2g.io.ledger import Ledger
from l2g.io.output import new_folder, recorded_files
from l2g.model.model_folder import MANIFEST, write_folder
from l2g.model.scorer import SHIPPED, Model
from l2g.training.cross_validation import INPUTS, train_model
from l2g.training.labelling import Tally, embedded_interactions, gene_weight, mark_interactions, pool
from l2g.training.tuning import PROTOCOLS

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SOURCES = (
    "Labels of Weeks et al. 2023, model-transcribed through Shringarpure et al. (CC-BY-4.0)",
    "Labels made from three biobanks' fine-mapping (Kanai et al. 2021), burden tests and drug targets (Minikel 2024)",
    "Open Targets: the 445 gold standards of Mountjoy et al. 2021, and labelled matrices of the Platform 25.03",
    "Loci: UK Biobank fine-mapping (Kanai, Ulirsch, Finucane); Open Targets Genetics",
    "QTLs: GTEx v8; eQTL Catalogue (Kerimov 2021); UK Biobank pQTLs (Eldjarn 2022)",
    "Links: Jung 2019; Mifsud 2015; FANTOM5 (Andersson 2014); ABC (Nasser 2021)",
    "Mouse phenotypes: MGI (CC-BY-4.0)",
)
TRUST = {"weeks": 0.7, "weeks_sets": 0.3, "biobanks": 1.0, "burden": 0.7, "disease": 0.6, "gold": 1.0, "platform": 0.3}
"""Of one positive gene. The Weeks sets overlap, burden and disease are noisy, and the last repeats gold."""
NON_CODING = ("weeks", "weeks_sets", "biobanks")
"""Their signals were chosen for being non-coding. Left alone, they would teach that a coding variant is bad."""
KNOWLEDGE = {"built in": 0.4, "with mouse": 0.3, "of an unrelated trait": 0.3}
"""The share of loci that get each. The last bounds the harm of a wrong or badly matched name, and is left out of
calibration."""
FOLDS = ("1 8 16 X", "7 10 11 14 Y MT", "9 17 18 19 22", "2 4 6 13 15", "3 5 12 20 21")
"""With about as many labelled genes in each. No figure from the last was seen until the design was fixed."""


def labelled_rows(data: Path) -> dict[str, pl.DataFrame]:
    sets = public.five_sets(data) | {"weeks_sets": public.weeks_credible_sets(data)}
    rows = {name: public.examples(labelled, **public.evidence(data)) for name, labelled in sets.items()}
    return rows | {"platform": public.platform_examples(data)}


def with_some_knowledge(rows: pl.DataFrame, data: Path) -> pl.DataFrame:
    """Each locus with one of the kinds in KNOWLEDGE."""
    drawn = np.random.default_rng(0).choice(len(KNOWLEDGE), rows["set"].max() + 1, p=list(KNOWLEDGE.values()))
    plain, mouse, unrelated = (rows.filter(drawn[rows["set"].to_numpy()] == kind) for kind in range(len(KNOWLEDGE)))
    parts = [
        public.with_knowledge(plain),
        public.with_knowledge(mouse, public.mouse_phenotypes(data)),
        public.with_knowledge(
            public.with_traits(unrelated, public.unrelated_traits(rows["trait"], seed=0))
        ).with_columns(decoy=True),
    ]
    return pl.concat(parts, how="diagonal").sort("set", maintain_order=True)


def training_set(sets: dict[str, pl.DataFrame], data: Path) -> pl.DataFrame:
    parts = []
    for name, rows in sets.items():
        if name in NON_CODING:
            rows = rows.with_columns(pl.col("vep_ave").clip(0, 0.1), pl.col("vep_altering") * 0)
        if "trait" in rows.columns:
            rows = with_some_knowledge(rows, data)
        parts.append(rows.with_columns(weight=TRUST[name] * gene_weight(rows), source=pl.lit(name)))
    return mark_interactions(pool(parts), embedded_interactions(), Tally(Ledger()))


def train(rows: pl.DataFrame, names: list[str] = INPUTS) -> Model:
    folds = {chrom: number for number, fold in enumerate(FOLDS) for chrom in fold.split()}
    return train_model(rows, names, PROTOCOLS["default"], sources=SOURCES, folds=folds, leave_out=False).model


def main(data: Path, out: Path) -> None:
    public.verify(data)
    rows = training_set(labelled_rows(data), data)
    model = train(rows)
    with new_folder(out, force=True, ours=recorded_files(out / MANIFEST)) as work:
        write_folder(work, model.manifest, model.trees)
    print(f"{rows['set'].n_unique():,} loci, {rows.filter('label')['gene_id'].n_unique():,} positive genes")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA, Path(sys.argv[2]) if len(sys.argv) > 2 else SHIPPED)
