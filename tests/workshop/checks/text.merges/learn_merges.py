"""Cut each text into words with `word_pattern().findall(text)`. A word starts as one
token for each of its UTF-8 bytes, and a token is a `bytes`, such as b"a". Count each
pair of neighbours within a word, wherever it stands: aaa has the pair (a, a) twice.

Take the commonest pair, or in a tie the greatest, as Python compares tuples. Join it
throughout, from left to right, and count again. Stop early if no pair occurs twice.
Return the pairs in the order learned, such as `[(b"n", b"n"), (b"nn", b"a")]`.

The plain, slow way passes, and needs no heap, `Tally` or `entry`: those are for the
quick way. Nor need you limit the length of a token.
"""

# Needs: regex

import random
from collections import Counter
from itertools import pairwise


def babble():
    """Forty random words, made of the letters a, b and n."""
    rng = random.Random(0)
    return ["".join(rng.choices("aabn", k=rng.randint(2, 7))) for _ in range(40)]


def learned(texts, n):
    """With each word as a string, in which every token is between brackets."""
    words = ["".join(f"[{letter}]" for letter in text) for text in texts]
    for _ in range(n):
        counts = Counter(p for word in words for p in pairwise(word[1:-1].split("][")))
        _, (a, b) = max((count, pair) for pair, count in counts.items())
        words = [word.replace(f"[{a}][{b}]", f"[{a}{b}]") for word in words]
        yield a.encode(), b.encode()


def check_one_merge(attempt):
    attempt.expect(
        "learn_merges(['abc', 'abd', 'ab'], 1)",
        [(b"a", b"b")],
        "The commonest pair is a with b, and one merge was asked for.",
        mistakes=[
            ([(97, 98)], "A loop over bytes gives numbers. bytes([97]) is b'a'."),
            ([("a", "b")], "Tokens are bytes, not strings. Encode each word."),
            ([b"ab"], "Return the pair, and not the token that it makes."),
        ],
    )
    attempt.expect("learn_merges(['ab', 'ab'], 0)", [], "Learn no more than n merges.")
    attempt.expect(
        "learn_merges(['ab', 'ab', 'ab', 'xy', 'xyz'], 1)",
        [(b"a", b"b")],
        "A word that occurs three times counts three times.",
    )


def check_ties(attempt):
    attempt.expect(
        "learn_merges(['mn', 'mn', 'xy', 'xy', 'ab', 'ab'], 1)",
        [(b"x", b"y")],
        "In a tie take the greatest pair, and not the first or the last that you met.",
        mistakes=[([(b"a", b"b")], "In a tie take the greatest pair, not the least.")],
    )


def check_merges_of_merges(attempt):
    attempt.expect(
        "learn_merges(['anna', 'hanna', 'hannah'], 4)",
        [(b"n", b"n"), (b"nn", b"a"), (b"a", b"nna"), (b"h", b"anna")],
        "After each merge, join its pair in every word, and count afresh.",
    )
    attempt.expect(
        "learn_merges(['ab', 'abc', 'abc', 'az', 'az'], 2)",
        [(b"a", b"b"), (b"ab", b"c")],
        "Compare tied pairs as tuples, by their left tokens first, and not joined up.",
    )


def check_stopping(attempt):
    once = "Stop when no pair occurs twice, or when there is no pair left at all."
    attempt.expect("learn_merges(['abc', 'ab'], 2)", [(b"a", b"b")], once)
    attempt.expect(
        "learn_merges(['ab', 'ab'], 5)",
        [(b"a", b"b")],
        once,
        mistakes=[(ValueError, once), (IndexError, once)],
    )


def check_words(attempt):
    attempt.expect(
        "learn_merges(['a! a! a!'], 1)",
        [(b" ", b"a")],
        "Cut the text with word_pattern(), and count only pairs within a word.",
        mistakes=[([], "A space belongs to the word after it. Use word_pattern().")],
    )
    attempt.expect(
        "learn_merges(['ë', 'ë'], 1)",
        [(b"\xc3", b"\xab")],
        "Start from bytes, and not from characters: this one is two.",
    )


def check_overlaps(attempt):
    attempt.expect(
        "learn_merges(['aaa'], 1)",
        [(b"a", b"a")],
        "Pairs that overlap all count, so aaa has this one twice.",
    )
    attempt.expect(
        "learn_merges(['aaa', 'aaa'], 2)",
        [(b"a", b"a"), (b"aa", b"a")],
        "Join from the left, and use each token once: aaa becomes aa and a.",
    )


def check_many_words(attempt):
    attempt.expect(
        "learn_merges(babble(), 12)",
        list(learned(babble(), 12)),
        "A pair may stand in a word several times. Count and join every one.",
    )


RIGHT = [
    """
    def merge(word, pair):
        result = []
        for token in word:
            if result and (result[-1], token) == pair:
                result[-1] += token
            else:
                result.append(token)
        return result

    found = [word for text in texts for word in word_pattern().findall(text)]
    words = [[bytes([byte]) for byte in word.encode()] for word in found]
    merges = []
    while len(merges) < n:
        counts = Counter(pair for word in words for pair in zip(word, word[1:]))
        best = max(counts, key=lambda pair: (counts[pair], pair), default=None)
        if counts[best] < 2:
            break
        words = [merge(word, best) for word in words]
        merges.append(best)
    return merges
    """
]
WRONG = [
    ("merges.append(pair)", "merges.append((pair[0][0], pair[1][0]))", "gives numbers"),
    ("merges.append(pair)", "merges.append(b''.join(pair))", "Return the pair"),
    ("for text in texts", "for text in set(texts)", "counts three times"),
    ("len(merges) < n", "len(merges) <= n", "no more than n"),
    ("[entry(pair, total) for", "[(-total, b'', pair) for", "not the least"),
    (
        "[entry(pair, total) for",
        "[(-total, bytes(tally.places[pair]), pair) for",
        "you met",
    ),
    ("in tally.merge(pair)", "in []", "count afresh"),
    (
        "    words = word_pattern",
        "    def entry(pair, total):\n"
        "        return -total, [-byte for byte in b''.join(pair)], pair\n"
        "    words = word_pattern",
        "not joined up",
    ),
    ("< 2:", "< 1:", "Stop when no pair"),
    ("word_pattern().findall", "lambda text: [text]", "within a word"),
    (
        "in words(text)",
        "in words(text.replace(' ', '!'  + chr(10)))if word.isalpha()",
        "belongs to the word after",
    ),
    ("word.encode()", "word.encode('latin-1')", "not from characters"),
    (
        "    heap = [",
        "    for pair in tally.totals:\n"
        "        tally.totals[pair] = '|'.join(texts).encode().count(b''.join(pair))\n"
        "    heap = [",
        "Pairs that overlap",
    ),
    (
        "            merges.append(pair)\n",
        "            merges.append(pair)\n            tally.places[pair].reverse()\n",
        "Join from the left",
    ),
]
