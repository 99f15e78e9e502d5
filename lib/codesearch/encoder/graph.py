"""A small ONNX graph builder, with the 8-bit arithmetic that makes the encoder fast."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

CONTRIB = "com.microsoft"
_PAGE = 1 << 16
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, and full-range weights overflow them.
_WEIGHT_LIMIT = 63

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Quantized:
    """Activations as bytes, and the scale of each token."""

    values: str
    scales: str


class Graph:
    """Each method adds nodes and returns the name of their result. Large constants go straight to `data`."""

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], name=output, **attributes))
        return output

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        name = f"constant_{len(self._constants)}"
        array = np.asarray(value)
        self._constants.append(
            self._store(name, array) if array.nbytes > _PAGE else numpy_helper.from_array(array, name)
        )
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def quantize(self, x: str) -> Quantized:
        """Scale each token by itself: a few have huge activations, which would drown the rest of the batch."""
        peak = self.op("ReduceMax", self.op("Abs", x), self.integers(-1))
        scales = self.op("Max", peak, self.constant(np.float32(1e-12)))
        unit = self.op("Div", x, scales)
        return Quantized(self.op("QuantizeLinear", unit, self.constant(np.float32(1 / 127)), self._zero()), scales)

    def linear(self, x: Quantized, weight: Floats) -> str:
        """Multiply by the transpose of `weight`, which has one row for each output."""
        values, scales = quantize_rows(weight, _WEIGHT_LIMIT)
        steps = self.constant(np.float32(1 / 127)), self.constant(scales)
        product = self.op(
            "MatMulIntegerToFloat", x.values, self.constant(values.T), *steps, self._zero(), domain=CONTRIB
        )
        return self.op("Mul", product, x.scales)

    def save(self, path: Path, token_ids: str, output: str) -> None:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(token_ids, TensorProto.INT64, ["batch", "tokens"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)

    def _zero(self) -> str:
        return self.constant(np.uint8(128))

    def _store(self, name: str, array: NDArray[Any]) -> TensorProto:
        """ONNX Runtime maps such data instead of reading it, so processes share it and unused rows stay on disk."""
        offset = self._data.seek(-self._data.tell() % _PAGE, 1)
        self._data.write(np.ascontiguousarray(array).data)
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": Path(self._data.name).name, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor


def quantize_rows(matrix: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)
