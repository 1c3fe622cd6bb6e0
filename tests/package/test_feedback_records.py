"""The recorded runs of chapters 38 to 40 can be made again, and bear the prose out."""

import json
from dataclasses import replace

import pytest

from microgpt.models.init import fresh_weights
from microgpt.training.tiny import CONFIG
from scripts.benchmarks import feedback, frontier
from scripts.book.pages import ROOT, read_text


def recorded(name):
    return json.loads(read_text(ROOT, f"scripts/figures/{name}.json"))


@pytest.mark.parametrize("runs", recorded("feedback")["seeds"])
def test_every_seed_of_dpo_collapses_and_is_cured(runs):
    plain = runs["plain"]
    assert plain["loss"][-1] < plain["loss"][0] - 0.15
    assert plain["right"][-1] < 0.2 and max(plain["right"]) > 0.8
    assert plain["chosen"][-1] < plain["chosen"][0] / 2
    assert sum(plain["misses"][-1][tens] for tens in "123") > 0.7
    for cure in ("beta 2", "imitation", "both", "fresh"):
        assert runs[cure]["right"][-1] > runs[cure]["right"][0]
    assert runs["fresh"]["right"][-1] > 0.9


@pytest.mark.parametrize("runs", recorded("feedback")["seeds"])
def test_every_seed_of_grpo_learns_and_shows_its_working(runs):
    assert runs["exact"]["right"][0] < 0.7 and runs["exact"]["right"][-1] > 0.9
    hacked = runs["partial credit"]
    assert hacked["reward"][-1] > hacked["reward"][0]
    first = {style: counts[0] for style, counts in runs["working"].items()}
    assert first["working"][0] > 0.9 * first["working"][1]
    for style in ("at once", "pause"):
        assert first[style][0] < 0.6 * first[style][1]
    assert runs["working"]["working"][-1][1] > 0.9 * 600


def test_four_seeds_of_five_are_ruined_by_partial_credit():
    ends = [
        runs["partial credit"]["right"][-1] for runs in recorded("feedback")["seeds"]
    ]
    assert sorted(end < 0.1 for end in ends) == [False, True, True, True, True]


def test_chapter_39_quotes_the_range_of_its_seeds():
    page = read_text(ROOT, "docs/part5/39-grpo.md")
    runs = [seed["exact"] for seed in recorded("feedback")["seeds"]]
    for curve, word in ("right", "and"), ("reward", "to"):
        ends = [run[curve][-1] for run in runs]
        assert f"{min(ends):.0%} {word} {max(ends):.0%}" in page


def test_the_last_chapter_quotes_its_record():
    page = read_text(ROOT, "docs/part5/40-next.md")
    seeds = recorded("frontier")["seeds"]
    assert f"the worst scores {min(s['sifted'] for s in seeds):.0%}" in page
    assert f"at most {max(s['alone'] for s in seeds)} right" in page
    assert {s["with the tool"] for s in seeds} == {frontier.HELD_OUT}


def test_the_replies_of_smollm2_are_those_of_the_record():
    page = read_text(ROOT, "docs/part5/39-grpo.md")
    record = recorded("tuning-sums")
    for model in ("given", "tuned"):
        assert f"`{record[model]['replies']['What is 30 + 45?']}`" in page


def test_small_records_have_the_shape_of_the_real_ones(monkeypatch):
    def untrained(start, seed, lines=None):
        return fresh_weights(CONFIG, seed, 0.125)

    for name in ("DPO", "GRPO", "TEACH", "CHOOSE"):
        monkeypatch.setattr(feedback, name, replace(getattr(feedback, name), steps=1))
    monkeypatch.setattr(feedback, "PRACTICE", feedback.PRACTICE[:96])
    monkeypatch.setattr(frontier, "RECIPE", replace(frontier.RECIPE, steps=1))
    monkeypatch.setattr(frontier, "HELD_OUT", 2)
    for script in (feedback, frontier):
        monkeypatch.setattr(script, "pretrain", untrained)
        monkeypatch.setattr(script, "TEST", feedback.TEST[:8])
    found = feedback.record(0)
    real = recorded("feedback")["seeds"][0]
    assert {run: set(found[run]) for run in found} == {r: set(real[r]) for r in real}
    assert found["exact"]["right"] == [0]
    assert frontier.record(0) == dict.fromkeys(recorded("frontier")["seeds"][0], 0)
