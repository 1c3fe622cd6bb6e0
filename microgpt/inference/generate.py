# Generated from docs/part2/20-steering.md
# Edit the book, then run scripts/tangle.py. Digest: 01d0a78918ab-d3335f3ff4bf
"""From a prompt to text, in a stream or many at once."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from microgpt.engine import Engine
from microgpt.sample import Chooser, generate
from microgpt.text.corpus import overlapping_windows
from microgpt.text.modes import LINES, Mode
from microgpt.tokenizer import Tokenizer
from microgpt.inference.drafts import Drafting
from microgpt.inference.draw import MANY_TOKENS, Untrimmed, draw, draw_each


def trimmed(
    logits: Sequence[float],
    temperature: float = 1.0,
    top_k: int = 0,
    top_p: float = 1.0,
) -> Any:
    """The probabilities at `temperature`, less their tail. A `top_k` of 0 keeps all."""
    z = np.array(logits)
    if temperature == 0:
        return (np.arange(len(z)) == z.argmax()).astype(float)
    with np.errstate(over="ignore"):
        p = np.exp((z - z.max()) / temperature)
    if top_k or top_p < 1:
        order = np.argsort(-z, kind="stable")
        p[order[top_k or len(p) :]] = 0
        ahead = np.cumsum(p[order]) - p[order]
        p[order[ahead >= top_p * p.sum()]] = 0
    return p / p.sum()


def steered(
    rng: random.Random, temperature: float = 1.0, top_k: int = 0, top_p: float = 1.0
) -> Chooser:
    """A function that draws a token from the trimmed probabilities."""
    if not 0 <= temperature < math.inf:
        raise ValueError(f"temperature must be 0 or more, not {temperature}")
    if top_k < 0:
        raise ValueError(f"top_k must be 0 or more, not {top_k}")
    if not 0 < top_p <= 1:
        raise ValueError(f"top_p must be above 0 and at most 1, not {top_p}")

    def choose(logits: Sequence[float]) -> int:
        if len(logits) >= MANY_TOKENS:
            return draw(np.asarray(logits), rng.random(), temperature, top_k, top_p)
        ends = np.cumsum(trimmed(logits, temperature, top_k, top_p))
        return int(np.searchsorted(ends, rng.random() * ends[-1], side="right"))

    if temperature > 0 and not top_k and top_p == 1:
        return Untrimmed(choose, rng, temperature)
    return choose


class Sliding:
    """A decoder that, when its context is full, starts again from the second half."""

    def __init__(self, engine: Engine) -> None:
        self.decoder = engine.decoder()
        self.size = engine.config.block_size
        self.context: list[int] = []

    def feed(self, tokens: list[int]) -> Sequence[float]:
        self.context += tokens
        if len(self.context) > self.size:
            keep = min(self.size, max(len(tokens), self.size // 2 + 1))
            tokens = self.context[-keep:]
            self.cut(0)
            self.context += tokens
        return self.decoder.feed(tokens)

    def cut(self, length: int) -> None:
        del self.context[length:]
        self.decoder.cut(length)

    def attention(self) -> list[list[list[float]]]:
        return self.decoder.attention()


@dataclass
class Writing:
    """The text that follows `prompt`. Loop over it to have it written, in pieces."""

    engine: Engine
    tokenizer: Tokenizer
    mode: Mode
    choose: Chooser
    prompt: str = ""
    max_tokens: int = 500
    cut: bool = False  # whether the limit came before the text's own end
    draft: bool = False  # whether to read ahead

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokenizer.stream(self.tokens()))

    def tokens(self) -> Iterator[int]:
        return self.after(self.decoder(), self.in_view())

    def decoder(self) -> Sliding:
        """A decoder that has read nothing yet."""
        decoder = Sliding(self.engine)
        if self.draft:
            decoder.decoder = Drafting(self.engine)
        return decoder

    def after(self, decoder: Sliding, opening: list[int]) -> Iterator[int]:
        """The tokens that follow what `decoder` has read, and then `opening`."""
        tokens = generate(decoder, opening, lambda z: self.choose(self.allowed(z)))
        for _, token in zip(range(self.max_tokens), tokens):
            if token in self.tokenizer.stops:
                return
            yield token
        self.cut = self.mode.ends

    def in_view(self) -> list[int]:
        """The opening, or as much of it as the model is to read."""
        opening = self.mode.opening(self.tokenizer, self.prompt)
        if self.mode is not LINES:
            return opening
        windows = overlapping_windows([*opening, 0], self.engine.config.block_size)
        return windows[-1][:-1]

    def allowed(self, logits: Any) -> Any:
        """`logits`, with no chance for the tokens that may not be drawn."""
        logits = np.array(logits)
        if not np.isfinite(logits).all():
            raise ValueError("the model's scores overflow: train at a lower rate")
        stops = frozenset() if self.mode.ends else self.tokenizer.stops
        logits[..., list(self.tokenizer.silent | stops)] = -math.inf
        return logits

    def together(self, choosers: list[Chooser]) -> dict[int, str]:
        """The text for each of `choosers`, by number, if it ends within one context."""
        opening = self.mode.opening(self.tokenizer, self.prompt)
        room = self.engine.config.block_size - len(opening)
        decoder: Any = self.engine.decoder()
        if room < 0 or not hasattr(decoder, "fork"):
            return {}
        logits = decoder.feed([opening])[[0] * len(choosers)]
        decoder = decoder.fork([0] * len(choosers))
        going: dict[int, list[int]] = {i: [] for i in range(len(choosers))}
        ended = {}
        stops = self.tokenizer.stops
        for length in range(min(room + 1, self.max_tokens)):
            rows = []
            drawn = choose_each([choosers[i] for i in going], self.allowed(logits))
            for row, (i, token) in enumerate(zip(list(going), drawn)):
                if token in stops:
                    ended[i] = self.tokenizer.decode(going.pop(i))
                else:
                    going[i].append(token)
                    rows.append(row)
            if not going or length == room:
                break
            decoder = decoder.fork(rows) if len(rows) < len(logits) else decoder
            logits = decoder.feed([tokens[-1:] for tokens in going.values()])
        return ended


def choose_each(choosers: list[Chooser], logits: Any) -> list[int]:
    """The token that each of `choosers` picks from its own row of `logits`."""
    untrimmed = [choose for choose in choosers if isinstance(choose, Untrimmed)]
    if len(untrimmed) == len(choosers) > 1 and len(logits[0]) < MANY_TOKENS:
        return draw_each(untrimmed, logits)
    return [choose(z) for choose, z in zip(choosers, logits)]
