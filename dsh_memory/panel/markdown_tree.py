"""Markdown as a tree that the page builds elements from, so that no text is ever taken for HTML."""

from __future__ import annotations

from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

Tree = list[Any]  # of strings, and of [tag, attributes, *children]
_DEEPEST = 20


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Links and images stay as they were typed: nothing in memory may load an address or lead to one.
    return MarkdownIt("js-default", {"maxNesting": 2 * _DEEPEST}).disable(["link", "image", "autolink", "reference"])


def tree(text: str) -> Tree:
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(text)
    depths = accumulate(token.nesting for block in tokens for token in block.children or [block])
    # The parser drops what is nested too deep for it, so such a text is shown as it is.
    return _children(SyntaxTreeNode(tokens)) if max(depths, default=0) <= _DEEPEST else [["pre", {}, text]]


def _children(node: SyntaxTreeNode) -> Tree:
    return [item for child in node.children for item in _items(child)]


def _items(node: SyntaxTreeNode) -> Tree:
    if node.type in ("softbreak", "hardbreak"):
        return [["br", {}]]
    if node.type in ("fence", "code_block", "code_inline"):
        return [["code" if node.type == "code_inline" else "pre", {}, node.content]]
    if node.type == "text":
        return [node.content] if node.content else []
    if not node.tag or node.hidden:
        return _children(node)
    start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
    return [[node.tag, start, *_children(node)]]
