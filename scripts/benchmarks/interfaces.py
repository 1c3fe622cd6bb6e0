"""Every command and every public call, on a small input and on a large one.

    python -m scripts.benchmarks.interfaces LIST TEXT [--only WORD...] [--keep FOLDER]

The large inputs are the two files and SmolLM2. The small ones are a hundredth of each
file, and the default model of the list. It prints a table in Markdown, and needs the
extras `fast` and `hub`, and Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scripts.book.pages import ROOT

SCALE = 100
SIZES = {"small": 1, "large": SCALE}
ENOUGH = 2  # seconds
LARGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OUT = "-o out --force"
PREPARING = [
    f"train list --engine numba --steps 2 {OUT}",
    "chat ../large/model --say {item} --max-tokens 1",
    "train ../large/list -o ../words --resume",
    "train ../large/text -o ../prose --resume",
]
COLUMNS = ["Job", "Input", "Command, s", "Its peak, MB", "Call, s"]


class Inputs:
    """What a call is given. It runs in a folder that holds the inputs of one size."""

    def __init__(self, n: int) -> None:
        from microgpt import api  # late, as a child's peak starts from its parent's

        self.api = api
        self.n = n
        self.message = Path("message").read_text("utf-8")
        self.item = Path("item").read_text("utf-8")
        self.loading = 0.0  # seconds, which count for no call but `api.load`

    def load(self, name: str) -> Any:
        start = time.perf_counter()
        model = self.api.load(name)
        model.engine.decoder()
        self.loading += time.perf_counter() - start
        return model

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
        "chat ../large/model --say={message} --max-tokens 1",
        lambda i: i.load("../large/model").chat(max_tokens=1).say(i.message),
    ),
    Job("`load`", "model", None, lambda i: i.api.load("model")),
    Job("`info`", "model", "info model", lambda i: i.load("model").info()),
    Job(
        "`chat`, first token",
        "model",
        "chat model --say {item} --max-tokens 1",
        lambda i: list(i.load("model").chat(max_tokens=1).stream(i.item)),
    ),
    Job(
        "`inspect`",
        "model",
        "inspect model {item}",
        lambda i: i.load("model").inspect(i.item),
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
    item = items[len(items) // 2]
    items = items[:: SCALE // n]
    cut = [(word[:-3], word[-3:]) for word in items if len(word) > 3]
    cut = cut[:: max(1, len(cut) // (100 * n))][: 100 * n]
    rows = {
        "sft": [{"prompt": a, "completion": b} for a, b in cut],
        "dpo": [{"prompt": a, "chosen": b, "rejected": b[:-1]} for a, b in cut],
        "grpo": [{"prompt": a, "answer": b} for a, b in cut],
    }
    files = {name: "\n".join(map(json.dumps, some)) for name, some in rows.items()}
    files |= {"list": "\n".join(items), "text": text[: len(text) * n // SCALE]}
    files |= {"item": item, "message": text[: 100 * n]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")


def python(*arguments: str) -> tuple[float, int]:
    """The seconds from a process's start to its exit, and its peak in bytes."""
    path = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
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


def microgpt(command: str, n: int) -> tuple[float, int]:
    """`python`, for one of our commands."""
    texts = {name: Path(name).read_text("utf-8") for name in ("item", "message")}
    words = [word.format(n=n, **texts) for word in command.split()]
    return python("-m", "microgpt", *words)


def prepare(folder: Path, items: Path, text: Path) -> None:
    """Write the inputs, train the default models, and compile the kernels."""
    from microgpt.storage.huggingface.hub import download

    lines = items.read_text("utf-8").splitlines()
    models = {"small": folder / "words", "large": download(LARGE_MODEL)}
    for size, n in SIZES.items():
        write_inputs(folder / size, lines, text.read_text("utf-8"), n)
        (folder / size / "model").unlink(missing_ok=True)
        (folder / size / "model").symlink_to(models[size])
    with chdir(folder / "small"):
        for command in PREPARING:
            microgpt(command, 1)


def size_of(name: str, n: int) -> int:
    """The bytes of the input called `name`, or the count that it stands for."""
    if name in ("", "n"):
        return n if name else 1
    files = Path(name).glob("*.safetensors") if Path(name).is_dir() else [Path(name)]
    return sum(file.stat().st_size for file in files)


def quickest(run: Callable[[], tuple[float, int]]) -> tuple[float, int]:
    """The best of three runs, or of as many as begin within `ENOUGH` seconds."""
    found = [run()]
    while len(found) < 3 and sum(seconds for seconds, _ in found) < ENOUGH:
        found.append(run())
    return min(found)


def time_command(command: str, n: int) -> tuple[float, int]:
    return quickest(partial(microgpt, command, n))


def time_call(call: Callable[[Inputs], object], n: int) -> float:
    inputs = Inputs(n)

    def run() -> tuple[float, int]:
        start = time.perf_counter() - inputs.loading
        call(inputs)
        return time.perf_counter() - inputs.loading - start, 0

    return quickest(run)[0]


def figure(x: float) -> str:
    """`x` to two significant digits, or whole, or to a thousandth."""
    return f"{x:,.0f}" if x >= 9.95 else f"{x:#.2g}" if x >= 0.01 else f"{x:.3f}"


def growth(small: float, large: float) -> str:
    return f"{figure(small)} to {figure(large)} (×{figure(large / small)})"


def table(folder: Path, jobs: list[Job]) -> list[str]:
    """A row for each of `jobs`. The commands go first, while this process is small."""

    def both(measure: Callable[[Any, int], Any], what: object) -> list[Any]:
        found = []
        for size, n in SIZES.items():
            with chdir(folder / size):
                found.append(measure(what, n))
        return found

    rows = []
    for job in jobs:
        few, many = both(size_of, job.grows)
        rows.append([job.name, f"×{figure(many / few)}", "", "", ""])
        if job.command:
            times, peaks = zip(*both(time_command, job.command), strict=True)
            rows[-1][2] = growth(*times)
            rows[-1][3] = " to ".join(figure(peak / 1e6) for peak in peaks)
    for job, row in zip(jobs, rows, strict=True):
        if job.call:
            row[4] = growth(*both(time_call, job.call))
    lines = [COLUMNS, ["---"] * len(COLUMNS), *rows]
    return [f"| {' | '.join(line)} |" for line in lines]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    flags.add_argument("list", type=Path, metavar="LIST")
    flags.add_argument("text", type=Path, metavar="TEXT")
    flags.add_argument("--only", nargs="+", default=[""], help="words in a job's name")
    flags.add_argument("--keep", type=Path, help="a folder for the inputs and models")
    args = flags.parse_args()
    jobs = [job for job in JOBS if any(word in job.name for word in args.only)]
    with tempfile.TemporaryDirectory() as name:
        folder = (args.keep or Path(name)).resolve()
        with ProcessPoolExecutor(1) as apart:  # so that this process stays small
            apart.submit(prepare, folder, args.list, args.text).result()
        print(*table(folder, jobs), sep="\n")


if __name__ == "__main__":
    main()
