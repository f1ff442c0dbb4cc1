"""Building an ONNX graph by writing arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from fitwright.errors import InputError

OPSETS, IR_VERSION = {"": 18, "ai.onnx.ml": 3}, 8
ML = "ai.onnx.ml"


class Inexpressible(InputError):
    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(f"ONNX cannot express {what}. {remedy}, or export for MLflow, which keeps everything.")


def _onnx_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    def __init__(self, reserved: Sequence[str]) -> None:
        """Inner names begin with a prefix that none of the `reserved` ones has."""
        self._prefix = "_"
        while any(name.startswith(self._prefix) for name in reserved):
            self._prefix += "_"
        self._graph, self._count, self._scalars = onnx.GraphProto(name="fitwright"), 0, dict[Any, Tensor]()

    def _name(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count}"

    def input(self, name: str, dtype: Any, about: str) -> Tensor:
        self._graph.input.append(helper.make_tensor_value_info(name, _onnx_type(dtype), ["rows"], about))
        return Tensor(self, name, np.dtype(dtype))

    def output(self, name: str, tensor: Tensor, *widths: int) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor.name], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, _onnx_type(tensor.dtype), ["rows", *widths]))

    def constant(self, value: Any, dtype: Any = None) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value, dtype)
        key = (array.dtype, array.shape, array.tobytes()) if array.size <= 4 and array.dtype != object else object()
        if key not in self._scalars:
            self._scalars[key] = Tensor(self, self._name(), array.dtype)
            self._graph.initializer.append(numpy_helper.from_array(array, self._scalars[key].name))
        return self._scalars[key]

    def op(self, kind: str, *inputs: Tensor, dtype: Any = None, domain: str = "", **attributes: Any) -> Tensor:
        """Its result has the type of its first input, unless told."""
        name = self._name()
        self._graph.node.append(
            helper.make_node(kind, [each.name for each in inputs], [name], domain=domain, **attributes)
        )
        return Tensor(self, name, np.dtype(dtype or inputs[0].dtype))

    def finished(self, version: str, metadata: dict[str, str]) -> onnx.ModelProto:
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        model = helper.make_model(
            self._graph,
            opset_imports=opsets,
            ir_version=IR_VERSION,
            producer_name="fitwright",
            producer_version=version,
        )
        helper.set_model_props(model, metadata)
        return model


def _operator(kind: str, is_reflected: bool = False, dtype: Any = None) -> Any:
    def apply(self: Tensor, other: Any) -> Tensor:
        pair = self, self.graph.constant(other, self.dtype)
        return self.graph.op(kind, *(pair[::-1] if is_reflected else pair), dtype=dtype)

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    """An array or number beside it takes its type. Unless said otherwise, a tensor is (rows, columns)."""

    graph: Graph
    name: str
    dtype: np.dtype

    __array_ufunc__ = None  # so that NumPy leaves `array * tensor` to us
    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __matmul__, __pow__, __and__, __or__ = map(_operator, ("MatMul", "Pow", "And", "Or"))
    __lt__, __le__ = _operator("Less", dtype=bool), _operator("LessOrEqual", dtype=bool)
    __gt__, __ge__ = _operator("Greater", dtype=bool), _operator("GreaterOrEqual", dtype=bool)
    equals = _operator("Equal", dtype=bool)

    def then(self, kind: str, *others: Any, **attributes: Any) -> Tensor:
        """Inputs after the first are axes, shapes or indices."""
        return self.graph.op(kind, self, *(self.graph.constant(each, np.int64) for each in others), **attributes)

    def cast(self, dtype: Any) -> Tensor:
        return self if self.dtype == dtype else self.then("Cast", to=_onnx_type(dtype), dtype=dtype)

    def is_gap(self) -> Tensor:
        return self.then("IsNaN", dtype=bool)

    def pick(self, chosen: Any, other: Any) -> Tensor:
        """Of a condition. At least one of the two is a tensor."""
        dtype = (chosen if isinstance(chosen, Tensor) else other).dtype
        return self.graph.op(
            "Where", self, self.graph.constant(chosen, dtype), self.graph.constant(other, dtype), dtype=dtype
        )

    def at_least(self, low: Any) -> Tensor:
        """A gap stays one."""
        return (self < low).pick(low, self)

    def at_most(self, high: Any) -> Tensor:
        return (self > high).pick(high, self)

    def floor(self) -> Tensor:
        return self.then("Floor")

    def columns(self, places: Any) -> Tensor:
        """One place gives (rows,)."""
        return self.then("Gather", places, axis=1)

    def upright(self, axis: int = 1) -> Tensor:
        """With a new axis of length 1."""
        return self.then("Unsqueeze", [axis])

    def total(self, axis: int = 1) -> Tensor:
        return self.then("ReduceSum", [axis], keepdims=0)

    def best(self, kind: str = "ArgMax") -> Tensor:
        """(rows,)."""
        return self.then(kind, axis=1, keepdims=0, dtype=np.int64)

    def looked_up(self, table: Any) -> Tensor:
        """The rows of a table, for a tensor of places."""
        return self.graph.constant(table).then("Gather", self.cast(np.int64), axis=0)

    def mapped(self, keys: Sequence[Any], values: Sequence[int], default: int) -> Tensor:
        kind = {"O": "strings", "f": "floats", "i": "int64s"}[self.dtype.kind]
        table = {f"keys_{kind}": list(keys), "values_int64s": list(values), "default_int64": default}
        return self.graph.op("LabelEncoder", self, dtype=np.int64, domain=ML, **table)


def beside(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else parts[0].graph.op("Concat", *parts, axis=1)
