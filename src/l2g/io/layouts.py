"""A layout says how one tool names its columns, and how to recognise its header."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

# The usual names, for layouts that are no one tool's.
CHROM_NAMES = "chrom|chr|chromosome|seqnames|chr_name|chr_id"
POS_NAMES = "pos|bp|position|base_pair_location|base_pair|chr_pos|pos_bp|position_bp"
VARIANT_NAMES = "variant|variant_id|variantid|varid|var|v|snpid|snp_id|markername|marker|lead_variant|id|snp"
RSID_NAMES = "rsid|rs_id|rsids|snp|lead_snp|id"
REF_NAMES = "ref|other_allele|non_effect_allele|nea|oa|reference_allele|a2|allele0|allele2|major_allele"
ALT_NAMES = "alt|effect_allele|ea|alternate_allele|a1|allele1|minor_allele"
P_NAMES = "p|pval|p_val|pvalue|p_value|pval_nominal"
NEGLOGP_NAMES = "neglogp|neg_log10_p|neg_log_10_p_value|mlogp|mlog10p|log10p|-log10p|-log10(p)"
GENE_NAMES = "gene_id|geneid|ensgid|ensembl_id|ensembl_gene_id|gene|gene_name|gene_symbol|symbol"
TISSUE_NAMES = "tissue|cell_type|celltype|biosample|tissue_type"
PLACE = {
    "chrom": CHROM_NAMES,
    "pos": POS_NAMES,
    "ref": REF_NAMES,
    "alt": ALT_NAMES,
    "variant": VARIANT_NAMES,
    "rsid": RSID_NAMES,
}
"""The columns that `fields.locate` reads."""


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """A column name without what differs between saves: case, padding, a leading #, kinds of punctuation."""
    return re.sub(r"[\s._\-\u2212]+", "_", name.strip().strip('"').lstrip("#").strip().lower())


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[str, str]
    """Our name: theirs. Alternatives are joined by "|", and the first that is present is taken."""
    marks: Sequence[str] = ()
    """Their names that the header must hold, with alternatives as above."""
    needs: Sequence[str] = ()
    """Our names that must be found, with alternatives as above."""
    build: str | None = None
    """The build, for a resource that exists in only one."""
    pattern: str | None = None
    """For a file with no header: what a row matches once joined by tabs. Columns are then "1", "2"..."""
    reader: Literal["plain", "platform", "index", "cred", "associations", "susie", "vcf", "plink2"] = "plain"
    """Which code reads it, if it is more than columns of values."""
    generic: bool = False
    """Whether it is no one tool's, so that its values must say what kind of file it is."""
    guess: Callable[[Sequence[str], Mapping[str, str]], dict[str, str]] | None = None
    """More columns, from the header's other names and the columns that were found by name."""
    may_list_leads: bool = False
    """Whether a short table of strong, scattered rows under this header of statistics is a list of leads."""
    effect_in_id: bool = False
    """Whether its effects are for the last allele in a variant's id."""
    method: str = "supplied"
    """The fine-mapping method behind its credible sets."""
    zero_is_no_set: bool = False
    z_from_p: bool = False
    """Whether its p-values are to be trusted over its effects and errors."""
    standardised: bool = False
    """Whether its molecular traits have a standard deviation of 1."""
    only_score: str | None = None
    """The one column to take from a table of gene scores."""
    link_family: str = "link"
    """The paper's family of features that its links belong to."""
    packed: str = ""
    """A regular expression that splits its column `packed` into several."""
    one_based: bool = False
    """Whether its intervals start at 1, unlike BED's."""
    either_end: bool = False
    """Whether a gene that starts in either fragment is linked to the other, and not only one in the bait."""

    def match(self, header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str] | None:
        """Our name: their name, for a normalised header of this layout. `chosen` is the user's own naming."""
        spellings = _by_letters(tuple(header))
        if not all(_first(mark, spellings) for mark in self.marks):
            return None
        given = {ours: theirs for ours, theirs in chosen.items() if theirs in header}
        free = [name for name in header if name not in given.values()]
        spellings = _by_letters(tuple(free))
        found = {ours: name for ours, theirs in self.columns.items() if (name := _first(theirs, spellings))}
        found |= given
        if self.guess:
            found |= self.guess([name for name in free if name not in found.values()], found)
        return found if all(set(need.split("|")) & found.keys() for need in self.needs) else None


def first_present(alternatives: str, header: Sequence[str]) -> str | None:
    """The header's name for the first alternative that it holds. effectAllele will do for effect_allele."""
    return _first(alternatives, _by_letters(tuple(header)))


def _first(alternatives: str, spellings: Mapping[str, str]) -> str | None:
    for letters in _letters_of(alternatives):
        if letters in spellings:
            return spellings[letters]
    return None


@lru_cache(maxsize=4)
def _by_letters(header: tuple[str, ...]) -> dict[str, str]:
    """Of P and -P, which have the same letters, the shorter is the plainer."""
    return {name.replace("_", ""): name for name in sorted(header, key=lambda name: (-len(name), name))}


@cache
def _letters_of(alternatives: str) -> tuple[str, ...]:
    return tuple(normalise(name).replace("_", "") for name in alternatives.split("|"))
