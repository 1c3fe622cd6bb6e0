# Generated from docs/appendix/engines.md
# Edit the book, then run scripts/tangle.py. Digest: db02deca15e5-55ce5a8d3fe8
"""Finding, choosing and starting the engines."""

import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, NamedTuple

from microgpt.config import Config
from microgpt.engine import Engine
from microgpt.models import limits
from microgpt.models.architecture import cost, model_size
from microgpt.optim import Recipe
from microgpt.weights import Weights


class Backend(NamedTuple):
    """What an engine needs, and what it can do."""

    engine: str  # its class, within microgpt
    library: str
    extra: str = "."  # what to give pip
    releases: tuple[tuple[int, ...], ...] = ()  # the oldest, and the first too new
    architectures: tuple[str, ...] = ()  # none named means all
    parameters: int = limits.MAX_OPENED_PARAMETERS

    def installed(self) -> bool:
        """Whether its library is here, in a release that we can use."""
        if not self.releases or not find_spec(self.library):
            return bool(find_spec(self.library))
        from importlib.metadata import version

        release = tuple(map(int, re.findall(r"\d+", version(self.library))))
        return self.releases[0] <= release < self.releases[1]

    def runs(self, config: Config) -> bool:
        """Whether it has the architecture of `config`."""
        return not self.architectures or config.arch in self.architectures


MICRO = ("micro",)
COMPILED = ("micro", "llama")
FEW = limits.MAX_SCALAR_PARAMETERS
TORCH = (2, 4), (3, 0)
NUMBA = (0, 68), (0, 69)  # we use its internals
BACKENDS = {
    "scalar": Backend("scalar.engine:ScalarEngine", "math", ".", (), MICRO, FEW),
    "numpy": Backend("arrays.engine:ArrayEngine", "numpy"),
    "torch": Backend("pytorch.engine:TorchEngine", "torch", '".[torch]"', TORCH),
    "numba": Backend(
        "compiled.engine:CompiledEngine", "numba", '".[fast]"', NUMBA, COMPILED
    ),
}


def requested(name: str, device: str | None, together: bool = False) -> str:
    """The engine that these choices call for, if it can run here, or else `auto`."""
    if name != "auto" and name not in BACKENDS:
        raise ValueError(f"no engine is called {name!r}")
    if device is not None or together:
        if name not in ("auto", "torch"):
            what = "training under torchrun" if device is None else "--device"
            raise ValueError(f"{what} needs the torch engine, not --engine {name}")
        name = "torch"
    if name != "auto" and not (backend := BACKENDS[name]).installed():
        raise ValueError(
            f"the {name} engine needs a release of {backend.library} that it knows: "
            f"in the book's folder, run pip install {backend.extra}"
        )
    if device is not None:
        resolve_name("microgpt.pytorch.engine:find_device")(device)
    return name


WORTH_A_GPU = 1e12
WORTH_COMPILING = 1.1e11
WORTH_LOADING = 1e10
STEP_OVERHEAD = 2e6


def soonest(config: Config, steps: int, tokens: float, dtype: str) -> str:
    """The installed engine that should take `steps` of `tokens` soonest."""
    work = cost(config) * steps * tokens
    if work >= WORTH_A_GPU and BACKENDS["torch"].installed():
        from microgpt.pytorch.engine import find_device

        if find_device(None).type != "cpu":
            return "torch"
    work += STEP_OVERHEAD * steps
    numba = BACKENDS["numba"]
    is_large = model_size(config) >= limits.LARGE_MODEL
    if (is_large or work >= WORTH_LOADING) and numba.runs(config) and numba.installed():
        if is_large or work >= WORTH_COMPILING:
            return "numba"
        from microgpt.compiled.entry import is_compiled

        if is_compiled(dtype):
            return "numba"
    return "numpy" if BACKENDS["numpy"].installed() else "scalar"


def choose_engine(
    name: str,
    config: Config,
    device: str | None = None,
    steps: int = 0,
    tokens: float = 0,
    dtype: str = "float32",
) -> str:
    """`name`, or for `auto` the best engine for `steps` of `tokens` each."""
    name = requested(name, device)
    if name == "auto":
        name = soonest(config, steps, tokens, dtype)
    if not (backend := BACKENDS[name]).runs(config):
        raise ValueError(
            f"the {name} engine has only the {' and '.join(backend.architectures)} "
            f"architecture: for {config.arch}, use --engine numpy or --engine torch"
        )
    limits.check_model(config, backend.parameters)
    return name


@cache
def keep_freed_memory() -> None:
    """Make one large block and free it, so that the C library keeps smaller ones."""
    bytes(32_000_000)


def start_engine(
    name: str,
    config: Config,
    weights: Weights,
    recipe: Recipe | None = None,
    device: str | None = None,
    together: bool = False,
    say: Callable[[str], None] = lambda text: None,
) -> Engine:
    """A new engine of the kind that `choose_engine` named."""
    keep_freed_memory()
    kind = "pytorch.engine:ParallelEngine" if together else BACKENDS[name].engine
    options = {"device": device} if name == "torch" else {}
    engine: Any = resolve_name(f"microgpt.{kind}")(config, weights, recipe, **options)
    if hasattr(engine, "compile"):
        engine.announce = lambda: say("Compiling the numba engine: a few seconds...")
        if recipe:
            engine.compile()
    return engine  # type: ignore[no-any-return]
