"""Every feature, once. Masks, constraints, partial models, explanations and the docs are read from these rows."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from l2g.genome.genes import Genes
from l2g.matrix.gene_properties import from_network
from l2g.tables import QTL_KINDS

# A search that finds nothing has a probability of 0, whose logarithm no tree can split on.
LN_CLPP_FLOOR = math.log(1e-10)
LLR_FLOOR = -20.0
LLR_CEILING = 50.0
"""H3 is 0 when two sets are the same single variant."""
GENE_COUNT_KB = (50, 100, 250, 500)


NEEDS_HIDDEN = {"polyphen": 0.5, **dict.fromkeys(QTL_KINDS, 0.4)}
"""Evidence that users may lack though they have the rest of its category, with the chance that a masked copy does."""


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    category: str
    """The name of one of CATEGORIES."""
    direction: int
    """1 if a larger value can only make a gene likelier, -1 if less likely, 0 if neither."""
    meaning: str
    level: Literal["variant", "gene", "trait"] = "variant"
    """What it varies with: the locus's variants, the gene alone, or the gene and the study's trait."""
    needs: str | None = None
    """The evidence without which it is null."""
    paper: bool = False
    """Whether it is among the 51 of Mountjoy et al. 2021."""
    shipped: bool = False
    """Whether the shipped recipe reads it."""
    of_genes: Callable[[Genes], np.ndarray] | None = None
    """At the level "gene": the function that gives every gene's value."""
    formula: pl.Expr | None = None
    """If it is no column of the matrix: how a model works it out from those."""


def _with_neighbourhood(feature: Feature, relation: str, *, shipped: bool = False) -> list[Feature]:
    """Competition within the locus stands in for most `_nbh` forms, so the shipped recipe reads few."""
    meaning = f"`{feature.name}` {relation}"
    return [feature, replace(feature, name=f"{feature.name}_nbh", meaning=meaning, shipped=shipped)]


def _distance() -> list[Feature]:
    targets = {"foot": "the transcript (0 inside it)", "tss": "the transcription start"}
    summaries = {
        "min": "least distance from a variant of the 95% set",
        "ave": "PIP-weighted mean distance from the variants",
        "sentinel": "distance from the lead variant",
    }
    features = []
    for target, place in targets.items():
        for summary, how in summaries.items():
            name, meaning, shipped = f"dist_{target}_{summary}", f"ln(1 + {how} to {place})", summary != "min"
            feature = Feature(name, "distance", -1, meaning, paper=summary != "sentinel", shipped=shipped)
            features += _with_neighbourhood(feature, "minus the nearest candidate's", shipped=shipped)
    return features


def _qtl() -> list[Feature]:
    features = []
    for kind in QTL_KINDS:
        row, label = partial(Feature, category="qtl", direction=1, needs=kind, paper=kind != "sqtl"), f"{kind[0]}QTL"
        for stem, what in (("coloc_llr", "log2(H4/H3)"), ("pics_clpp", "ln CLPP")):
            name, meaning = f"{kind}_{stem}_max", f"Largest {what} with a cis {label} of the gene"
            best = row(name, meaning=meaning, shipped=name == "pqtl_pics_clpp_max")
            features += _with_neighbourhood(best, "minus the best candidate's")
            features.append(row(f"{name}_neglogp", meaning=f"-log10 p of that {label}'s lead"))
    return features


def _aggregated(top: str, ave: str, category: str, what: str, needs: str | None) -> list[Feature]:
    row = partial(Feature, needs=needs, paper=needs != "link", shipped=needs in ("link", None))
    both = (row(top, category, 1, f"Largest {what} in the 95% set"), row(ave, category, 1, f"Sum of PIP x {what}"))
    return [feature for plain in both for feature in _with_neighbourhood(plain, "over the best candidate's")]


def _chromatin() -> list[Feature]:
    families = {
        "pchic": "promoter-capture Hi-C score (Javierre 2016)",
        "pchicJung": "promoter-capture Hi-C score (Jung 2019)",
        "enhc_tss": "FANTOM5 enhancer-TSS correlation",
        "dhs_prmtr": "DHS-promoter correlation (Thurman 2012)",
        "link": "link score (all sources, each as quantiles)",
    }
    return [
        feature
        for name, what in families.items()
        for feature in _aggregated(f"{name}_max", f"{name}_ave", "chromatin", what, name)
    ]


def _context() -> list[Feature]:
    likenesses = {
        "partners": "STRING partners",
        "pathway": "shared GO terms and Reactome pathways",
        "expression": "expression across tissues and cell types",
    }
    whom = "the genes at the study's loci on other chromosomes"
    row = partial(Feature, category="context", direction=1, level="trait", needs="context", shipped=True)
    combined = row("context", meaning="The sum of those three z-scores over the root of 3")
    return [
        *(
            row(f"context_{name}", meaning=f"Likeness to {whom} by {how}, as a z-score")
            for name, how in likenesses.items()
        ),
        *_with_neighbourhood(combined, "minus the best candidate's", shipped=True),
    ]


FEATURES: tuple[Feature, ...] = (
    *_distance(),
    *_qtl(),
    *_chromatin(),
    *_aggregated("vep_credset_max", "vep_ave", "pathogenicity", "consequence severity", None),
    *_aggregated("polyphen_credset_max", "polyphen_ave", "pathogenicity", "PolyPhen score", "polyphen"),
    *_context(),
    # These three counts measure how well a gene is studied. They flatter curated labels, so they are not shipped.
    Feature("gene_partners", "gene_prior", 1, "STRING partners with a score of 0.8 or more", "gene",
            of_genes=partial(from_network, pl.col("partners").list.len())),
    Feature("gene_go_terms", "gene_prior", 1, "GO terms annotated to the gene", "gene",
            of_genes=partial(from_network, pl.col("gene_go_terms"))),
    Feature("gene_pathways", "gene_prior", 1, "Reactome pathways that hold the gene", "gene",
            of_genes=partial(from_network, pl.col("gene_pathways"))),
    Feature("gene_specificity", "gene_prior", 1, "log2(1 + nTPM) in the gene's top tissue minus its mean over 50",
            "gene", shipped=True, of_genes=partial(from_network, pl.col("gene_specificity"))),
    Feature("count_credset_95", "helper", 0, "Variants in the 95% set", paper=True),
    Feature("has_sumstats", "helper", 0, "0 for a bare lead variant or a PICS set, else 1", paper=True),
    *(Feature(f"gene_count_lte_{kb}k", "helper", 0, f"Protein-coding genes within {kb} kb of the lead", paper=True)
      for kb in GENE_COUNT_KB),
    Feature("proteinAttenuation", "helper", 0, "That column of `--gene-scores` (Sousa 2019)", "gene", "gene_scores",
            paper=True),
    Feature("confidence", "helper", 0, "How far the fine-mapping method is trusted, from 0 to 1"),
    # The Platform's vepMean. Its matrix does not say how large each set is, so `vep_ave` cannot be had from it.
    Feature("vep_mean", "pathogenicity", 1, "`vep_ave` over `count_credset_95`", shipped=True,
            formula=pl.col("vep_ave") / pl.col("count_credset_95").clip(1)),
    # Few labelled genes have a QTL of any one kind, so the kinds are learned together.
    Feature("qtl_clpp_max", "qtl", 1, "Largest ln CLPP with a cis QTL of any kind", shipped=True,
            formula=pl.max_horizontal(f"{kind}_pics_clpp_max" for kind in QTL_KINDS)),
)  # fmt: skip
BY_NAME = {feature.name: feature for feature in FEATURES}
COLUMNS = [feature for feature in FEATURES if feature.formula is None]
"""Those that the matrix holds."""
_OTHER_COLUMNS = (
    "study|locus|lead_pos|distance|rank|share|set|g|row|part|label|source|weight|missed|interacts|base|competition"
)


def describe(name: str) -> Feature:
    """A name that the catalog lacks is one of the user's gene scores."""
    return BY_NAME.get(name) or Feature(name, "helper", 0, "A column of `--gene-scores`", "gene", "gene_scores")


def score_name(name: str) -> str:
    """The feature's name for a user's gene score. One that could pass for a column of ours gets a prefix."""
    stems = {feature.name.split("_")[0] for feature in FEATURES if feature.needs != "gene_scores"}
    taken = name.split("_")[0] in {*stems, "score", "without"} or re.fullmatch(_OTHER_COLUMNS, name)
    return f"user_{name}" if taken else name


def gene_features(genes: Genes, gene_row: np.ndarray, names: Collection[str] = BY_NAME) -> list[pl.Series]:
    """Those of some features that depend on the gene alone, for some genes."""
    return [
        pl.Series(feature.name, feature.of_genes(genes)[gene_row].astype(np.float32), nan_to_null=True)
        for feature in FEATURES
        if feature.of_genes and feature.name in names
    ]
