"""A paragraph for a paper's methods, from run.json alone. It names files, but never their folders."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from l2g.matrix.catalog import describe
from l2g.results.peg.streams import EMBEDDED
from l2g.results.wording import counted_loci
from l2g.tables import QTL_KINDS, WINDOW

Run = Mapping[str, Any]

_SETS = {
    "lead": "only the lead variant was known",
    "borrowed": "the credible set was borrowed from a study in the reference with the same lead variant",
    "supplied": "the credible set was supplied",
}
_FINE_MAPPED = {
    "ABF": "the credible set was computed from approximate Bayes factors, for one causal variant",
    "COJO-ABF": "the credible set was computed from approximate Bayes factors, given the region's other signals",
}
_MOST_NAMES = 6


def methods_paragraph(run: Run) -> str:
    studies = f" of {run['studies']:,} studies" if run["studies"] > 1 else ""
    opening = (
        f"Candidate genes were ranked at {counted_loci(run['loci'])}{studies} ({run['build']}) "
        f"from [AUTHOR: name and cite the GWAS] with l2g {run['l2g']}, an independent implementation of the "
        "locus-to-gene method (Mountjoy et al., Nature Genetics 53, 1527-1533, 2021)."
    )
    parts = (_credible_sets, _candidates, _variant_evidence, _study_evidence, _model)
    return " ".join([opening, *(sentence for part in parts for sentence in part(run))])


def file_name(path: str) -> str:
    """Windows paths take either kind of slash."""
    return PureWindowsPath(path).name or path


def categories_read(run: Run) -> set[str]:
    """By the model. A user's own may lack some that the run had."""
    return {describe(name).category for name in run["model"]["features"]}


def gene_source(run: Run) -> str:
    embedded = re.fullmatch(r"embedded \((.*)\)", run["genes"])
    return embedded[1] if embedded else file_name(run["genes"])


def reference_origin(run: Run) -> str:
    return _names(run["reference"].get("made_from") or [file_name(run["reference"]["path"])])


def candidate_rule(run: Run) -> str:
    reach = run["model"].get("reach") or {"window": WINDOW, "furthest": WINDOW}
    rule = f"protein-coding genes within {_length(reach['window'])} of the credible set"
    if reach["furthest"] > reach["window"]:
        rule += f" (plus the lead's distance to the nearest one, up to {_length(reach['furthest'])})"
    if reach.get("noncoding"):
        rule += ", and named non-coding genes at a variant of the set or with a strong QTL or link"
    return rule


def _credible_sets(run: Run) -> Iterable[str]:
    options, known = run["options"], dict(_SETS)
    panel = f"an LD panel [AUTHOR: describe {file_name(options['ld'])}]" if "ld" in options else None
    if run.get("fine_mapped"):
        known |= _FINE_MAPPED
        yield (
            f"Summary statistics were fine-mapped within {_length(options['window'])} of each lead variant with "
            f"p < {options['p_threshold']:g}, "
            + (
                f"and signals were separated by stepwise conditioning with {panel}."
                if panel
                else "without an LD panel."
            )
        )
    elif panel:
        known["PICS"] = "the credible set was computed from the lead variant by PICS"
        yield f"LD was taken from {panel}."
    counts = sorted(run.get("set_methods", {}).items(), key=lambda item: -item[1])
    clauses = [
        f"at {counted_loci(count)} {known.get(method, f'the credible set was supplied ({method})')}"
        for method, count in counts
    ]
    if clauses:
        yield _sentence("; ".join(clauses))


def _candidates(run: Run) -> Iterable[str]:
    yield f"Candidates were {candidate_rule(run)}. Gene models were from {gene_source(run)}."


def _variant_evidence(run: Run) -> Iterable[str]:
    labels = {kind: f"{kind[0]}QTLs" for kind in QTL_KINDS} | {"link": "chromatin links", "polyphen": "PolyPhen scores"}
    unscored = run.get("unscored", ())
    scored = {kind: _names(names) for kind, names in run["evidence"].items() if names and kind not in unscored}
    consequence = f"from {scored['vep']}, or else " if "vep" in scored else ""
    always = {
        "distance": "distance",
        "pathogenicity": f"the variants' consequences ({consequence}judged by position in exons)",
        "gene_prior": "properties of genes that hold whatever the trait",
    }
    used = [words for category, words in always.items() if category in categories_read(run)]
    if qtls := [f"{labels[kind]} ({scored[kind]})" for kind in QTL_KINDS if kind in scored]:
        used.append(f"colocalisation with {_series(qtls)}")
    used += [f"{labels[kind]} ({scored[kind]})" for kind in ("link", "polyphen") if kind in scored]
    if own := run["options"].get("gene_scores"):
        used.append(f"per-gene scores ({_files(own)})")
    if used:
        yield f"Evidence was {_series(used)}."
    if run["reference"]:
        yield f"The reference was made from {reference_origin(run)}."
    if any(run["evidence"].values()) or run["reference"]:
        yield "[AUTHOR: cite the sources of this evidence.]"
    if absent := [labels[kind] for kind in (*QTL_KINDS, "link") if not run["evidence"][kind]]:
        yield f"No {_series(absent, 'or')} were supplied."
    if shown := [f"{labels[kind]} ({_names(run['evidence'][kind])})" for kind in labels if kind in unscored]:
        yield f"The model gives no weight to {_series(shown, 'or')}, which were listed as evidence only."


def _study_evidence(run: Run) -> Iterable[str]:
    options, read = run["options"], categories_read(run)
    if run["context"] and "context" in read:
        lent = f" and in {_files(options['context_from'])}" if options.get("context_from") else ""
        yield (
            "Where there were enough loci, each gene was compared with the likely genes on other chromosomes in the "
            f"same study{lent}, by protein links (STRING), pathways (Gene Ontology, Reactome) and expression (Human "
            "Protein Atlas)."
        )
    else:
        yield "Genes were not compared with those on other chromosomes."
    if options.get("context", True) and "signals" in read:
        yield "Other signals of the same study near a gene counted towards it."
    if run.get("knowledge") and "knowledge" in read:
        traits = [each for each in run["traits"] if each["matched"]]
        terms = _names(f"{each['matched']}, {' '.join(each['ids'])}" for each in traits)
        which = "trait" if run["studies"] == 1 else f"traits of {len(traits):,} studies"
        sets = f", and to the gene sets in {_files(options['gene_sets'])}" if options.get("gene_sets") else ""
        yield (
            f"The {which} (taken as {terms}) {'was' if run['studies'] == 1 else 'were'} matched to knowledge that "
            f"does not come from GWAS, such as Mendelian phenotypes ({EMBEDDED['phenotypes']}) and pathways{sets}."
        )
    else:
        yield "No prior knowledge of the trait counted towards the scores."


def _model(run: Run) -> Iterable[str]:
    model = run["model"]
    which = "the model that comes with l2g" if model["name"] == "shipped" else f"the model {file_name(model['name'])}"
    yield (
        f"Scores are from {which} (identifier {model['id']}), in which each chromosome is scored by a fit that was "
        "trained without it. The gene with the highest score at each locus was taken as its predicted effector gene."
    )
    if model["name"] != "shipped":
        yield "[AUTHOR: describe the labels that the model was trained on.]"


def _length(bases: int) -> str:
    return f"{bases / 1e6:g} Mb" if bases >= 1e6 else f"{bases / 1e3:g} kb"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _series(items: list[str], word: str = "and") -> str:
    return f" {word} ".join(items) if len(items) < 3 else f"{', '.join(items[:-1])}, {word} {items[-1]}"


def _names(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f"; and {len(distinct) - _MOST_NAMES:,} more" if len(distinct) > _MOST_NAMES else ""
    return "; ".join(distinct[:_MOST_NAMES]) + more


def _files(option: str | list[str]) -> str:
    return _names(map(file_name, [option] if isinstance(option, str) else option))
