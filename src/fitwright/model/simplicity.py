"""Which models can be written out for a person to read, and how long they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitwright.features.basis import BasisColumns
from fitwright.features.products import Monomials
from fitwright.features.step import Transform
from fitwright.model.forms.linear import Linear
from fitwright.model.forms.side_by_side import SideBySide
from fitwright.model.forms.trees import Trees


@dataclass(frozen=True)
class Sum:
    basis: BasisColumns
    products: Monomials | None
    form: Linear


@dataclass(frozen=True)
class OneTree:
    basis: BasisColumns | None
    form: Trees


def readable(chain: Sequence[Transform]) -> Sum | OneTree | None:
    """The parts of one model's steps and form, if it is a weighted sum or a single tree."""
    match [*chain[:-1], _as_one(chain[-1])]:
        case [BasisColumns() as basis, Linear() as form]:
            return Sum(basis, None, form)
        case [BasisColumns() as basis, Monomials() as products, Linear() as form]:
            return Sum(basis, products, form)
        case [Trees() as tree] if len(tree.roots) == 1:
            return OneTree(None, tree)
        case [BasisColumns() as basis, Trees() as tree] if len(tree.roots) == 1:
            return OneTree(basis, tree)
    return None


def _as_one(form: Transform) -> Transform:
    """Weighted sums for several targets are one sum with several outputs."""
    if not isinstance(form, SideBySide):
        return form
    sums = [each for each in form.forms if isinstance(each, Linear)]
    if len(sums) < len(form.forms):
        return form
    return Linear(np.hstack([each.weights for each in sums]), np.hstack([each.bias for each in sums]))


def terms(chain: Sequence[Transform]) -> int | None:
    """The number of coefficients that are not 0, or of leaves. None if the model cannot be written out."""
    model = readable(chain)
    if model is None:
        return None
    return int(np.count_nonzero(model.form.weights)) if isinstance(model, Sum) else len(model.form.leaves)
