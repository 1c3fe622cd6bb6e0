"""The book's own prose, which the playground offers as a running text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from scripts.book.pages import is_chapter, nav_pages, read_text

NOT_PROSE = re.compile(r"[$|]|^(!!!|\?\?\?|===|:|\[\^)|!\[|<\w|https?://|[^\n -~]")


def paragraphs(markdown: str) -> Iterator[str]:
    """The plain paragraphs of a page, less their markup. All are in ASCII."""
    tokens = MarkdownIt().parse(markdown)
    for opening, inline in pairwise(tokens):
        is_paragraph = opening.type == "paragraph_open" and opening.level == 0
        if is_paragraph and not NOT_PROSE.search(inline.content):
            parts = inline.children or []
            yield "".join(" " if p.type == "softbreak" else p.content for p in parts)


def prose(root: Path) -> str:
    """The paragraphs of every chapter, with a blank line after each."""
    pages = [read_text(root, page) for page in nav_pages(root) if is_chapter(page)]
    return "".join(f"{text}\n\n" for page in pages for text in paragraphs(page))
