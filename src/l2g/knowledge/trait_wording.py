"""A trait's name without what catalogues and biobanks write around it."""

import re
from dataclasses import dataclass

from l2g.knowledge.plain_words import words_of

ABBREVIATIONS = {
    "adhd": "attention deficit hyperactivity disorder",
    "afib": "atrial fibrillation",
    "apoa1": "apolipoprotein A 1",
    "apob": "apolipoprotein B",
    "bmd": "bone mineral density",
    "bmi": "body mass index",
    "copd": "chronic obstructive pulmonary disease",
    "crp": "C-reactive protein",
    "dvt": "deep vein thrombosis",
    "eGFR": "glomerular filtration rate",
    "fev1": "forced expiratory volume",
    "fvc": "forced vital capacity",
    "hba1c": "hemoglobin A1c",
    "hdl": "high density lipoprotein",
    "ibd": "inflammatory bowel disease",
    "ldl": "low density lipoprotein",
    "nafld": "non-alcoholic fatty liver disease",
    "ocd": "obsessive-compulsive disorder",
    "pcos": "polycystic ovary syndrome",
    "ptsd": "post-traumatic stress disorder",
    "shbg": "sex hormone-binding globulin",
    "t1d": "type 1 diabetes",
    "t2d": "type 2 diabetes",
    "tsh": "thyroid stimulating hormone",
    "whr": "waist-hip ratio",
}
"""Only those that have one meaning in a GWAS. AD, CD, MS and the like have several."""
_EVERYDAY = (
    (r"\b([hl]dl)(-?c|\s+direct)\b", r"\1 cholesterol"),
    (r"\blp\s?\(a\)", "lipoprotein A"),
    (r"\bdrinks per week\b", "alcohol consumption"),
    (r"\byears of (schooling|education)\b", "educational attainment"),
    (r"\bmorning(ness| person)\b", "chronotype"),
    (r"^\s*smoking\s*$", "smoking behavior"),
    (r"\b(skin )?tanning\b", "suntan"),
    (r"\bwell-being\b", "wellbeing"),
    (r"\bworrier\b", "worry"),
)
"""What studies commonly call a trait, where the ontologies lack it or give it to another term."""

_PEOPLES = (
    r"(east |south )?asians?|europeans?|africans?( americans?)?|hispanics?|japanese|chinese|finnish"
    r"|(multi|trans|cross)-?(ethnic|ancestry)"
)
_END = r"[^,;|()\[\]]*"
_AROUND = (
    r"(?<=\w);(?-i:[A-Za-z]\w*\s(\S+\s){4}).*",  # a definition that runs on after one of EFO's names
    r"^(\S*#)+",  # field numbers, as in 41202#J45#
    r"^(source of report of|date of|date|diagnoses - \w+ icd-?\d+:|underlying .* icd-?\d+:)\s|\bfirst reported\b",
    r"^\s*(?-i:[A-Z]\d\d(\.\d+|-[A-Z]\d\d)?)\s(?=.*[a-z]{4})",  # ICD-10
    r"\((?-i:[A-Z]\d\d[\d.]*)\)",
    r"\b(non-)?cancer (illness )?code\b|\bself[- ]reported\b|\btreatment/medication code\b",
    r"\b(doctor[- ]diagnosed|diagnosed by (a )?doctor|not elsewhere classified|estimated)\b",
    r"\billnesses of (mother|father|siblings?)\b",
    r"\b[\w-]+-adjusted\b|_?adj_?bmi\b",
    rf"\b(\w+ ){{0,2}}(controls? excl|excluded from|control exclusions){_END}",
    rf"\b((un)?adjusted|adj\b|corrected for|condition(al|ed)|exclud(e|ing)|excl\b|without|requires?\b|including){_END}",
    r"\b((strict|wide|broad|varying) )?definitions?( combined)?\b|\bstrict\b",
    r"\b(mtag|meta-?analysis|gwas|(fixed|mixed|random|main) effects?|(additive|dominant|recessive) model|imputed)\b",
    rf"\b(ukb\w*|uk biobank|finngen|phecode|data field)\b[\s\d.]*|\b(in )?({_PEOPLES})( ancestry)?(?=\s*($|[,)\]]))",
    r"\b(irnt|rint|inverse[- ](rank[- ])?normali[sz]ed)\b",
    r"[(\[](left|right|males?|females?|men|women|(?-i:EA|AA|EUR|EAS|AFR|SAS))[)\]]",
)
_ASIDE = r"\[([^\[\]]*)\]?|\(([^()]*)\)?"
_VAGUE = frozenset(
    words_of(
        "all analysis association base case chr chromosome cohort combined control credible data dataset default "
        "demo discovery disease effect example experiment factor female file final finding first gene group hit "
        "index input lead list loci locus main male marker men meta model my na name new no none not null number "
        "outcome output pheno phenotype primary project quality rate ratio replication result risk run sample score "
        "second set sign signal snp stage stat status study sumstat summary symptom syndrome table test top total "
        "trait type unknown value variable variant women yes"
    )
)
_PLAIN_WORD = r"[A-Za-z][a-z]{2,}|\D{6,}"
_MEASURED = "measurement|level|concentration|ratio"
"""These say what kind of thing a code is: IGF-1 levels."""
_PANEL = r"(?i)\b(metabolite|metabolic trait|biomarker|phenotype|trace element|protein level|related trait)s?\b"
"""A name with one of these is that of a panel, and what was measured stands in brackets."""


@dataclass(frozen=True)
class Wording:
    whole: str
    head: str
    """Without what stands in brackets."""
    asides: list[str]
    is_panel: bool

    @classmethod
    def of(cls, name: str) -> "Wording":
        for pattern in _AROUND:
            name = re.sub(pattern, " ", name, flags=re.IGNORECASE)
        head = re.sub(_ASIDE, " ", name)
        asides = [square or round_ for square, round_ in re.findall(_ASIDE, name)]
        return cls(name, head, [aside for aside in asides if not is_vague(aside)], bool(re.search(_PANEL, head)))


def spelled_out(name: str) -> str:
    for pattern, replacement in _EVERYDAY:
        name = re.sub(pattern, replacement, name, flags=re.IGNORECASE)
    return re.sub(
        r"[^\W_]+", lambda word: ABBREVIATIONS.get(word[0]) or ABBREVIATIONS.get(word[0].lower(), word[0]), name
    )


def is_vague(name: str) -> bool:
    """Whether it has only words that could name any study, and numbers or letters."""
    return all(word in _VAGUE or len(word) < 3 or word.isdigit() for word in words_of(name))


def is_code(name: str) -> bool:
    """Whether it is only short or odd tokens: AD, cad_2018, AFib, PCSK9, "DM type 2"."""
    plain = [token for token in re.findall(r"[^\W_]+", name) if re.fullmatch(_PLAIN_WORD, token)]
    return sum(len(token) for token in plain if not is_vague(token) or re.match(_MEASURED, token)) < 4
