"""What a summary-statistics file says of itself: in a GWAS-SSF sidecar, a VCF's header or its column names."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from l2g.errors import InputError
from l2g.genome.builds import parse_build
from l2g.io.intake import Table, existing_file
from l2g.io.layouts import first_present
from l2g.readers.statistics.sumstats_layouts import BINARY_MARKS

_MAX_SIDECAR = 1 << 20
_CHROMOSOME_1 = {"249250621": "GRCh37", "248956422": "GRCh38"}


@dataclass(frozen=True)
class Metadata:
    build: str | None = None
    source: str = ""
    """Where the build is stated."""
    zero_based: bool = False
    sample_size: float | None = None
    binary: bool = False
    trait: str | None = None


def read_metadata(table: Table, study: str = "") -> Metadata:
    """`study` picks a trait of a GWAS-VCF."""
    sidecar = Path(f"{table.path}-meta.yaml")
    if table.layout.reader == "vcf":
        found = _vcf_header(table, study)
    elif table.path and sidecar.exists():
        found = _sidecar(existing_file(sidecar, table.ledger))
    else:
        found = Metadata()
    # REGENIE's --htp output has Num_Cases for any trait, and odds ratios for a binary one.
    cases = first_present(BINARY_MARKS, table.header) is not None and "lci_effect" not in table.header
    ratios = "ratio" in table.columns and "beta" not in table.columns
    return replace(found, binary=found.binary or cases or ratios)


def _sidecar(path: Path) -> Metadata:
    import yaml

    try:
        with path.open("rb") as stream:
            # Every value as text, so that a malformed date elsewhere in the file does no harm.
            content: Any = yaml.load(stream.read(_MAX_SIDECAR), yaml.BaseLoader)
        samples = content.get("samples") or []
        assembly = _scalar(content, "genome_assembly")
        return Metadata(
            parse_build(assembly) if assembly else None,
            str(path),
            _scalar(content, "coordinate_system").startswith("0"),
            sum(float(_scalar(sample, "sample_size") or 0) for sample in samples) or None,
            any(_scalar(sample, "case_control_study").lower() == "true" for sample in samples),
            _only(content, "trait_description") or _only(content, "ontology_mapping"),
        )
    except InputError as error:
        raise InputError(f"{path}, genome_assembly: {error}") from None
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: not GWAS-SSF metadata ({problem}). Correct it, or move it away.") from error


def _scalar(mapping: Any, key: str) -> str:
    value = mapping.get(key)
    return value if isinstance(value, str) and value.upper() not in ("NULL", "~", "NA", "NR") else ""


def _only(mapping: Any, key: str) -> str | None:
    """A value that may be written as a list. Several name no one trait."""
    value = mapping.get(key)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return _scalar({key: value}, key).strip() or None


def _vcf_header(table: Table, study: str) -> Metadata:
    contigs = "\n".join(line for line in table.preamble if line.startswith("##contig"))
    length = re.search(r"ID=(?:chr)?1,.*?length=(\d+)", contigs)
    named = re.search(r"(?i)assembly=.*?(GRCh3[78]|hg19|hg38|b37)", contigs)
    build = _CHROMOSOME_1.get(length[1] if length else "") or (parse_build(named[1]) if named else None)
    sample = next((line for line in table.preamble if line.startswith(f"##SAMPLE=<ID={study},")), "")
    size = sum(float(count) for count in re.findall(r"Total(?:Controls|Cases)=(\d+)", sample))
    about = "\n".join(line for line in table.preamble if line.startswith(f"##trait=<ID={study},"))
    described = re.search(r'Description="([^"]+)"', about + sample)
    # The specification names a column by its trait's ontology id; most files use an accession, which says nothing.
    term = study if re.fullmatch(r"(EFO|MONDO|HP)[_:]?\d+", study) else None
    trait = described[1] if described else term
    return Metadata(build, "its ##contig lines", False, size or None, "StudyType=CaseControl" in sample, trait)
