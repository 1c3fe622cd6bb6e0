"""The Python interface, from its signatures and docstrings."""

import ast
from importlib import import_module

from scripts.book.chunks import Book
from scripts.reference.definitions import Definition, definitions
from scripts.reference.markup import prose


def signature(name: str, node: ast.FunctionDef) -> str:
    """A call of `name` with all its arguments, on one line or one to a line."""
    spec, args = node.args, []
    plain = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(plain) - len(spec.defaults)) + spec.defaults

    def add(arg: ast.arg, default: ast.expr | None, stars: str = "") -> None:
        if arg.arg != "self":
            value = f" = {ast.unparse(default)}" if default else ""
            args.append(stars + ast.unparse(arg) + value)

    for arg, default in zip(plain, defaults, strict=True):
        add(arg, default)
    if spec.vararg:
        add(spec.vararg, None, "*")
    elif spec.kwonlyargs:
        args.append("*")
    for arg, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True):
        add(arg, default)
    if spec.kwarg:
        add(spec.kwarg, None, "**")
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    if len(line := f"{name}({', '.join(args)}){result}") <= 80:
        return line
    return "".join([f"{name}(\n", *(f"    {arg},\n" for arg in args), f"){result}"])


def entry(found: Definition) -> str:
    node = found.node
    name = f"{found.owner}.{node.name}" if found.owner else node.name
    parts = [f"{'###' if found.owner else '##'} `{name}`"]
    if isinstance(node, ast.FunctionDef):
        call = signature(name.replace(found.owner, found.owner.lower(), 1), node)
        parts.append(f'```{{.python title="Signature"}}\n{call}\n```')
    source = f"[Source of `{name}`]({found.href})"
    return "\n\n".join([*parts, prose(ast.get_docstring(node) or ""), source])


def api(book: Book) -> str:
    """Each name that `microgpt.api` exports, and a class's public methods."""
    module, entries = import_module("microgpt.api"), []
    everything = list(definitions(book))
    for name in module.__all__:
        for found in everything:
            if (
                found.module == getattr(module, name).__module__
                and (found.owner or found.node.name) == name
                and not found.node.name.startswith("_")
                and "cached_property" not in map(ast.unparse, found.node.decorator_list)
            ):
                entries.append(entry(found))
    return "\n\n".join(entries)
