"""The text of a derived column as a tree. Python's parser sees only operators, and nothing is ever run."""

import ast
import re
from typing import NamedTuple

from fitwright.data.spelling import quote
from fitwright.errors import InputError

MOST_CHARACTERS = 1000
MOST_DEPTH = 100

_TOKEN = re.compile(
    r"`(?P<column>[^`]+)`"
    r"""|(?P<text>"[^"]*"|'[^']*')"""
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<operator>\*\*|//|[<>=!]=|[-+*/%^<>(),]|(?:and|or|not|if|else)\b)"
    r"|(?P<word>[^\W\d]\w*)"
    r"|(?P<stray>\S)"
)
_BACKTICKS = "Put a name that holds spaces or signs in backticks, like `unit price`."


class Leaf(NamedTuple):
    kind: str  # "column" (in backticks), "word", "text" or "number"
    text: str


class Expression(NamedTuple):
    text: str
    tree: ast.expr
    leaves: dict[str, Leaf]  # by the name that stands for each in the tree

    @property
    def names(self) -> list[str]:
        """Whatever may name a column."""
        called = {node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call)}
        named = (self.leaves[n.id] for n in ast.walk(self.tree) if isinstance(n, ast.Name) and n not in called)
        return [leaf.text for leaf in named if leaf.kind in ("column", "word")]


def refusal(text: str, problem: str) -> InputError:
    return InputError(f"--derive cannot compute {quote(text)}: {problem}")


def parse(text: str) -> Expression:
    if len(text) > MOST_CHARACTERS:
        raise refusal(text, f"it is longer than {MOST_CHARACTERS:,} characters. Derive its parts first.")
    leaves: dict[str, Leaf] = {}
    parts = []
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or "stray"
        if kind == "stray":
            fix = "Compare with ==." if token[0] == "=" else _BACKTICKS
            raise refusal(text, f"{quote(token[0])} has no meaning there. {fix}")
        if kind == "operator":
            parts.append(token[0].replace("^", "**"))  # Python's own ^ would bind more loosely than +
        else:
            # A stand-in lets a column be called "class" or "yield".
            parts.append(f"_{len(leaves)}")
            leaves[parts[-1]] = Leaf(kind, token[0][1:-1] if kind == "text" else token[kind])
    too_deep = refusal(text, f"it nests more than {MOST_DEPTH} operations. Derive its parts first.")
    try:
        tree = ast.parse(" ".join(parts), mode="eval").body
    except RecursionError, MemoryError:
        raise too_deep from None
    except SyntaxError as error:
        if "too many nested" in error.msg:
            raise too_deep from None
        raise refusal(text, f"an operator, a value or a bracket is missing. {_BACKTICKS}") from None
    level = [tree]
    for _ in range(MOST_DEPTH + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    if level:
        raise too_deep
    return Expression(text, tree, leaves)
