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
from l2g.matrix.gene_properties import from_network, is_coding
from l2g.tables import QTL_KINDS

# A search that finds nothing has a probability of 0, whose logarithm no tree can split on.
LN_CLPP_FLOOR = math.log(1e-10)
LLR_FLOOR = -20.0
LLR_CEILING = 50.0
"""H3 is 0 when two sets are the same single variant."""
FADE = 700_000
"""Over this last stretch of a locus, a gene's odds fall to 0."""
GENE_COUNT_KB = (50, 100, 250, 500)


_CLOSE = math.log(50_000)
_H4 = pl.max_horizontal(f"{kind}_coloc_h4_max" for kind in QTL_KINDS)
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
    trees: bool = False
    """Whether the shipped recipe's trees read it."""
    knots: tuple[float, ...] = ()
    """If that recipe gives it a curve: the values at which the curve may bend."""
    of_genes: Callable[[Genes], np.ndarray] | None = None
    """At the level "gene": the function that gives every gene's value."""
    formula: pl.Expr | None = None
    """If it is no column of the matrix: how a model works it out from those."""

    @property
    def shipped(self) -> bool:
        return self.trees or bool(self.knots)


def _with_neighbourhood(feature: Feature, relation: str) -> list[Feature]:
    """Competition within the locus stands in for these forms, so the shipped recipe reads none."""
    meaning = f"`{feature.name}` {relation}"
    return [feature, replace(feature, name=f"{feature.name}_nbh", meaning=meaning, trees=False, knots=())]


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
            meaning = f"ln(1 + {how} to {place})"
            feature = Feature(f"dist_{target}_{summary}", "distance", -1, meaning, paper=summary != "sentinel")
            features += _with_neighbourhood(feature, "minus the nearest protein-coding candidate's")
    return features


def _distance_inputs(target: str) -> list[Feature]:
    """Only a curve sees distances over 50 kb, so that no step of a tree lies in a gene desert."""
    name, row = f"dist_{target}_ave", partial(Feature, category="distance", direction=-1)
    close, nearest = pl.col(name).clip(None, _CLOSE), (pl.col(name) - pl.col(f"{name}_nbh")).clip(None, _CLOSE)
    return [
        row(f"dist_{target}_smooth", meaning=f"ln(1 + the distance of `{name}` / 5 kb)", knots=(0, 7),
            formula=((pl.col(name).exp() - 1) / 5000).log1p()),
        row(f"dist_{target}_close", meaning=f"`{name}`, up to 50 kb", trees=True, formula=close),
        row(f"dist_{target}_close_nbh", meaning="That minus the nearest candidate's", trees=True,
            formula=close - nearest),
    ]  # fmt: skip


def _qtl() -> list[Feature]:
    features = []
    for kind in QTL_KINDS:
        row, label = partial(Feature, category="qtl", direction=1, needs=kind, paper=kind != "sqtl"), f"{kind[0]}QTL"
        for stem, what in (("coloc_llr", "log2(H4/H3)"), ("pics_clpp", "ln CLPP")):
            name, meaning = f"{kind}_{stem}_max", f"Largest {what} with a cis {label} of the gene"
            best = row(name, meaning=meaning)
            features += _with_neighbourhood(best, "minus the best candidate's")
            features.append(row(f"{name}_neglogp", meaning=f"-log10 p of that {label}'s lead"))
        features.append(row(f"{kind}_coloc_h4_max", meaning=f"Largest H4 with a cis {label} of the gene", paper=False))
    return features


def _aggregated(top: str, ave: str, category: str, what: str, needs: str | None) -> list[Feature]:
    row = partial(Feature, needs=needs, paper=needs != "link")
    knots = {"link": (0, 1), None: (0, 0.33)}.get(needs, ())
    both = (
        row(top, category, 1, f"Largest {what} in the 95% set"),
        row(ave, category, 1, f"Sum of PIP x {what}", knots=knots),
    )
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
    row = partial(Feature, category="context", direction=1, level="trait", needs="context")
    combined = row("context", meaning="The sum of those three z-scores over the root of 3", trees=True)
    return [
        *(
            row(f"context_{name}", meaning=f"Likeness to {whom} by {how}, as a z-score")
            for name, how in likenesses.items()
        ),
        # A few genes of a tight family have z-scores in the tens, which are not ten times the evidence.
        *(
            row(
                f"context_{name}_asinh",
                meaning=f"asinh of `context_{name}`",
                knots=(-3, 4),
                formula=pl.col(f"context_{name}").arcsinh(),
            )
            for name in likenesses
        ),
        *_with_neighbourhood(combined, "minus the best candidate's"),
    ]


def _knowledge() -> list[Feature]:
    row = partial(Feature, category="knowledge", direction=1, level="trait", needs="trait")
    sources = {
        "mendelian": "Mendelian phenotypes and diseases",
        "go": "GO terms",
        "reactome": "Reactome pathways",
        "product": "names of its product",
    }
    return [
        *(
            row(f"knowledge_{name}", meaning=f"How well the gene's {what} match the trait")
            for name, what in sources.items()
        ),
        row(
            "knowledge_gene_sets",
            meaning="The same for mouse phenotypes and `--gene-sets`",
            needs="gene_sets",
            knots=(0, 6),
        ),
        row("knowledge_direct", meaning="Those five together", knots=(0, 1, 3, 8), trees=True),
        row("knowledge_partners", meaning="STRING links to the 300 genes that match best", knots=(0, 1, 6)),
        row(
            "knowledge_function",
            meaning="Likeness to those genes in all that is known, as asinh z",
            knots=(-2, 0, 1, 4),
            trees=True,
        ),
        row("knowledge_expression", meaning="Likeness to them in expression, as asinh z", knots=(-2, 0, 1, 4)),
    ]


FEATURES: tuple[Feature, ...] = (
    *_distance(),
    *_qtl(),
    *_chromatin(),
    *_aggregated("vep_credset_max", "vep_ave", "pathogenicity", "consequence severity", None),
    *_aggregated("polyphen_credset_max", "polyphen_ave", "pathogenicity", "PolyPhen score", "polyphen"),
    *_context(),
    Feature("signals_near", "signals", 1, "ln(1 + the gene's summed share by distance of the study's other signals)",
            "trait", knots=(0, 0.1, 0.7)),
    *_knowledge(),
    Feature("dist_fade", "distance", 1, "From 1 down to 0 over the last 700 kb in which a gene is a candidate"),
    Feature("vep_altering", "pathogenicity", 1,
            "Sum of PIP x harm to the protein: 0 if synonymous, 1 if missense (scaled by PolyPhen), 2 for a loss"),
    # These three counts measure how well a gene is studied, and flatter curated labels. Only one is shipped.
    Feature("gene_partners", "gene_prior", 1, "STRING partners with a score of 0.8 or more", "gene",
            of_genes=partial(from_network, pl.col("partners").list.len())),
    Feature("gene_go_terms", "gene_prior", 1, "GO terms annotated to the gene", "gene",
            of_genes=partial(from_network, pl.col("gene_go_terms"))),
    Feature("gene_pathways", "gene_prior", 1, "Reactome pathways that hold the gene", "gene",
            of_genes=partial(from_network, pl.col("gene_pathways"))),
    Feature("gene_specificity", "gene_prior", 1, "log2(1 + nTPM) in the gene's top tissue minus its mean over 50",
            "gene", of_genes=partial(from_network, pl.col("gene_specificity"))),
    # A gene of the testis alone is the most specific of all, and seldom the cause of a common trait.
    Feature("gene_somatic_specificity", "gene_prior", 1, "The same without the testis and epididymis", "gene",
            trees=True, knots=(1, 2, 12), of_genes=partial(from_network, pl.col("gene_somatic_specificity"))),
    Feature("gene_is_coding", "gene_prior", 1, "1 for a protein-coding gene, else 0", "gene", of_genes=is_coding),
    Feature("count_credset_95", "helper", 0, "Variants in the 95% set", paper=True),
    Feature("has_sumstats", "helper", 0, "0 for a bare lead variant or a PICS set, else 1", paper=True),
    *(Feature(f"gene_count_lte_{kb}k", "helper", 0, f"Protein-coding genes within {kb} kb of the lead", paper=True)
      for kb in GENE_COUNT_KB),
    Feature("proteinAttenuation", "helper", 0, "That column of `--gene-scores` (Sousa 2019)", "gene", "gene_scores",
            paper=True),
    Feature("confidence", "helper", 0, "How far the fine-mapping method is trusted, from 0 to 1"),
    # The Platform's vepMean. Its matrix does not say how large each set is, so `vep_ave` cannot be had from it.
    Feature("vep_mean", "pathogenicity", 1, "`vep_ave` over `count_credset_95`",
            formula=pl.col("vep_ave") / pl.col("count_credset_95").clip(1)),
    # Few labelled genes have a QTL of any one kind, so the kinds are learned together.
    Feature("qtl_clpp_max", "qtl", 1, "Largest ln CLPP with a cis QTL of any kind",
            formula=pl.max_horizontal(f"{kind}_pics_clpp_max" for kind in QTL_KINDS)),
    # H4, unlike CLPP, is about the same for a shared lead and for a shared set.
    Feature("qtl_h4_max", "qtl", 1, "Largest H4 with a cis QTL of any kind", formula=_H4),
    Feature("qtl_h4_share", "qtl", 1, "That over its sum among the locus's coding genes, if over 1", knots=(0, 1),
            formula=_H4 / (_H4 * pl.col("gene_is_coding").fill_null(1)).sum().over("set").clip(1)),
    # A variant of PIP p that multiplies a gene's odds by k multiplies them by 1 + p (k - 1).
    Feature("vep_altering_odds", "pathogenicity", 1, "ln(1 + 3 x `vep_altering`)", knots=(0, 2), trees=True,
            formula=(3 * pl.col("vep_altering")).log1p()),
    Feature("gene_annotation", "gene_prior", 1, "ln(1 + `gene_go_terms`)", "gene", knots=(0, 5),
            formula=pl.col("gene_go_terms").log1p()),
    *_distance_inputs("foot"),
    *_distance_inputs("tss"),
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
