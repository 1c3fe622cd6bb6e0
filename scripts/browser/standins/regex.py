r"""`regex.compile`, for a pre-tokenizer's pattern: `re`, taught \p{L} and \p{N}."""

import re
import sys
from functools import cache
from itertools import groupby
from unicodedata import category

# Unicode's White_Space. The \s of `re` has four control characters besides.
BLANKS = r"\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
NAMED_SET = re.compile(r"\\p\{[LN]\}|\\s")
BRACKETS = re.compile(r"(\[[^]]*\])")


@cache
def named_sets() -> dict[str, str]:
    """What each name stands for, as it would be written between brackets."""
    sets = {r"\s": BLANKS, r"\p{L}": "", r"\p{N}": ""}
    everything = map(chr, range(sys.maxunicode + 1))
    for kind, run in groupby(everything, category):
        if (name := rf"\p{{{kind[0]}}}") in sets:
            chars = list(run)
            sets[name] += f"{chars[0]}-{chars[-1]}"
    return sets


def compile(pattern: str) -> re.Pattern[str]:
    """`pattern`, with each named set spelled out."""
    sets = named_sets()

    def spelled(part: str) -> str:
        form = "{}" if BRACKETS.fullmatch(part) else "[{}]"
        return NAMED_SET.sub(lambda name: form.format(sets[name[0]]), part)

    parts = BRACKETS.split(pattern.replace(r"\S", r"[^\s]"))
    return re.compile("".join(map(spelled, parts)))
