# Generated from docs/appendix/plan.md
# Edit the book, then run scripts/tangle.py. Digest: 7f6c4a3dbd21-a6ec90e61e58
"""The settings of a training run, and the checks on a user's choice of them."""

from numbers import Integral, Real
from typing import get_args, get_origin
from dataclasses import dataclass, fields
from typing import Annotated as Note
from typing import Any, Literal, TypeVar

Chosen = dict[str, Any]  # the settings that the user gave, by name
Part = TypeVar("Part")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Every choice that shapes a run. Those that the user leaves open are planned."""

    preset: Note[Literal["lesson", "default", "best"], "a tiny, short or long run"]
    minutes: Note[float | None, "train for this long, in place of --steps"] = None
    mode: Note[Literal["lines", "text"], "read the file as a list or as running text"]
    column: Note[str | None, "read this field of a CSV, TSV or JSON Lines file"] = None
    val_fraction: Note[float, "the share of the data to hold out"] = 0.1
    seed: Note[int, "where the random numbers start"] = 42
    tokenizer: Note[Literal["char", "bpe"], "characters, or pieces of words"] = "char"
    vocab_size: Note[int | None, "for bpe, from 257 to 100,000 (default: 512)"] = None
    arch: Note[str, "the architecture: micro, gpt2 or llama"] = "micro"  # if not saved
    n_layer: Note[int, "the depth"]
    n_embd: Note[int, "the width"]
    n_head: Note[int, "attention heads; must divide the width"]
    n_kv_head: Note[int, "for llama, key/value heads; 0 for as many as --n-head"] = 0
    block_size: Note[int, "the longest context, in tokens"]
    init_std: Note[float, "the size of the starting weights"]
    steps: Note[int, "how many updates to make"]
    batch_size: Note[int, "lines, or windows of text, in each step"]
    optimizer: Note[Literal["adam", "lazy-adam", "muon"], "how weights move"]
    learning_rate: Note[float, "the rate at its highest"]
    warmup: Note[int, "steps over which the rate climbs"]
    beta1: Note[float, "memory of the gradient's mean"] = 0.9
    beta2: Note[float, "memory of the gradient's mean square"] = 0.99
    eps: Note[float, "keeps Adam from dividing by zero"] = 1e-8
    clip: Note[float, "the longest gradient allowed; 0 for no limit"] = 1.0
    weight_decay: Note[float, "how hard the weights are pulled toward zero"]
    dropout: Note[float, "the share of each sublayer's result to drop"]
    patience: Note[int, "checks with no gain before stopping early; 0 never stops"]

    def part(self, kind: type[Part], **others: Any) -> Part:
        """The dataclass `kind`, such as a `Recipe`, with the fields that we share."""
        names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**{k: v for k, v in vars(self).items() if k in names} | others)


COUNTS = ("n_layer", "n_embd", "n_head", "block_size", "steps", "batch_size")
LARGEST = 1_000_000_000


def described(name: str, record: type = Settings) -> tuple[Any, str]:
    """A setting's type, or the words that it may be; and what it means."""
    if name not in record.__annotations__:
        raise ValueError(f"no setting is called {name!r}")
    kind, meaning = get_args(record.__annotations__[name])
    if get_origin(kind) is Literal:
        return get_args(kind), meaning
    return (get_args(kind) or [kind])[0], meaning


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")


def checked_value(name: str, value: Any, record: type) -> Any:
    """`value` as a plain number or string, if it suits the setting `name`."""
    kind, _ = described(name, record)
    if isinstance(kind, tuple):
        if not isinstance(value, str) or value not in kind:
            raise ValueError(f"{name} must be {' or '.join(kind)}, not {value!r}")
        return value
    if not isinstance(value, {int: Integral, float: Real, str: str}[kind]):
        noun = {int: "a whole number", float: "a number", str: "a string"}[kind]
        raise ValueError(f"{name} must be {noun}, not {value!r}")
    least = 1 if name in COUNTS else 0
    most = LARGEST if kind is int else 1e300
    value = value.item() if hasattr(value, "item") else value  # from NumPy
    if kind is not str and name != "seed" and not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to the limit of {most:,}")
    return kind(value)


def checked(chosen: Chosen, record: type = Settings) -> Chosen:
    """The settings of `chosen` that are not None, if they all make sense."""
    plain = {k: checked_value(k, v, record) for k, v in chosen.items() if v is not None}
    if "vocab_size" in plain and plain.setdefault("tokenizer", "bpe") != "bpe":
        raise ValueError("vocab_size is a setting of the bpe tokenizer, not of char")
    return plain


def agreed(chosen: Chosen, fixed: Chosen, whose: str) -> Chosen:
    """Both sets of settings together, unless a choice contradicts a fixed one."""
    for name, value in chosen.items():
        if fixed.get(name, value) != value:
            raise ValueError(f"{whose} {flag(name)} {fixed[name]}, not {value}")
    return chosen | fixed


def checked_run(run: dict[str, Any]) -> dict[str, Any]:
    """`run`, if it is the story of a run or claims to be no such thing."""
    if "settings" not in run:
        return {"format": 1} if "format" in run else {}
    record: type = TuningSettings if "method" in run["settings"] else Settings
    settings = checked(run["settings"], record)
    record(**settings)  # refuses a record that is not whole
    checks = run["checks"]
    counts = [run["step"], run.get("longest", 0), *run.get("seen", [])]
    counts += [step for step, _, _ in checks]
    losses = [*run["recent"], *(loss or 0 for check in checks for loss in check[1:])]
    spent, allowed = run["clock"] if "minutes" in settings else (0, 0)
    if (
        any(type(count) is not int or count < 0 for count in counts)
        or any(type(x) not in (int, float) for x in [*losses, run.get("val_loss") or 0])
        or not (0 <= spent < 1e300 and 0 <= allowed < 1e300)
        or run["step"] > settings["steps"]
        or not {"seed", "val_fraction"} <= settings.keys()
        or (run["step"] == settings["steps"] and not checks)
    ):
        raise ValueError("the story of its run makes no sense")
    return run | {"settings": settings, "data": str(run["data"])}


@dataclass(frozen=True, kw_only=True)
class TuningSettings:
    """Every choice that shapes a run of `tune`. All of them are planned."""

    method: Note[Literal["sft", "dpo", "grpo"], "by default, what the columns suit"]
    lora: Note[int, "the rank of the adapters; 0 trains every weight"]
    val_fraction: Note[float, "the share of the prompts to hold out"]
    seed: Note[int, "where the random numbers start"] = 42
    steps: Note[int, "how many updates to make"]
    batch_size: Note[int, "rows in each step"]
    learning_rate: Note[float, "Adam's highest rate"]
    warmup: Note[int, "steps over which the rate climbs"]
    beta: Note[float | None, "for dpo, how close to stay to the model"] = None
    sft_weight: Note[float | None, "for dpo, how much to imitate the chosen"] = None
    group_size: Note[int | None, "for grpo, the replies to each prompt"] = None
    max_tokens: Note[int | None, "for grpo, the most tokens in a reply"] = None

    optimizer = "adam"  # which is not a choice
