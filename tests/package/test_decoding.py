"""The compiled decoder is held to NumPy's, on weights in every stored form."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numba
import numpy as np
import pytest
from engines import scrambled
from interpreted import interpret
from ml_dtypes import bfloat16

from microgpt import backends
from microgpt.arrays.engine import ArrayDecoder
from microgpt.compiled import crew, packing, tasks
from microgpt.compiled import engine as compiled
from microgpt.compiled.decoder import CompiledDecoder
from microgpt.config import Config
from microgpt.models.architecture import architecture
from microgpt.models.lora import adapters
from microgpt.models.quantize import held
from microgpt.optim import Recipe

LLAMA = Config(70, 2, 96, 6, 600, "llama", n_kv_head=2, n_hidden=160)
TINY = Config(5, 1, 32, 2, 70, "llama", n_kv_head=1, n_hidden=32)
FORMS = {
    32: lambda name, w: w,
    16: lambda name, w: w.astype(bfloat16),
    8: lambda name, w: held(name, w, 8),
    4: lambda name, w: held(name, w, 4),
}


@pytest.fixture(autouse=True)
def every_model_is_large(monkeypatch):
    monkeypatch.setattr(compiled, "LARGE_MODEL", 0)


def engines(config, bits=32, recipe=None):
    weights = {k: FORMS[bits](k, w) for k, w in scrambled(config, 0, 0.2).items()}
    return [
        backends.start_engine(n, config, weights, recipe) for n in ("numba", "numpy")
    ]


def agree(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-4)


def read_alike(config, bits, lengths):
    fast, plain = (engine.decoder() for engine in engines(config, bits))
    assert isinstance(fast, CompiledDecoder)
    rng = random.Random(0)
    for n in lengths:
        text = rng.choices(range(config.vocab_size), k=n)
        method = "feed_all" if n in (3, 6) else "feed"
        agree(getattr(fast, method)(text), getattr(plain, method)(text))
    return fast, plain


@pytest.mark.parametrize("bits", FORMS)
@pytest.mark.parametrize(
    "config",
    [
        LLAMA,
        replace(LLAMA, n_head=24, n_kv_head=1, tied=True),
        Config(9, 2, 32, 2, 600),
    ],
)
def test_it_gives_numpys_logits(config, bits):
    fast, plain = read_alike(config, bits, [1, 3, 300, 1, 6, 5, 200, 1])
    agree(fast.attention(), plain.attention())
    fast.cut(9), plain.cut(9)
    agree(fast.feed([1]), plain.feed([1]))
    agree(fast.attention(), plain.attention())
    twins = fast.fork([0, 0, 0]), plain.fork([0, 0, 0])
    texts = np.random.RandomState(0).randint(5, size=(3, 100))
    agree(*(twin.feed(texts) for twin in twins))
    agree(*(twin.fork([2, 0]).feed([[1], [2]]) for twin in twins))
    agree(fast.feed([2]), plain.feed([2]))


@pytest.mark.parametrize("bits", FORMS)
def test_its_kernels_stay_within_their_arrays(monkeypatch, bits):
    interpret(monkeypatch)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    config = Config(5, 1, 32, 2, 40) if bits == 32 else TINY
    read_alike(config, bits, [64, 3, 1] if bits == 16 else [3, 1])


def test_a_thread_waits_for_a_task_that_another_has_taken(monkeypatch):
    interpret(monkeypatch)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    run_task, count_one, lock = tasks.run_task, tasks.count_one, threading.Lock()

    def slowly(*args):
        time.sleep(0.01)
        run_task(*args)

    def atomically(*args):
        with lock:
            return count_one(*args)

    monkeypatch.setattr(tasks, "run_task", slowly)
    monkeypatch.setattr(tasks, "count_one", atomically)
    read_alike(TINY, 8, [1, 1])


def test_the_threads_and_the_callers_change_nothing(monkeypatch):
    def logits(engine, token):
        decoder = engine.decoder()
        return [decoder.feed([token] * n).tolist() for n in (40, 1, 1, 4)]

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = engines(LLAMA, 4)[0]
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    shared = engines(LLAMA, 4)[0]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(logits, [shared] * 6, range(6)))
    agree(found, [logits(alone, token) for token in range(6)])


@pytest.mark.parametrize("tokens", [[5], [-1], [0] * 71, [[0], [1]]])
def test_what_does_not_fit_is_refused(tokens):
    with pytest.raises(ValueError, match="does not fit|reads 1 texts"):
        engines(TINY)[0].decoder().feed(tokens)


def train_gains_alike(config, bits):
    shapes = architecture(config.arch).shapes(config)
    recipe = Recipe(frozen=frozenset(name for name in shapes if "gain" not in name))
    fast, plain = engines(config, bits, recipe)
    batch = [[1, 2, 3, 4], [1, 2, 0], [0] * min(35, config.vocab_size)]
    agree(fast.logprobs(batch), plain.logprobs(batch))
    agree(fast.backward(batch), plain.backward(batch))
    agree(*(list(engine.gradients().values()) for engine in (fast, plain)))
    return fast


@pytest.mark.parametrize("bits", [16, 8, 4])
def test_frozen_weights_are_never_expanded(bits):
    fast = train_gains_alike(replace(LLAMA, tied=True), bits)
    fast.decoder().feed([1, 2])
    assert not any("data" in vars(fast.params[name]) for name in fast.recipe.frozen)


def test_training_on_them_stays_within_its_arrays(monkeypatch):
    interpret(monkeypatch)
    train_gains_alike(TINY, 8)


@pytest.mark.parametrize("seed", range(20))
def test_shared_beginnings_and_masked_targets_change_nothing(seed):
    rng, batch = random.Random(seed), [[0, 1]]
    for _ in range(rng.choice([5, 60])):
        start = batch[-1][: rng.choice([0, 1, 5, 20, 40])]
        batch.append((start + rng.choices(range(3), k=rng.randint(2, 20)))[:41])
    weights = [rng.choice([0, 0, -0.01, 0.02]) for text in batch for _ in text[1:]]
    fast, plain = engines(TINY)
    agree(fast.logprobs(batch), plain.logprobs(batch))
    agree(fast.backward(batch, weights), plain.backward(batch, weights))
    for name, grad in plain.gradients().items():
        agree(fast.gradients()[name], grad)


def test_they_are_work_that_is_skipped():
    rows, limits = np.zeros((packing.LISTS, 9), int), np.array([9, 9, True])
    texts, weights = np.array([1, 2, 3, 4, -1, 1, 2, 5, 6, -1]), np.arange(6) % 3 // 2
    assert packing.unpack(texts, weights, limits, rows) == (4, 2)


def test_it_follows_the_weights_through_training():
    pair = engines(TINY, 16, Recipe(optimizer="adam"))
    for _ in range(2):
        agree(*(engine.decoder().feed([1, 2]) for engine in pair))
        for engine in pair:
            engine.backward([[1, 2, 3]])
            engine.update()


def test_numpy_decodes_what_the_kernels_cannot():
    odd = engines(replace(TINY, n_hidden=48))[0]
    hooked = engines(TINY)[0]
    hooked.hook = lambda name, x: x
    assert type(odd.decoder()) is type(hooked.decoder()) is ArrayDecoder


def test_a_large_model_gets_it_and_is_told_of_the_wait(monkeypatch):
    large = Config(49152, 30, 576, 9, 8192, "llama")
    assert backends.choose_engine("auto", large) == "numba"
    monkeypatch.setattr(compiled, "is_compiled", lambda *which, stored: False)
    said, weights = [], scrambled(TINY, 0, 0.2)
    backends.start_engine("numba", TINY, weights, say=said.append).decoder()
    assert said == ["Compiling the numba engine: a few seconds..."]


def test_it_follows_adapters_of_any_rank_as_they_learn():
    weights = scrambled(TINY, 0, 0.2)
    recipe = Recipe(learning_rate=0.1, frozen=frozenset(weights))
    weights |= adapters(weights, 3)
    engine = backends.start_engine("numba", TINY, weights, recipe)
    for _ in range(3):
        engine.backward([[0, 1, 2, 3]])
        engine.update()
        assert isinstance(decoder := engine.decoder(), CompiledDecoder)
        agree(decoder.feed([0, 1]), ArrayDecoder(engine).feed([0, 1]))


def test_a_cache_has_little_more_room_than_its_texts_need():
    for engine in engines(LLAMA):
        decoder = engine.decoder()
        decoder.feed([1] * 10)
        assert decoder.fork([0] * 4).cache.size < 4 * 100 * 2 * 2 * 32


@pytest.mark.parametrize(
    "free_cores, expected",
    [
        ([3.5] * 25, [4] * 25),
        ([1] * 2 + [4] * 4 + [1] * 2 + [4] * 4, [4] * 12),  # loading, and a hiccup
        ([2.7] * 20 + [4] * 5, [4] * 4 + [2] * 16 + [4] * 5),
        ([0.3] * 25, [4] * 4 + [1] * 16 + [4] * 2 + [1] * 3),
    ],
)
def test_threads_are_stood_down_while_the_cores_are_taken(
    monkeypatch, free_cores, expected
):
    clock = {"wall": 0.0, "cpu": 0.0}
    monkeypatch.setattr(crew, "perf_counter", lambda: clock["wall"])
    monkeypatch.setattr(crew, "process_time", lambda: clock["cpu"])
    team, counts = crew.Crew(4), []
    for free in free_cores:
        with team.at_work() as count:
            counts.append(count)
            clock["wall"] += 1 / 16
            clock["cpu"] += min(free, count) / 16
        clock["wall"] += 5  # a pause between turns says nothing about the cores
    assert counts == expected
