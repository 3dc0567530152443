"""What the parts of a locus figure share: its measures, its scale along the genome, and safe text."""

import math
import re
from functools import lru_cache
from html import escape

WIDTH, MARGIN, LEFT, RIGHT = 960, 16, 196, 944
"""In pixels. Names and scores are between MARGIN and LEFT, and the genome between LEFT and RIGHT."""
FONT = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Window:
    def __init__(self, low: int, high: int) -> None:
        self.low, self.high, self._pixels_a_base = low, high, (RIGHT - LEFT) / (high - low)

    def x(self, pos: float) -> int:
        """A position outside the window goes to its edge."""
        if pos <= self.low:
            return LEFT
        return RIGHT if pos >= self.high else round(LEFT + (pos - self.low) * self._pixels_a_base)


@lru_cache(maxsize=4096)
def safe_text(words: str, most: int = 40) -> str:
    return escape(_NOT_XML.sub(" ", words if len(words) <= most else words[: most - 1] + "…"))


def round_step(rough: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that is at least so large."""
    power = 10 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
