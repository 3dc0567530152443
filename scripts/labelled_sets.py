"""The public labelled sets, each as its studies' loci with their traits, and as rows of features."""

import hashlib
import sys
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from l2g.genome.genes import embedded_genes
from l2g.io.ledger import Ledger
from l2g.knowledge.gene_knowledge import trait_knowledge
from l2g.knowledge.traits import match_trait
from l2g.matrix.catalog import COLUMNS
from l2g.matrix.trait_features import Knowledge
from l2g.options.matrix_options import MatrixOptions
from l2g.pipeline.prepare import prepare
from l2g.pipeline.shards import shard_features
from l2g.readers.annotation.gene_sets import GeneSets, read_gene_sets
from l2g.readers.labels.gold_standards import open_labels, read_labels, read_matrix
from l2g.training.labelling import Tally, label_rows, select_labels
from l2g.training.platform_matrix import convert_matrix

GENES = embedded_genes("GRCh38")
KEY = ["study", "chrom", "pos"]
GUARD = 1_000_000
UNRELATED = 0.3
"""Two traits are unrelated if the genes that they point to correlate less than this."""


@dataclass(frozen=True)
class Labelled:
    loci: pl.DataFrame
    labels: pl.DataFrame
    build: str = "GRCh38"


def verify(data: Path) -> None:
    """Stop unless every file is the one that the manifest lists."""
    for name, about in tomllib.loads(Path(__file__).with_name("training_data.toml").read_text("utf-8")).items():
        path = data / name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != about["sha256"]:
            sys.exit(f"{path} is missing or changed. It should have SHA-256 {about['sha256']}: {about['source']}")


def five_sets(data: Path) -> dict[str, Labelled]:
    """Lead variants with trait names."""
    open_targets = _read(data, "loci/otg_lead_variants.tsv.gz")
    biobank = _read(data, "loci/ukb_lead_variants.tsv.gz").join(_read(data, "loci/ukb_traits.tsv"), on="study")
    three = _read(data, "loci/three_biobanks_lead_variants.grch37.tsv.gz")
    return {
        "weeks": _guarded(_with_studies(_read(data, "labels/weeks2023.tsv"), biobank)),
        "biobanks": _guarded(_with_studies(_read(data, "labels/three_biobanks.grch37.tsv"), three, "GRCh37")),
        "burden": _with_studies(_read(data, "labels/burden.tsv"), _read(data, "loci/burden_lead_variants.tsv.gz")),
        "disease": _with_studies(_read(data, "labels/disease.tsv"), open_targets),
        "gold": _with_studies(_read(data, "labels/gold_standard_445.tsv"), open_targets),
    }


def weeks_credible_sets(data: Path) -> Labelled:
    """The Weeks signals that have a credible set, with the same guard."""
    sets = _read(data, "loci/ukb_credible_sets.tsv.gz").join(_read(data, "loci/ukb_traits.tsv"), on="study")
    labels = _read(data, "labels/weeks2023.tsv")
    near = _near_a_label(sets.join(labels, on=["study", "locus"], how="anti"), labels)
    return Labelled(sets.join(near, on=["study", "locus"], how="anti"), labels.select("study", "locus", "gene_id"))


def _read(data: Path, name: str) -> pl.DataFrame:
    return pl.read_csv(data / name, separator="\t", infer_schema=False)


def _with_studies(labels: pl.DataFrame, leads: pl.DataFrame, build: str = "GRCh38") -> Labelled:
    """The labelled leads and the others of their studies. A study's trait is the labels' own, where they name one."""
    both = pl.concat([labels, leads.join(labels, on="study", how="semi")], how="diagonal")
    alleles = [name for name in ("ref", "alt") if name in both.columns]
    loci = both.select(
        *KEY,
        *(pl.col(name).drop_nulls().first().over(KEY) for name in alleles),
        pl.col("trait").drop_nulls().first().over("study"),
    )
    return Labelled(loci.unique(KEY, keep="first", maintain_order=True), labels.select(*KEY, "gene_id"), build)


def _guarded(labelled: Labelled) -> Labelled:
    """These labels were made from a coding variant in a neighbouring signal, so such neighbours must not be seen."""
    near = _near_a_label(labelled.loci.join(labelled.labels, on=KEY, how="anti"), labelled.labels)
    return Labelled(labelled.loci.join(near, on=KEY, how="anti"), labelled.labels, labelled.build)


def _near_a_label(variants: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    pairs = variants.join(labels.select("study", "chrom", labelled="pos"), on=["study", "chrom"])
    return pairs.filter((pl.col("pos").cast(int) - pl.col("labelled").cast(int)).abs() <= GUARD)


def evidence(data: Path) -> dict[str, Any]:
    """Every genome-wide evidence file, as options."""

    def files(build: str, *names: str) -> list[str]:
        return [f"{data / 'evidence' / name}@{build}" for name in names]

    links = ("pchic_jung2019", "pchic_cd34", "fantom5_enhancer_tss", "abc_heart")
    eqtls = ("gtex_v8_eqtl_leads.parquet", "eqtl_catalogue_leads.tsv.gz", "QTD000261.credible_sets.tsv.gz")
    return {
        "eqtl": files("GRCh38", *eqtls),
        "pqtl": files("GRCh38", "pqtl_ukb_leads.tsv.gz"),
        "sqtl": files("GRCh38", "sqtl_gtex_leads.tsv.gz"),
        "links": files("GRCh37", *(f"{name}.grch37.tsv.gz" for name in links)),
        "chain": sorted((data / "chains").glob("*.chain.gz")),
    }


def examples(labelled: Labelled, **options: Any) -> pl.DataFrame:
    """The labelled loci's rows with `trait`, and every feature but those of knowledge."""
    ledger = Ledger()
    labels = select_labels(read_labels(open_labels(labelled.labels, ledger)), GENES, 1, Tally(ledger))
    run = prepare(labelled.loci, MatrixOptions(build=labelled.build, reference=False, knowledge=False, **options))
    places = run.sets.loci.select(
        "study", "locus", pl.col("chrom").cast(pl.String), pos=pl.col("lead_pos").cast(pl.String)
    )
    wanted = places.join(labelled.labels, on=labelled.labels.drop("gene_id").columns, how="semi")
    shards = run.using(features=[feature.name for feature in COLUMNS]).each_shard(shard_features)
    matrix = pl.concat(shard.join(wanted, on=["study", "locus"], how="semi") for shard in shards)
    rows = label_rows(matrix, labels, Tally(ledger), run.sets.loci)
    return rows.join(labelled.loci.select("study", "trait").unique(), on="study", how="left", maintain_order="left")


def platform_examples(data: Path) -> pl.DataFrame:
    """The Platform's rows. It left out the negatives that interact with the positive, which would flatter context
    and knowledge, so these rows get neither."""
    path, ledger = data / "labels" / "platform_2503_matrix.parquet", Ledger()
    return convert_matrix(read_matrix(open_labels(path, ledger)), GENES, path.name, ledger)


@cache
def mouse_phenotypes(data: Path) -> GeneSets:
    return read_gene_sets([data / "knowledge" / "mouse_phenotypes.tsv.gz"], GENES, Ledger())


def with_knowledge(rows: pl.DataFrame, gene_sets: GeneSets | None = None) -> pl.DataFrame:
    """With the features of knowledge for the column `trait`."""
    names = rows["trait"].unique(maintain_order=True)
    traits = {number: trait for number, name in enumerate(names) if name and (trait := match_trait(name))}
    keys = pl.DataFrame(
        {
            "study_row": rows["trait"].replace_strict(names, range(len(names))),
            "gene_row": GENES.index(rows["gene_id"]).fill_null(0),
        }
    )
    return rows.with_columns(Knowledge(GENES, traits, gene_sets).features(keys))


def unrelated_traits(names: pl.Series, seed: int) -> dict[str, str]:
    """For each known trait, a random other one of these that is unrelated to it."""
    traits = {name: trait for name in names.drop_nulls().unique().sort() if (trait := match_trait(name))}
    profiles = np.array([trait_knowledge(trait).values["function"] for trait in traits.values()])
    unrelated, random = np.nan_to_num(np.corrcoef(profiles)) < UNRELATED, np.random.default_rng(seed)
    np.fill_diagonal(unrelated, False)
    return {
        name: str(random.choice(np.array(list(traits))[row]))
        for name, row in zip(traits, unrelated, strict=True)
        if row.any()
    }


def with_traits(rows: pl.DataFrame, other: dict[str, str]) -> pl.DataFrame:
    return rows.with_columns(pl.col("trait").replace_strict(other, default=None))
