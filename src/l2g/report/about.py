"""What the report says of the run. It is made to be shared, so it names files but never their folders."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

_ROOTED_FOLDER = re.compile(r"(?<![^\s'\"(])(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])*(?=[^\s/\\])")
_MOST_COUNTS = 4
"""Of sources of one kind. Past it, their range is given."""


class Supply(NamedTuple):
    label: str
    supplied: bool
    words: str
    reached: str = ""
    """How many loci its sources said anything of."""
    in_vain: bool = False
    """Whether one of them reached none."""


def supplies(run: Mapping[str, Any]) -> dict[str, Supply]:
    """Each kind of evidence: its sources, or what the run did without it."""
    kinds = {
        "eqtl": ("eQTLs", "Add them with --eqtl."),
        "pqtl": ("pQTLs", "Add them with --pqtl."),
        "sqtl": ("sQTLs", "Add them with --sqtl."),
        "link": ("Chromatin links", "Add them with --links."),
        "vep": ("VEP consequences", "Pathogenicity is judged by position, from exons. Add them with --vep."),
        "polyphen": ("PolyPhen", "It is read from VEP output."),
    }
    found = {}
    for kind, (label, remedy) in kinds.items():
        reached = run["reached"].get(kind)
        found[kind] = _from_sources(label, reached, run["loci"]) if reached else Supply(label, False, remedy)
    return found | {"context": _context(run), "trait": _knowledge(run)}


def _context(run: Mapping[str, Any]) -> Supply:
    if run["context"]:
        lent = " and from --context-from" * bool(run["options"].get("context_from"))
        return Supply("Trait context", True, f"From each study's loci on other chromosomes{lent}.")
    too_few = "The studies have too few loci. A larger study can lend it, with --context-from."
    return Supply("Trait context", False, too_few if run["options"].get("context", True) else "It was turned off.")


def _knowledge(run: Mapping[str, Any]) -> Supply:
    """It says what each trait was taken to be, since a wrong match would favour the wrong genes."""
    read = dict.fromkeys(
        f"{trait['text']} was read as {trait['matched']}" if trait["matched"] else f"{trait['text']} is not known"
        for trait in run["traits"]
    )
    return Supply("Trait knowledge", run["knowledge"], "; ".join(read) or "Name the trait with --trait.")


def _from_sources(label: str, reached: Mapping[str, int], loci: int) -> Supply:
    words = "; ".join(f"{_file_name(name)} reached {count:,} of {loci:,} loci" for name, count in reached.items())
    *firsts, last = (f"{count:,}" for count in reached.values())
    counts = f"{', '.join(firsts)} and {last}" if firsts else last
    if len(reached) > _MOST_COUNTS:
        counts = f"{min(reached.values()):,} to {max(reached.values()):,}"
    files = f"{len(reached)} sources " if firsts else ""
    return Supply(label, True, words, f"{files}reached {counts} of {loci:,} loci", in_vain=0 in reached.values())


def provenance(run: Mapping[str, Any]) -> dict[str, Any]:
    paths = [run["options"], run["genes"], run["reference"], list(run["dropped"]), run["inputs"]]
    model = run["model"] or {}
    typed = {re.sub(r"@\w+$", "", text) for text in _strings([paths, model.get("name")])}  # FILE@GRCh37
    known = typed | {str(Path(text)) for text in typed}
    longest_first = sorted((path for path in known if _file_name(path) != path), key=len, reverse=True)

    def tell(value: Any) -> str:
        """Known paths go first, since a pattern cannot tell where one with spaces or without a root begins."""
        if isinstance(value, Mapping):
            return "; ".join(f"{tell(name)}: {tell(item)}" for name, item in value.items())
        if isinstance(value, list):
            return ", ".join(map(tell, value))
        text = str(value)
        for path in longest_first:
            text = text.replace(path, _file_name(path))
        # A file name that is not UTF-8 reaches Python with surrogates, which cannot be written.
        return _ROOTED_FOLDER.sub("", text).encode(errors="replace").decode()

    reference = {name: value for name, value in (run["reference"] or {}).items() if name != "dropped"}
    facts = {
        "Finished": run["finished"],
        "Software": {"l2g": run["l2g"], **run["libraries"]},
        "Genes": f"{run['genes']}, {run['build']}",
        "Model": f"{model['name']}, {model['id']}" if model else "none",
        "Trained on": ". ".join(model.get("sources") or []),
        "Reference": reference or "none",
    }
    # The scheduler's address names a machine, and has no bearing on the result.
    options = {name: value for name, value in run["options"].items() if name != "scheduler" and value not in ([], {})}
    return {
        "facts": {name: tell(value) for name, value in facts.items() if value},
        "options": {name: tell(value) for name, value in options.items()},
        "inputs": [(tell(file["path"]), file["sha256"]) for file in run["inputs"]],
        "dropped": [
            (tell(name), tell(reason), rows)
            for name, reasons in run["dropped"].items()
            for reason, rows in reasons.items()
        ],
        "notes": [tell(note) for note in run["notes"]],
    }


def _file_name(path: str) -> str:
    """Windows paths take either kind of slash."""
    return PureWindowsPath(path).name or path


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
