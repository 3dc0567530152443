"""Train the shipped model on the public labels.

Usage: python scripts/train_model.py [DATA_FOLDER [OUTPUT_FOLDER]]

The settings are fixed here and not searched, so that no chromosome's labels tune its own model.
"""

import hashlib
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import l2g
from l2g.genome.genes import embedded_genes
from l2g.io.ledger import Ledger
from l2g.io.output import new_folder, recorded_files
from l2g.loci.loading import load_input
from l2g.matrix.candidates import candidates
from l2g.matrix.context import trait_context
from l2g.model.design import with_derived
from l2g.model.model_folder import write_folder
from l2g.model.scorer import SHIPPED, Model
from l2g.options.gwas import GwasOptions
from l2g.readers.labels.gold_standards import open_labels, read_labels, read_matrix
from l2g.training.cross_validation import INPUTS, train_model
from l2g.training.fitting import Recipe
from l2g.training.folds import chromosome_folds
from l2g.training.labelling import (
    Tally,
    embedded_interactions,
    gene_weight,
    in_build,
    label_rows,
    mark_interactions,
    pool,
    select_labels,
)
from l2g.training.platform_matrix import convert_matrix
from l2g.training.tuning import FIRST, PROTOCOLS

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GENES = embedded_genes("GRCh38")
SETTINGS = {**FIRST, "trees": 200, "eta": 0.07, "min_child_weight": 5.0}
ANNOTATION_COUNTS = ["gene_partners", "gene_go_terms", "gene_pathways"]
NAMES = INPUTS
SOURCES = (
    "Open Targets gold standards: the 445 of Mountjoy et al. 2021",
    "Labelled feature matrices of the Open Targets Platform 25.03",
    "Labels of Weeks et al. 2023, model-transcribed through Shringarpure et al. (CC-BY-4.0)",
    "Loci: UK Biobank fine-mapping (Kanai, Ulirsch, Finucane); Open Targets Genetics",
    "QTLs: eQTL Catalogue (Kerimov 2021); GTEx v8; UK Biobank pQTLs (Eldjarn 2022)",
    "Links: Jung 2019; Mifsud 2015; FANTOM5 (Andersson 2014); ABC (Nasser 2021)",
)
BIOBANK_TRAITS = {
    "EFO_0004612": "HDLC",
    "EFO_0004611": "LDLC",
    "HP_0003124": "LDLC",
    "EFO_0004574": "TC",
    "EFO_0004529": "TC",
    "EFO_0004530": "TG",
    "EFO_0004570": "TBil",
    "EFO_0004458": "CRP",
}
TRUST = {"weeks": 1.5, "gold": 1.0, "platform": 0.7}
"""The weight of one positive gene. The Weeks labels are the least biased, and the Platform's repeat many of the 445."""


def evidence(data: Path) -> dict[str, Any]:
    """Every genome-wide evidence file. The SORT1 eQTLs are not among them: they were picked for a known gene."""
    folder = data / "evidence"
    links = ("pchic_jung2019", "pchic_cd34", "fantom5_enhancer_tss", "abc_heart")
    return {
        "eqtl": [folder / "eqtl_catalogue_leads.tsv.gz", folder / "QTD000261.credible_sets.tsv.gz"],
        "pqtl": [folder / "pqtl_ukb_leads.tsv.gz"],
        "sqtl": [folder / "sqtl_gtex_leads.tsv.gz"],
        "links": [f"{folder / name}.grch37.tsv.gz@GRCh37" for name in links],
        "chain": sorted((data / "chains").glob("*.chain.gz")),
    }


def positives(data: Path, *names: str) -> pl.DataFrame:
    ledger = Ledger()
    read = pl.concat(read_labels(open_labels(data / "labels" / name, ledger)) for name in names)
    return in_build(select_labels(read, GENES, 1, Tally(ledger)), "GRCh38")


def with_their_studies(data: Path, labels: pl.DataFrame) -> pl.DataFrame:
    """The labelled lead variants, and the other leads of their studies."""
    leads = pl.read_csv(data / "loci" / "otg_lead_variants.tsv.gz", separator="\t", infer_schema=False)
    leads = leads.filter(pl.col("study").is_in(labels["study"].implode()))
    columns = pl.col("study", "chrom", "pos", "ref", "alt").cast(pl.String)
    both = pl.concat([labels.drop_nulls("pos").select(columns), leads.select(columns)])
    return both.unique(["study", "chrom", "pos"], keep="first", maintain_order=True)


def examples(loci: Any, labels: pl.DataFrame, **options: Any) -> pl.DataFrame:
    matrix = l2g.features(loci, build="GRCh38", reference="none", **options)
    return with_derived(label_rows(matrix, labels, Tally(Ledger())))


def platform_examples(data: Path) -> pl.DataFrame:
    """The Platform's rows, with the context of the matching UK Biobank trait or else of the trait's largest study."""
    path, ledger = data / "labels" / "platform_2503_matrix.parquet", Ledger()
    rows = convert_matrix(read_matrix(open_labels(path, ledger)), GENES, path.name, ledger)
    files = [data / "loci" / f"{name}_lead_variants.tsv.gz" for name in ("otg", "ukb")]
    studies = pl.read_csv(files[0], separator="\t", infer_schema=False).group_by("trait_ids", "study").len()
    study_of_trait = dict(studies.drop_nulls().sort("len", "study").drop("len").rows()) | BIOBANK_TRAITS
    trait_of_locus = dict(pl.read_parquet(path).select("studyLocusId", "traitFromSourceMappedId").rows())
    study = rows["locus"].replace_strict(trait_of_locus).replace_strict(study_of_trait, default=None)
    sets = load_input(files, GwasOptions(build="GRCh38"), ledger=ledger).sets
    context = trait_context(sets, GENES, candidates(sets, GENES))
    g = GENES.index(rows["gene_id"])
    wanted = rows.select("set", gene_row=g.fill_null(0), study=pl.when(g.is_not_null()).then(study))
    return rows.hstack(context.borrow(wanted))


def labelled_sets(data: Path) -> dict[str, pl.DataFrame]:
    options, loci = evidence(data), data / "loci"
    weeks, gold = positives(data, "weeks2023.tsv"), positives(data, "gold_standard_445.tsv")
    return {
        "weeks": examples(loci / "ukb_lead_variants.tsv.gz", weeks, **options),
        "weeks_sets": examples(loci / "ukb_credible_sets.tsv.gz", weeks.with_columns(pos=None), **options),
        "gold": examples(with_their_studies(data, gold), gold, **options),
        "platform": platform_examples(data),
    }


def training_set(sets: dict[str, pl.DataFrame]) -> pl.DataFrame:
    # The Weeks signals were chosen for being non-coding. Left alone, they would teach that a coding variant is bad.
    weeks = pool([sets["weeks"], sets["weeks_sets"]]).with_columns(
        pl.col("vep_credset_max", "vep_ave").clip(0, 0.1),
        pl.col("vep_mean").clip(0, 0.1 / pl.col("count_credset_95").clip(1)),
    )
    parts = [
        part.with_columns(weight=TRUST[name] * gene_weight(part), source=pl.lit(name))
        for name, part in {**sets, "weeks": weeks}.items()
        if name in TRUST
    ]
    return mark_interactions(pool(parts), embedded_interactions(), Tally(Ledger()))


def train(rows: pl.DataFrame, names: list[str] = NAMES, recipe: Recipe | None = None, **settings: Any) -> Model:
    default = PROTOCOLS["default"]
    protocol = replace(default, recipe=recipe or default.recipe, trials=1, draw=lambda *_: SETTINGS | settings)
    # Folds are balanced by genes, since a few lipid genes hold most of the Platform's positives.
    folds = chromosome_folds(rows.filter("label", ~pl.col("missed")).unique(["chrom", "gene_id"]))
    return train_model(rows, names, protocol, sources=SOURCES, folds=folds, leave_out=False).model


def verify(data: Path) -> None:
    """Stop unless every file is the one that the manifest lists."""
    for name, about in tomllib.loads(Path(__file__).with_name("training_data.toml").read_text("utf-8")).items():
        path = data / name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != about["sha256"]:
            sys.exit(
                f"{path} is missing or changed. Its SHA-256 should be {about['sha256']}. Source: {about['source']}"
            )


def main(data: Path, out: Path) -> None:
    verify(data)
    rows = training_set(labelled_sets(data))
    model = train(rows)
    with new_folder(out, force=True, ours=recorded_files(out / "model.json")) as work:
        write_folder(work, model.manifest, model.trees)
    print(f"{rows['set'].n_unique():,} loci, {rows.filter('label')['gene_id'].n_unique():,} positive genes")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA, Path(sys.argv[2]) if len(sys.argv) > 2 else SHIPPED)
