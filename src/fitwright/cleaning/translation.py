"""From an expression's tree to a program, refusing whatever makes no sense for the columns that it names."""

import ast
import difflib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from fitwright.cleaning.amounts import CLOCK, DATE, NUMBER, parse_amount, sort_of
from fitwright.cleaning.programs import DATE_PARTS, PLAIN_FUNCTIONS, Program, columns_of
from fitwright.cleaning.syntax import Expression, Leaf, refusal
from fitwright.data.readers import Locale, Trouble, read_level
from fitwright.data.spelling import quote
from fitwright.data.table import Column
from fitwright.data.times import DAY

FUNCTIONS = (*PLAIN_FUNCTIONS, *DATE_PARTS, "min", "max", "round", "fill", "is_gap")
CONSTANTS = {"pi": math.pi, "e": math.e}

_CATEGORY, _TEXT = "category", "text"
_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip


class Term(NamedTuple):
    program: Program
    sort: str = NUMBER
    text: str = ""  # of a text in quotes
    column: Column | None = None  # of a category


def translate(expression: Expression, has: Callable[[str], bool], find: Callable[[str], Column]) -> Term:
    """The result is a number, a date or a time of day."""
    translator = _Translator(expression, has, find)
    term = translator.amount(translator.term(expression.tree))
    if not columns_of(term.program):
        raise refusal(expression.text, "it would be the same in every row. Use a column in it.")
    return term


def _constant(value: float, sort: str = NUMBER) -> Term:
    return Term((("number", value),), sort)


def _call(operation: str, *terms: Term, sort: str = NUMBER) -> Term:
    return Term((*(each for term in terms for each in term.program), ("call", operation)), sort)


@dataclass(frozen=True)
class _Translator:
    expression: Expression
    has: Callable[[str], bool]
    find: Callable[[str], Column]

    def refusal(self, problem: str) -> Exception:
        return refusal(self.expression.text, problem)

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                return self.leaf(self.expression.leaves[name])
            case ast.BinOp(left, sign, right):
                return self.arithmetic(_SIGNS[type(sign)], self.amount(self.term(left)), self.amount(self.term(right)))
            case ast.UnaryOp(sign, operand):
                number = self.number(self.term(operand))
                name = "not" if isinstance(sign, ast.Not) else "negative"
                return number if isinstance(sign, ast.UAdd) else _call(name, number)
            case ast.BoolOp(sign, operands):
                tests = [self.number(self.term(operand)) for operand in operands]
                return reduce(lambda first, second: _call(_SIGNS[type(sign)], first, second), tests)
            case ast.Compare(left, signs, others):
                # A chain computes its inner terms twice, so chains within chains would double at each level.
                if any(isinstance(inner, ast.Compare) for other in others[:-1] for inner in ast.walk(other)):
                    raise self.refusal("a comparison stands between two others. Join them with and.")
                pairs = zip(signs, pairwise(map(self.term, [left, *others])), strict=True)
                tests = [self.comparison(_SIGNS[type(sign)], *pair) for sign, pair in pairs]
                return reduce(lambda first, second: _call("and", first, second), tests)
            case ast.IfExp(test, chosen, other):
                both = self.alike([self.term(chosen), self.term(other)])
                return _call("if", self.number(self.term(test)), *both, sort=both[0].sort)
            case ast.Call(ast.Name(name), arguments, []) if self.expression.leaves[name].kind == "word":
                return self.function(self.expression.leaves[name].text.lower(), list(map(self.term, arguments)))
        raise self.refusal("an operator is missing or a comma is astray. Write products with *, and decimals like 1.5.")

    def leaf(self, leaf: Leaf) -> Term:
        if leaf.kind == "text":
            return Term((), _TEXT, leaf.text)
        if leaf.kind == "number":
            if math.isinf(float(leaf.text)):
                raise self.refusal(f"{quote(leaf.text)} is too large. Use a number below 1e308.")
            return _constant(float(leaf.text))
        if leaf.kind == "word" and leaf.text in CONSTANTS and not self.has(leaf.text):
            return _constant(CONSTANTS[leaf.text])
        column = self.find(leaf.text)
        program: Program = (("column", column.name),)
        return Term(program, _CATEGORY, column=column) if column.levels else Term(program, sort_of(column))

    def amount(self, term: Term) -> Term:
        """As a number, a date or a time of day. Yes and no count as 1 and 0."""
        if term.column is not None:
            if True not in term.column.truth_codes:
                raise self.refusal(
                    f"{quote(term.column.name)} holds categories. Compare it with == to a value in quotes, "
                    "or declare its order with --ordinal."
                )
            return _call("==", term, _constant(term.column.truth_codes[True]))
        if term.sort != _TEXT:
            return term
        if (amount := parse_amount(term.text)) is None:
            raise self.refusal(
                f'{quote(term.text)} is not a date like "2024-12-31". If it is a column, put it in backticks.'
            )
        return _constant(*amount)

    def number(self, term: Term) -> Term:
        if (term := self.amount(term)).sort != NUMBER:
            raise self.refusal(f"a {term.sort} stands where a number belongs. Subtract another from it to get days.")
        return term

    def alike(self, terms: list[Term]) -> list[Term]:
        terms = list(map(self.amount, terms))
        if len(sorts := sorted({term.sort for term in terms})) > 1:
            raise self.refusal(f'it mixes a {sorts[0]} with a {sorts[1]}. Write dates in quotes, like "2024-12-31".')
        return terms

    def arithmetic(self, sign: str, left: Term, right: Term) -> Term:
        if sign == "-" and left.sort == right.sort != NUMBER:
            return _call("/", _call("-", left, right), _constant(DAY))
        if sign == "+" and right.sort == DATE:
            left, right = right, left
        if sign in ("+", "-") and left.sort == DATE:
            return _call("date", _call(sign, left, _call("*", self.number(right), _constant(DAY))), sort=DATE)
        return _call(sign, self.number(left), self.number(right))

    def comparison(self, sign: str, left: Term, right: Term) -> Term:
        category, other = (left, right) if left.column else (right, left)
        if category.column is None or other.sort != _TEXT or sign not in ("==", "!="):
            return _call(sign, *self.alike([left, right]))
        code = read_level(other.text, category.column, Locale())
        if isinstance(code, Trouble) or math.isnan(code):
            raise self.refusal(
                f"no row has {quote(other.text)} in {quote(category.column.name)}. "
                "Check its spelling, or test for a gap with is_gap()."
            )
        return _call(sign, category, _constant(code))

    def function(self, name: str, terms: list[Term]) -> Term:
        if name not in FUNCTIONS:
            close = difflib.get_close_matches(name, FUNCTIONS, 1, 0.7)
            fix = f"Did you mean {close[0]}()?" if close else f"Choose from {', '.join(FUNCTIONS)}."
            raise self.refusal(f"there is no function {quote(name)}. {fix}")
        if name in ("min", "max", "fill"):
            if len(terms) < 2:
                raise self.refusal(f"{name}() works within a row. Give it two values or more.")
            return reduce(lambda first, second: _call(name, first, second, sort=first.sort), self.alike(terms))
        if name == "round" and len(terms) in (1, 2):
            return _call(name, *map(self.number, [*terms, _constant(0.0)][:2]))
        if len(terms) != 1:
            raise self.refusal(f"{name}() has {len(terms)} values. Give it one.")
        if name == "is_gap":
            return _call(name, terms[0] if terms[0].column else self.amount(terms[0]))
        if name in PLAIN_FUNCTIONS:
            return _call(name, self.number(terms[0]))
        if (moment := self.amount(terms[0])).sort != DATE and (name, moment.sort) != ("hour", CLOCK):
            raise self.refusal(f"{name}() was given a {moment.sort}. Give it a date.")
        return _call(name, moment)
