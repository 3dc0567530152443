"""What a column's title says that it holds: `neglog10_pval_EUR` is -log10 p, qualified by "eur"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

_LONGEST_TITLE = 80
_P = r"p(?: ?val(?:ue)?s?|v)?"
_BUILD = re.compile(r"\b(?:(?:grch|b|build|hg|v) ?(37|38)|hg ?(19)|(37|38))\b")
_VALUE = re.compile(r"_?\d|rs\d|chr\d+(?:$|:)|[acgt]*$")
_OF_A_VARIANT = (
    "id|name|number|no|lead|index|top|sentinel|peak|best|snp|variant|marker|genomic|physical|bp|in|gwas|exposure"
)
_OF_A_LABEL = "id|ids|name|label|code|number|no|num|index"


@dataclass(frozen=True)
class _Rule:
    role: str
    words: str
    """A pattern for the words that give the role."""
    only_with: str | None = None
    """The other words that the title may have. None allows any but those in `never_with`."""
    never_with: str = ""


# Tests of something other than the association, and p-values that were corrected or combined over variants.
_OTHER_TESTS = (
    r"het\w*|hetero\w*|hwe|hw|hardy|q|qval\w*|fdr|bh|bonf\w*|adj|adjusted|corrected|perm\w*|diff\w*|miss\w*|int|"
    r"interaction|gxe|dentist|batch|threshold|cutoff|exponent|mantissa|text|li|hat|ln|\w?qtl|gene|smr|heidi|magma|twas|"
    r"rep|repl\w*|posterior|prior|sd|ci|lower|upper|[lu]ci|[lu]95|95[lu]?|low|up|high|min|max|direction|dir"
)
_OTHER_PROBABILITIES = r"h[0-4]|[0-4]|coloc|max|sum|cum\w*|total|prior|l2g|gene|\w?qtl|mean|sd|call|avg|average|log\w*"
_OF_AN_ALLELE = r"freq\w*|frq|af|count|n"
_RULES = (
    _Rule("place", r"(?:chr|chrom|chromosome) (?:pos|position|bp)(?: \w+ \w+)?|cptid|chrpos\w*", _OF_A_VARIANT),
    _Rule("chrom", "chr|chrom|chromosome", _OF_A_VARIANT),
    _Rule("pos", "pos|position|base pairs?|basepair|bp|coordinate", _OF_A_VARIANT + "|location|position"),
    _Rule("rsid", "rs|rsid|rsids|dbsnp|refsnp|rsnumber|rsnum", _OF_A_VARIANT + r"|\d+"),
    _Rule("variant", "snps?|snv|variants?|marker|sentinel|(?:lead|index|top)(?:snp|variant)", _OF_A_VARIANT),
    _Rule("freq", r"[aemr]?af\d?|(?:a[12])?(?:freq(?:uency)?|frq)\d?", never_with="cases?|controls?|se|min|max"),
    _Rule(
        "other",
        "(?:other|non ?(?:effect|coded|risk|tested)|baseline) ?all(?:ele)?|non ?coded|nea|oa",
        never_with=_OF_AN_ALLELE,
    ),
    _Rule(
        "effect",
        "(?:(?:effect|eff|tested|test|risk|counted|assessed|increasing|raising|inc) ?allele)|coded(?: ?all(?:ele)?)?"
        "|allele effect|ea",
        never_with=_OF_AN_ALLELE,
    ),
    _Rule(
        "neglogp",
        rf"(?:(?:neg|negative|minus|m|n) ?)?log ?(?:10)? ?{_P}|{_P} (?:(?:neg|minus|m) ?)?log(?: ?10)?|lp|nlp",
        never_with=_OTHER_TESTS,
    ),
    _Rule("p", rf"{_P}|[a-z]+pval(?:ue)?", never_with=_OTHER_TESTS + "|causal|inclusion"),
    _Rule("se", "se|std ?err(?:or)?|standard error|sebeta", never_with=_OTHER_TESTS),
    _Rule(
        "beta",
        "(?:log|ln) ?(?:or|hr|odds(?: ratio)?)|beta|eff(?:ect)? ?size|effect|est|estimate|slope",
        never_with=_OTHER_TESTS + "|or|allele|variant|functional",
    ),
    _Rule("ratio", "or|odds ?ratio|hr|hazard ?ratio", never_with=_OTHER_TESTS + "|beta|effect"),
    _Rule("z", "z ?(?:score|stat|val|value)?", never_with=_OTHER_TESTS),
    _Rule(
        "pip",
        r"pips?|ppa?|ppag|(?:post(?:erior)? ?)?(?:inclusion )?prob(?:ability)?|posterior",
        never_with=_OTHER_PROBABILITIES + "|beta|effect",
    ),
    _Rule(
        "cs",
        "cs(?:95)?|cred(?:ible)? ?sets?|(?:signal|set) (?:id|index|number)",
        _OF_A_LABEL + "|95|susie|finemap|abf|polyfun|carma",
    ),
    _Rule("locus", "locus|loci", _OF_A_LABEL + "|genomic|risk"),
    _Rule("study", "study|gwas", _OF_A_LABEL + "|accession|gwas"),
    _Rule(
        "trait",
        "(?:traits?|phenotypes?|pheno|phen|phe|disease|disorder|outcome|exposure|endpoint|biomarker|metabolite|analyte)"
        "(?:id|name|code)?",
        _OF_A_LABEL + "|trait|s|description|desc|abbreviation|abbr|short|long|primary|efo|gwas"
        "|reported|mapped|associated",
    ),
)  # fmt: skip


@dataclass(frozen=True)
class Meaning:
    role: str
    """One of our column names; `effect` or `other`, for an allele that is called so; or `place`, as in chr:pos."""
    qualifier: frozenset[str]
    """The title's other words, such as a cohort or a method."""
    build: str | None


def words_of(title: str) -> str:
    """In lower case with a space between, whether they were parted by punctuation or by capitals."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:_LONGEST_TITLE].replace("SuSiE", "SUSIE"))
    parted = parted.replace("\u03b2", " beta ")
    return " ".join(re.findall(r"[^\W_]+", parted.lower()))


@lru_cache(maxsize=4096)
def meaning(title: str) -> Meaning | None:
    # Digits that are joined to a word, as in POS37, may be a build.
    words = re.sub(r"\b(pos|position|bp|chr|chrom)(?=(b|hg|grch)?(19|37|38)\b)", r"\1 ", words_of(title))
    number = _BUILD.search(words)
    build = ("GRCh38" if number[0].endswith("38") else "GRCh37") if number else None
    for rule in _RULES:
        rest, found = re.subn(rf"\b(?:{rule.words})\b", " ", _BUILD.sub(" ", words), count=1)
        if found and all(_allowed(word, rule) for word in rest.split()):
            return Meaning(rule.role, frozenset(rest.split()), build)
    return None


def names_a_lead(title: str) -> bool:
    return re.search(r"\b(lead|index|sentinel|top|independent)(snp|variant)?\b", words_of(title)) is not None


def is_explained(title: str) -> bool:
    """Whether a title rules out the association's p-value and its PIP, as `EAF` and `P_het` do."""
    if said := meaning(title):
        return said.role != "pip"
    return any(re.fullmatch(_OTHER_TESTS, word) for word in words_of(title).split())


def place_columns(free: Sequence[str], found: Mapping[str, str]) -> dict[str, str]:
    """The columns that place a variant, as a layout's `guess`. Of two builds' positions, GRCh38's are taken."""
    if "chrom" in found and "pos" in found and "rsid" in found:
        return {}
    # Every line near the top of a file is tried as its header, so cells that are values are set aside at once.
    if not (free := [name for name in free if not _VALUE.match(name)]):
        return {}
    offers = {role: _preferred(by_build(free, role)) for role in ("chrom", "pos", "place", "rsid", "variant")}
    more = {role: name for role, name in offers.items() if name and role not in found and role != "place"}
    if "pos" in found or "pos" in more:
        return more
    # REGENIE's name for the position. In BOLT-LMM it is a distance in morgans, but there BP was found.
    if "genpos" in free:
        return more | {"pos": "genpos"}
    # chr_position may be a plain number, unlike chr:position.
    if (place := offers["place"]) and re.match(r"chr\w*_(pos|bp)", place):
        return more | {"pos": place}
    # A column such as SNP, which is also taken for the rsID, is less likely to spell positions than these.
    if spelled := place or (offers["variant"] if found.get("variant") == found.get("rsid") else None):
        if "rsid" not in found and (other := found.get("variant") or more.get("variant")) not in (None, spelled):
            more.setdefault("rsid", str(other))
        more["variant"] = spelled
    return more


def _preferred(names: dict[str | None, str]) -> str | None:
    return names.get("GRCh38") or names.get(None) or names.get("GRCh37")


def by_build(header: Sequence[str], role: str) -> dict[str | None, str]:
    """The role's column in each build. Where two would do, neither is listed."""
    names = [(said.build, name) for name in header if (said := meaning(name)) and said.role == role]
    builds = [build for build, _ in names]
    return {build: name for build, name in names if builds.count(build) == 1}


def _allowed(word: str, rule: _Rule) -> bool:
    if rule.only_with is not None:
        return re.fullmatch(rule.only_with, word) is not None
    return re.fullmatch(rule.never_with, word) is None
