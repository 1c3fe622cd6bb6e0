"""Every command and every public call, on a small input and on a large one.

    python -m scripts.benchmarks.interfaces LIST TEXT [--only WORD...] [--keep FOLDER]

The large inputs are the two files and SmolLM2. The small ones are a hundredth of each
file, and the default model of the list. It prints a table in Markdown, and needs Linux
or macOS.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from scripts.book.pages import ROOT

SCALE = 100
LARGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINED = {"words": "../large/list", "prose": "../large/text"}  # as `train` makes them
COLUMNS = ["Job", "Size, times", "Command, s", "Time, times", "Peak, MB"]
COLUMNS += ["Call, s", "Its time, times"]


class Inputs:
    """What a call is given. It runs in a folder that holds the inputs of one size."""

    def __init__(self, n: int) -> None:
        from microgpt import api  # late, as a child's peak starts from its parent's

        self.api = api
        self.n = n
        self.message = Path("message").read_text("utf-8")
        self.load = cache(api.load)

    def train(self, file: str, **settings: Any) -> object:
        return self.api.train(file, "out", force=True, quiet=True, **settings)

    def tune(self, model: str, file: str, **settings: Any) -> object:
        return self.api.tune(model, file, "out", force=True, quiet=True, **settings)


class Job(NamedTuple):
    """The same work as a command and as a call. In a command, `{n}` is 1 or `SCALE`."""

    name: str
    grows: str  # the file that is larger in the large job, if it is not `n`
    command: str | None
    call: Callable[[Inputs], object] | None


OUT = "-o out --force"
JOBS = [
    Job("`--help`", "", "--help", None),
    Job("The lesson", "list", "--data list", None),
    Job("`train`, list", "list", f"train list {OUT}", lambda i: i.train("list")),
    Job("`train`, text", "text", f"train text {OUT}", lambda i: i.train("text")),
    Job(
        "`train`, BPE",
        "text",
        f"train text --tokenizer bpe {OUT}",
        lambda i: i.train("text", tokenizer="bpe"),
    ),
    *(
        Job(
            f"`tune`, {rows.upper()}",
            rows,
            f"tune ../words {rows} {OUT}",
            lambda i, rows=rows: i.tune("../words", rows),  # type: ignore[misc]
        )
        for rows in ("sft", "dpo", "grpo")
    ),
    Job(
        "`sample`, items",
        "n",
        "sample ../words -n {n}000 --seed 1",
        lambda i: i.load("../words").sample(1000 * i.n, seed=1),
    ),
    Job(
        "`sample --exclude`",
        "list",
        "sample ../words --exclude list --seed 1",
        lambda i: i.load("../words").sample(exclude="list", seed=1),
    ),
    Job(
        "`sample`, `stream`, text",
        "n",
        "sample ../prose --max-tokens {n}00 --seed 1",
        lambda i: list(i.load("../prose").stream(max_tokens=100 * i.n, seed=1)),
    ),
    Job(
        "`eval`, list",
        "list",
        "eval ../words list",
        lambda i: i.load("../words").evaluate("list"),
    ),
    Job(
        "`eval`, text",
        "text",
        "eval ../prose text",
        lambda i: i.load("../prose").evaluate("text"),
    ),
    Job(
        "`eval --answers`",
        "grpo",
        "eval ../words grpo --answers",
        lambda i: i.load("../words").answers("grpo"),
    ),
    Job(
        "`eval`, SmolLM2",
        "message",
        "eval ../large/model message",
        lambda i: i.load("../large/model").evaluate("message"),
    ),
    Job(
        "`chat`, SmolLM2",
        "message",
        "chat ../large/model --say {message} --max-tokens 1",
        lambda i: i.load("../large/model").chat(max_tokens=1).say(i.message),
    ),
    Job("`load`", "model", None, lambda i: i.api.load("model")),
    Job("`info`", "model", "info model", lambda i: i.load("model").info()),
    Job(
        "`chat`, first token",
        "model",
        "chat model --say Haus --max-tokens 1",
        lambda i: list(i.load("model").chat(max_tokens=1).stream("Haus")),
    ),
    Job(
        "`inspect`",
        "model",
        "inspect model 'Hausaufgaben'",
        lambda i: i.load("model").inspect("Hausaufgaben"),
    ),
    Job(
        "`export`, folder",
        "model",
        "export model folder --force",
        lambda i: i.load("model").export("folder", force=True),
    ),
    Job(
        "`export`, GGUF",
        "model",
        "export model out.gguf --force",
        lambda i: i.load("model").export("out.gguf", force=True),
    ),
    Job("`save`", "model", None, lambda i: i.load("model").save("out", force=True)),
]


def write_inputs(folder: Path, items: list[str], text: str, n: int) -> None:
    """Fill `folder` with `n` hundredths of the inputs."""
    items = items[:: SCALE // n]
    cut = [(item[:-3], item[-3:]) for item in items if len(item) > 3]
    cut = cut[:: max(1, len(cut) // (100 * n))][: 100 * n]
    rows = {
        "sft": [{"prompt": a, "completion": b} for a, b in cut],
        "dpo": [{"prompt": a, "chosen": b, "rejected": b[:-1]} for a, b in cut],
        "grpo": [{"prompt": a, "answer": b} for a, b in cut],
    }
    files = {name: "\n".join(map(json.dumps, some)) for name, some in rows.items()}
    files |= {"list": "\n".join(items), "text": text[: len(text) * n // SCALE]}
    folder.mkdir(exist_ok=True)
    for name, content in (files | {"message": text[: 100 * n]}).items():
        (folder / name).write_text(content, "utf-8")


def python(*arguments: str) -> tuple[float, int]:
    """The seconds from a process's start to its exit, and its peak in bytes."""
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with open("log", "w") as log:
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        child = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if child.returncode:
        raise SystemExit(Path("log").read_text("utf-8"))
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def link_models(folder: Path) -> None:
    """Train the two default models, fetch the large one, and give each its names."""
    with chdir(folder / "small"):
        for name, data in TRAINED.items():
            python("-m", "microgpt", "train", data, "-o", f"../{name}", "--resume")
        fetch = "from microgpt.storage.huggingface.hub import download"
        python("-c", f"{fetch}; print(download({LARGE_MODEL!r}))")
        cached = Path("log").read_text("utf-8").splitlines()[-1]
    for size, model in {"small": folder / "words", "large": cached}.items():
        (folder / size / "model").unlink(missing_ok=True)
        (folder / size / "model").symlink_to(model)


def size_of(name: str, n: int) -> int:
    """The bytes of the input called `name`, or the count that it stands for."""
    if name in ("", "n"):
        return n if name else 1
    files = Path(name).glob("*.safetensors") if Path(name).is_dir() else [Path(name)]
    return sum(file.stat().st_size for file in files)


def time_command(command: str, n: int, rounds: int) -> tuple[float, int]:
    """The quickest of some runs of a command."""
    message = Path("message").read_text("utf-8")
    words = [word.format(n=n, message=message) for word in shlex.split(command)]
    return min(python("-m", "microgpt", *words) for _ in range(rounds))


def time_call(call: Callable[[Inputs], object], n: int, rounds: int) -> float:
    """The quickest of some calls. The first has to load its model, and others not."""
    inputs = Inputs(n)
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        call(inputs)
        times.append(time.perf_counter() - start)
    return min(times)


def figure(x: float) -> str:
    """`x` to two significant digits, or whole."""
    return f"{x:,.0f}" if x >= 10 else f"{x:#.2g}" if x >= 0.001 else "0.000"


def table(folder: Path, jobs: list[Job], rounds: int) -> list[str]:
    """A row for each of `jobs`. The commands go first, while this process is small."""
    rows = {job.name: dict.fromkeys(COLUMNS, "") | {"Job": job.name} for job in jobs}

    def both(measure: Callable[[int], Any]) -> Any:
        found = []
        for size, n in ("small", 1), ("large", SCALE):
            with chdir(folder / size):
                found.append(measure(n))
        print(job.name, *found, file=sys.stderr, flush=True)
        return found

    for job in jobs:
        few, many = both(partial(size_of, job.grows))
        rows[job.name]["Size, times"] = figure(many / few)
        if job.command:
            times, peaks = zip(*both(partial(time_command, job.command, rounds=rounds)))
            rows[job.name]["Command, s"] = " to ".join(map(figure, times))
            rows[job.name]["Time, times"] = figure(times[1] / times[0])
            rows[job.name]["Peak, MB"] = " to ".join(figure(p / 1e6) for p in peaks)
    for job in jobs:
        if job.call:
            times = both(partial(time_call, job.call, rounds=rounds))
            rows[job.name]["Call, s"] = " to ".join(map(figure, times))
            rows[job.name]["Its time, times"] = figure(times[1] / times[0])
    lines = [COLUMNS, ["---"] * len(COLUMNS), *(row.values() for row in rows.values())]
    return [f"| {' | '.join(line)} |" for line in lines]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    flags.add_argument("list", type=Path, metavar="LIST")
    flags.add_argument("text", type=Path, metavar="TEXT")
    flags.add_argument("--only", nargs="+", default=[""], help="words in a job's name")
    flags.add_argument("--rounds", type=int, default=2, help="the quickest counts")
    flags.add_argument("--keep", type=Path, help="a folder for the inputs and models")
    args = flags.parse_args()
    items = args.list.read_text("utf-8").split("\n")
    jobs = [job for job in JOBS if any(word in job.name for word in args.only)]
    with tempfile.TemporaryDirectory() as name:
        folder = (args.keep or Path(name)).resolve()
        folder.mkdir(exist_ok=True)
        for size, n in ("small", 1), ("large", SCALE):
            write_inputs(folder / size, items, args.text.read_text("utf-8"), n)
        link_models(folder)
        print(*table(folder, jobs, args.rounds), sep="\n")


if __name__ == "__main__":
    main()
