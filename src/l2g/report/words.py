"""The plain words and the colours that stand for the names in the tables."""

from typing import NamedTuple

INK, MUTED, FAINT, RULE = "#1c2733", "#5b6876", "#aab4bf", "#e3e8ed"
# Okabe and Ito's palette, which colour-blind readers can tell apart. Nothing is told by colour alone.
BLUE, SKY, VERMILION, GREEN, PURPLE = "#0072b2", "#7fb8dc", "#d55e00", "#00805e", "#a8508a"
WARNING = "#b34e00"
"""Darker than VERMILION, to be legible as small text."""
LD_COLOURS = {0.0: "#2c3f8f", 0.2: "#56b4e9", 0.4: "#009e73", 0.6: "#e69f00", 0.8: "#cc2f1f"}
"""By the least r² that has each, in the order of hues that LocusZoom made usual."""
SCRIPT_COLOURS = {
    "ink": INK, "muted": MUTED, "faint": FAINT, "rule": RULE, "blue": BLUE, "vermilion": VERMILION, "warning": WARNING
}  # fmt: skip

CHANGED_WINNER = "local_evidence_favours"

FLAGS = {
    "lead_only": "Only the lead variant is known, so evidence at its LD partners is missed.",
    "borrowed_set": "Only the lead variant was given. The credible set is that of the named study in the reference.",
    "mhc": "The locus is in the MHC, where long LD and dense genes make any ranking unreliable.",
    "pip_rescaled": "The PIPs summed to more than 1, and were scaled down to 1.",
    "low_pip_sum": "The PIPs sum to less than 0.9, so the causal variant may well be outside the set.",
    "low_purity": "The fine-mapper marked this set as impure: its variants are in weak LD with each other.",
    "split": "One name stood for several signals, so each was made a locus of its own.",
    "variants_dropped": "Some variants had no position or no PIP, and were left out.",
    "no_usable_variant": "No variant of this locus could be used, so it was not scored.",
    "no_gene_within_500kb": "No protein-coding gene lies within 500 kb of the set.",
    "unlifted": "A share of {} of the set's probability could not be lifted to the other build to meet its evidence.",
    "near_stronger_signal": "A stronger signal is near. Without an LD panel, this locus may only echo it.",
    "thinned": "The summary statistics were filtered by p-value, so colocalisation has few shared variants.",
    "significant_rows_dropped": "A significant row nearby could not be used, and may be the causal variant.",
    "p_underflow": "Some p-values were 0, with nothing else to rank them by, so those variants tie.",
    "p_disagrees": "The p-value and beta/se disagree. The p-value was used.",
    "p_assumed": "The lead variant had no p-value, so PICS took it to be just significant.",
    "prior_widened": "The lead's effect was too large for the usual prior, which was widened.",
    "ld_mismatch": "The statistics contradict the LD panel, so signals may be missing here.",
    "not_in_panel": "The LD panel lacks the lead or much of the set, so it was not used here.",
    "variants_not_in_panel": "A variant strong enough to be causal is in no set, because the LD panel lacks it.",
    "no_effect_direction": "Without signed effects and alleles, the region's signals could not be separated.",
    "in_ld_with": "The lead is in LD with that of a stronger locus, {}, and may only echo it.",
    "many_signals": "The region has over ten signals, and telling them apart rests heavily on the LD panel.",
    "purity_unchecked": "The set was made from SuSiE's Bayes factors, and no panel could check its variants' LD.",
    "no_context": "The score does not draw on the study's other loci: they are too few, or that was turned off.",
    "unknown_trait": "The study's trait matches no known term, so nothing known of it was used.",
    CHANGED_WINNER: "Without the study's other loci and what is known of the trait, {} would be the top gene.",
}
"""The meaning of each flag of a locus, by the part before any "=value". The value takes the place of {}."""

KINDS = {
    "eqtl": "eQTL",
    "pqtl": "pQTL",
    "sqtl": "sQTL",
    "link": "Chromatin link",
    "consequence": "Consequence",
    "polyphen": "PolyPhen",
    "distance": "Distance",
    "signals": "Other signals",
    "mendelian": "Mendelian",
    "gene_sets": "Gene set",
    "go": "Gene Ontology",
    "reactome": "Pathway",
    "product": "Gene product",
    "partners": "Partner genes",
    "pathway": "Shared pathways",
    "function": "Similar genes",
    "expression": "Expression",
}
"""The kinds of evidence, in the order in which they are listed."""


class Stroke(NamedTuple):
    colour: str
    dashes: str


ARCS = {
    "eqtl": Stroke(VERMILION, "none"),
    "pqtl": Stroke(PURPLE, "7 2.5"),
    "sqtl": Stroke(INK, "6 2 1.5 2"),
    "link": Stroke(GREEN, "2 2.5"),
}
"""The kinds of evidence that are drawn from a variant to a gene's start."""


def flag_meaning(flag: str) -> str:
    name, _, value = flag.partition("=")
    return FLAGS.get(name, flag).replace("{}", value)


def score_text(score: float) -> str:
    """A probability is never shown as certain."""
    return ">0.99" if score >= 0.995 else "<0.01" if score < 0.005 else f"{score:.2f}"
