"""`ranks` gives each merge its place in the order of learning, such as
`{(b"n", b"n"): 0, (b"nn", b"a"): 1}`. Start with one token for each byte of `word`, as
a `bytes` of length 1. Join the pair of neighbours that has the lowest rank, the
leftmost if it stands in several places, and go on until no pair has a rank. Return the
list of tokens.

The plain, slow way passes, and needs no heap or `Row`.
"""

import random


def ranked(*merges):
    """The ranks of merges that are given in order: 'a b' is the pair (b'a', b'b')."""
    return {tuple(merge.encode().split()): rank for rank, merge in enumerate(merges)}


def check_no_merges(attempt):
    attempt.expect(
        "apply_merges(b'ab', {})",
        [b"a", b"b"],
        "With no merges, each byte is a token.",
        mistakes=[
            ([97, 98], "A loop over bytes gives numbers. bytes([97]) is b'a'."),
            (ValueError, "There may be no pair that has a rank."),
        ],
    )
    short = "A word may be too short to have any pair."
    attempt.expect("apply_merges(b'a', {})", [b"a"], short, [(ValueError, short)])
    attempt.expect("apply_merges(b'', {})", [], short, [(IndexError, short)])


def check_one_merge(attempt):
    attempt.expect(
        "apply_merges(b'abc', {(b'a', b'b'): 0})",
        [b"ab", b"c"],
        "Put one token in the place of the pair, and keep the rest.",
        mistakes=[
            ([b"a", b"b", b"c"], "Nothing was joined. Did a rank of 0 count as none?"),
            ([b"ab"], "The last token has been lost."),
        ],
    )
    attempt.expect(
        "apply_merges(b'abcab', ranked('a b'))",
        [b"ab", b"c", b"ab"],
        "Join the pair wherever it stands, up to the very end.",
    )
    attempt.expect(
        "apply_merges(b'aaa', ranked('a a'))",
        [b"aa", b"a"],
        "Where a pair overlaps itself, the leftmost wins, and each token is used once.",
    )


def check_the_order(attempt):
    attempt.expect(
        "apply_merges(b'abc', ranked('b c', 'a b', 'ab c'))",
        [b"a", b"bc"],
        "The merge of lowest rank goes first, and not the leftmost or the longest.",
    )
    attempt.expect(
        "apply_merges(b'abc', ranked('a b', 'b c'))",
        [b"ab", b"c"],
        "The lowest rank goes first, wherever in the word it stands.",
    )


def check_merges_of_merges(attempt):
    attempt.expect(
        "apply_merges(b'savannah', ranked('n n', 'nn a', 'a nna', 'h anna'))",
        [b"s", b"a", b"v", b"anna", b"h"],
        "A new token makes new pairs, with its neighbours on both sides.",
    )
    attempt.expect(
        "apply_merges(b'abcd', ranked('b c', 'a b', 'bc d', 'a bc'))",
        [b"a", b"bcd"],
        "After each join, choose again among the pairs that the word has now.",
    )


def check_long_words(attempt):
    rng = random.Random(0)
    merges = ["b a", "a a", "b b", "a ba", "ba ba", "aa b", "bb aa", "aba bb"]
    for _ in range(8):
        word = "".join(rng.choices("ab", k=20))
        tokens = "".join(f"[{letter}]" for letter in word)
        for a, b in map(str.split, merges):
            tokens = tokens.replace(f"[{a}][{b}]", f"[{a}{b}]")
        attempt.expect(
            f"apply_merges(b'{word}', ranked{tuple(merges)})",
            tokens[1:-1].encode().split(b"]["),
            "A word may need the same merge many times, and before and after others.",
        )


RIGHT = [
    """
    tokens = [word[i : i + 1] for i in range(len(word))]
    while True:
        pairs = enumerate(zip(tokens, tokens[1:]))
        found = [(ranks[pair], i) for i, pair in pairs if pair in ranks]
        if not found:
            return tokens
        _, i = min(found)
        tokens[i : i + 2] = [tokens[i] + tokens[i + 1]]
    """,
    """
    tokens = [bytes([byte]) for byte in word]
    for pair in sorted(ranks, key=ranks.get):
        result = []
        for token in tokens:
            if result and (result[-1], token) == pair:
                result[-1] += token
            else:
                result.append(token)
        tokens = result
    return tokens
    """,
]
WRONG = [
    ("[token for token", "[token[0] for token", "gives numbers"),
    (
        "(rank := ranks.get(row.pair(i))) is not None",
        "rank := ranks.get(row.pair(i))",
        "rank of 0",
    ),
    ("range(1, len(word))", "range(1, len(word) - 1)", "the very end"),
    ("offer(row.join(i))", "row.join(i)", "makes new pairs"),
    ("offer(row.join(i))", "offer(row.join(i)[1:])", "on both sides"),
    (
        "rank, i = heappop(heap)",
        "heap.sort(key=lambda e: (-e[0], e[1])); rank, i = heap.pop()",
        "the leftmost wins",
    ),
    (
        "rank, i = heappop(heap)",
        "heap.sort(key=lambda e: -e[1]); rank, i = heap.pop()",
        "not the leftmost or the longest",
    ),
    ("if ranks.get(row.pair(i)) == rank:", "if row.pair(i) in ranks:", "choose again"),
]
