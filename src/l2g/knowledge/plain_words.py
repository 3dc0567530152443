"""Names as lists of plain words, so that spellings of one name are equal.

The embedded vocabulary was made with these rules: rebuild it after changing them.
"""

import re
import unicodedata
from functools import lru_cache

_JOINING = re.compile(
    "a|an|and|any|are|as|at|be|by|due|for|from|had|has|have|in|into|is|its|nec|nos|of|on|or|other|per|s|specified"
    "|that|the|to|unspecified|via|was|were|with"
)
_AMOUNTS = re.compile("abnormal(ity)?|anomaly|amount|circulating|concentration|level|measure(ment)?|quantification")
"""They say that something is measured or amiss, as every trait and phenotype does."""
_SAME = {
    **{numeral: str(number) for number, numeral in enumerate(("i", "ii", "iii", "iv"), start=1)},
    "disorder": "disease",
    "colour": "color",
    "naevi": "nevus",
    "nevi": "nevus",
}
_GREEK = str.maketrans({"\u03b1": " alpha ", "\u03b2": " beta ", "\u03b3": " gamma ", "\u03b4": " delta "})
_BRITISH = (
    (r"(?<=\w)ae(?=\w\w)|^ae(?=tio)|oe(?=[a-z]{3}|a$)", "e"),
    (r"(?<=\w{3})our(?=$|s$|al|ed)", "or"),
    (r"(?<=\w{3})is(?=ation|ed$|ing$)", "iz"),
    ("sulph", "sulf"),
    ("^leuco", "leuko"),
    (r"(?<=\w[bt])re(?=s?$)", "er"),
)
_PLURALS = (r"(?<=\w\w)ies$", "y"), (r"(?<=\w{4})oses$", "osis"), (r"(?<=\w\w[^sui])s$", "")


def words_of(name: str) -> list[str]:
    """The words that carry meaning: lower case, singular, in US spelling."""
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name.lower().translate(_GREEK))
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # A letter after these is a name, not an article.
    name = re.sub(r"(vitamin|protein|type|hepatitis|philia|globin|globulin|group)\W+a\b", r"\1 a_", name.lower())
    return [plain for word in re.findall(r"a_(?!\w)|[^\W_]+", name) if (plain := _plain(word))]


@lru_cache(maxsize=1 << 16)
def _plain(word: str) -> str:
    if _JOINING.fullmatch(word):
        return ""
    for pattern, replacement in _RULES if len(word) > 3 else ():
        word = pattern.sub(replacement, word)
    return "" if _AMOUNTS.fullmatch(word) else _SAME.get(word, word.rstrip("_"))


_RULES = [(re.compile(pattern), replacement) for pattern, replacement in (*_BRITISH, *_PLURALS)]
