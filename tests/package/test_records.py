"""The recorded runs of chapters 18 and 20 can be made again, and are quoted truly."""

import json
import math
import re
from statistics import fmean

import pytest

from microgpt.baseline import Bigram
from microgpt.data import embedded_names
from microgpt.optim import Recipe
from microgpt.text.modes import LINES
from scripts.benchmarks import budgets, english
from scripts.book.pages import ROOT, read_text

RECORD = json.loads(read_text(ROOT, "scripts/figures/english.json"))
QUOTED = re.compile(r'skip="a recorded sample"}\n(.*?)\n```', re.DOTALL)


@pytest.mark.parametrize(
    "page, samples",
    [
        ("18-planning", list(RECORD["samples"].values())),
        ("20-steering", [RECORD["steered"][name] for name in ("greedy", "top-p")]),
    ],
)
def test_a_page_shows_how_each_recorded_sample_begins(page, samples):
    quoted = QUOTED.findall(read_text(ROOT, f"docs/part2/{page}.md"))
    for shown, sample in zip(quoted, samples, strict=True):
        assert sample["text"].lstrip("\n").startswith(shown)


def test_the_table_of_samplers_is_the_record():
    page = read_text(ROOT, "docs/part2/20-steering.md")
    assert re.findall(r"\| (\d+%) \| (\d+) \|", page) == [
        (f"{sample['known'] / sample['words']:.0%}", str(sample["different"]))
        for sample in RECORD["steered"].values()
    ]


@pytest.mark.parametrize(
    "sample, length", [("xx be or yy", 7), ("not to be", 9), ("be..to be", 5), ("?", 0)]
)
def test_the_longest_copy(sample, length):
    assert english.longest_copy(sample, "to be or not to be") == length


def test_a_small_record_starts_blind_and_learns(monkeypatch):
    monkeypatch.setattr(english, "SHAPE", {"n_embd": 8})
    monkeypatch.setattr(english, "RECIPE", Recipe(30))
    monkeypatch.setattr(english, "WRITTEN", 20)
    found = english.record(" and ".join(embedded_names()[:1000]), "numpy")
    assert found.keys() == RECORD.keys()
    assert found["losses"][0] == round(math.log(found["vocab_size"]), 3)
    assert found["losses"][30] < found["losses"][0] - 0.3
    assert [len(sample["text"]) for sample in found["samples"].values()] == [20, 20]


def test_a_trial_spends_its_budget_and_keeps_the_better_rate(monkeypatch):
    monkeypatch.setattr(budgets, "RATES", (1e-6, 0.02))
    monkeypatch.setattr(budgets, "SEEDS", (0,))
    found = budgets.trial(6 * 3760 * 5000, 16, "numpy")
    assert (found["parameters"], found["tokens"], found["rate"]) == (4192, 5000, 0.02)


def test_chapter_18_quotes_what_counting_scores_on_its_split():
    def questions(names, back):
        texts = [f"{'.' * back}{name}." for name in names]
        return [(t[i - back : i], t[i]) for t in texts for i in range(back, len(t))]

    data = LINES.split("\n".join(embedded_names()))
    tables = {}  # the loss of each, by how far back it looks
    blend = [1 / 27] * len(questions(data.held_out, 0))
    for back in range(6):
        table = Bigram(questions(data.train, back), vocab_size=27)
        asked = questions(data.held_out, back)
        tables[back] = table.loss(asked)
        blend = [
            (table.pairs[context, letter] + 30 * p) / (table.totals[context] + 30)
            for (context, letter), p in zip(asked, blend, strict=True)
        ]
    sweep = json.loads(read_text(ROOT, "scripts/figures/budgets.json"))
    page = read_text(ROOT, "docs/part2/18-planning.md")
    assert min(tables.values()) == tables[3]
    assert f"three letters back, and scores {tables[3]:.2f}." in page
    assert f"five letters back, scores {-fmean(map(math.log, blend)):.2f}." in page
    assert f"The GPT has reached {min(run['loss'] for run in sweep):.2f}." in page
