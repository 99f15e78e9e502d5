"""Builds a ModernBERT encoder's ONNX graph from its safetensors, for batches without padding."""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from onnx import TensorProto
from safetensors import safe_open
from tokenizers import Tokenizer

from codesearch.encoder.graph import CONTRIB, Floats, Graph, QuantizedGraph, quantize_rows
from codesearch.encoder.session import open_session
from codesearch.encoder.source import Source
from codesearch.errors import UnavailableError

_TOKEN_IDS = "input_ids"
_TABLE_ROWS_AT_ONCE = 4096
_CALIBRATION_TEXT = (
    "Reads the settings file, and retries when it is locked. 读取配置文件，失败时重试。 "
    "def load(path): return json.loads(open(path).read())"
)


def write_graph(model: Source, max_tokens: int, path: Path, kind: type[Graph] = QuantizedGraph) -> None:
    config = model.config
    if any(config.get(f"{part}_bias") for part in ("attention", "mlp", "norm")):
        raise UnavailableError("ModernBERT with bias terms is not supported: export it to onnx/model.onnx")
    if config["hidden_activation"] not in ("silu", "gelu"):
        raise UnavailableError(f"the activation {config['hidden_activation']} is not supported")
    with safe_open(model.weights[0], "np") as weights:
        smoothing = _measure_smoothing(model, weights, path)
        with _data_path(path).open("wb") as data:
            graph = kind(data)
            network = _ModernBert(graph, config, weights, max_tokens, smoothing)
            graph.save(path, _TOKEN_IDS, network.forward(first_token_only=model.pooling == "cls"))


def _measure_smoothing(model: Source, weights: Any, scratch: Path) -> dict[str, Floats]:
    """Return, for each norm, what to divide its channels by, and to multiply the weights that read them by.

    A few channels are always many times larger than the rest. Evening them out (as SmoothQuant does) changes
    no product, costs nothing at run time, and keeps rounding from flipping which tokens the model attends to.
    """
    tokenizer = Tokenizer.from_file(str(model.tokenizer))
    tokenizer.no_padding()
    ids = tokenizer.encode(_CALIBRATION_TEXT).ids
    with _data_path(scratch).open("wb") as data:
        graph = Graph(data)
        network = _ModernBert(graph, model.config, weights, len(ids), smoothing={})
        network.forward(first_token_only=False)
        graph.save(scratch, _TOKEN_IDS, *network.normed.values())
    outputs = open_session(scratch, threads=1).run(None, {_TOKEN_IDS: np.array([ids], np.int64)})
    sizes = (np.sqrt(np.square(output[0]).mean(axis=0)) for output in outputs)
    return {name: np.sqrt(np.maximum(size, 1e-3)) for name, size in zip(network.normed, sizes, strict=True)}


def _data_path(graph: Path) -> Path:
    return graph.with_suffix(".data")


class _ModernBert:
    def __init__(
        self, graph: Graph, config: dict[str, Any], weights: Any, max_tokens: int, smoothing: dict[str, Floats]
    ) -> None:
        self.normed: dict[str, str] = {}  # the output of each norm inside a layer
        self._graph = graph
        self._config = config
        self._weights = weights
        self._smoothing = smoothing
        self._heads: int = config["num_attention_heads"]
        self._rotations = {reach: self._rotation_tables(reach, max_tokens) for reach in ("global", "local")}
        self._window = self._window_bias()

    def forward(self, first_token_only: bool) -> str:
        graph, layers = self._graph, self._config["num_hidden_layers"]
        x = self._norm(self._embed(), "embeddings.norm")
        for layer in range(layers):
            # CLS pooling reads one row of the last layer, so the others need only keys and values there.
            narrow = first_token_only and layer == layers - 1
            normed = self._norm(x, f"layers.{layer}.attn_norm") if layer else x
            x = graph.op("Add", self._first(x, axis=1) if narrow else x, self._attention(normed, layer, narrow))
            x = graph.op("Add", x, self._mlp(self._norm(x, f"layers.{layer}.mlp_norm"), layer))
        return self._norm(x, "final_norm")

    def _embed(self) -> str:
        graph, table = self._graph, self._weights.get_slice("embeddings.tok_embeddings.weight")
        shape = table.get_shape()
        values, scales = np.empty(shape, np.int8), np.empty((shape[0], 1), np.float32)
        for start in range(0, shape[0], _TABLE_ROWS_AT_ONCE):
            rows = slice(start, min(start + _TABLE_ROWS_AT_ONCE, shape[0]))
            values[rows], scales[rows, 0] = quantize_rows(table[rows].astype(np.float32), 127)
        gathered = graph.op("Cast", graph.op("Gather", graph.constant(values), _TOKEN_IDS), to=TensorProto.FLOAT)
        return graph.op("Mul", gathered, graph.op("Gather", graph.constant(scales), _TOKEN_IDS))

    def _attention(self, x: str, layer: int, narrow: bool) -> str:
        graph = self._graph
        reach = "local" if layer % self._config["global_attn_every_n_layers"] else "global"
        fused = self._weight_after(f"layers.{layer}.attn_norm", f"layers.{layer}.attn.Wqkv")
        to_query, to_key, to_value = np.split(fused, 3)
        if narrow:
            (query,) = graph.linears(self._first(x, axis=1), to_query)
            key, value = graph.linears(x, to_key, to_value)
        else:
            query, key, value = graph.linears(x, to_query, to_key, to_value)
        inputs = [self._rotate(query, reach), self._rotate(key, reach), value]
        if reach == "local":
            inputs += ["", "", self._first(self._window, axis=2) if narrow else self._window]
        mixed = graph.op("MultiHeadAttention", *inputs, num_heads=self._heads, domain=CONTRIB)
        return graph.linears(mixed, self._weight(f"layers.{layer}.attn.Wo"))[0]

    def _mlp(self, x: str, layer: int) -> str:
        graph = self._graph
        fused = self._weight_after(f"layers.{layer}.mlp_norm", f"layers.{layer}.mlp.Wi")
        signal, gate = graph.linears(x, *np.split(fused, 2))
        if self._config["hidden_activation"] == "silu":
            activated = graph.op("QuickGelu", signal, alpha=1.0, domain=CONTRIB)
        else:
            activated = graph.op("Gelu", signal)
        return graph.linears(graph.op("Mul", activated, gate), self._weight(f"layers.{layer}.mlp.Wo"))[0]

    def _norm(self, x: str, name: str) -> str:
        gain = self._graph.constant(self._weight(name) / self._smoothing.get(name, 1))
        output = self._graph.op("LayerNormalization", x, gain, epsilon=self._config["norm_eps"])
        if name.startswith("layers."):
            self.normed[name] = output
        return output

    def _rotate(self, x: str, reach: str) -> str:
        return self._graph.op("RotaryEmbedding", x, self._graph.integers(0), *self._rotations[reach], domain=CONTRIB)

    def _rotation_tables(self, reach: str, max_tokens: int) -> list[str]:
        config = self._config
        # transformers 5 moved the setting.
        kind = "full_attention" if reach == "global" else "sliding_attention"
        theta = config.get(f"{reach}_rope_theta") or config["rope_parameters"][kind]["rope_theta"]
        head_size = config["hidden_size"] // self._heads
        angles = np.outer(np.arange(max_tokens), theta ** (-np.arange(0, head_size, 2) / head_size))
        return [self._graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def _window_bias(self) -> str:
        """Hide from each token those further away than half the local window; shape [1, 1, tokens, tokens]."""
        graph = self._graph
        length = graph.op("Squeeze", graph.op("Shape", _TOKEN_IDS, start=1))
        positions = graph.op("Range", graph.constant(np.int64(0)), length, graph.constant(np.int64(1)))
        column = graph.op("Reshape", positions, graph.integers(1, 1, -1, 1))
        distance = graph.op("Abs", graph.op("Sub", column, positions))
        far = graph.op("Greater", distance, graph.integers(self._config["local_attention"] // 2))
        return graph.op("Where", far, graph.constant(np.float32(-1e9)), graph.constant(np.float32(0)))

    def _first(self, x: str, axis: int) -> str:
        return self._graph.op("Gather", x, self._graph.integers(0), axis=axis)

    def _weight_after(self, norm: str, name: str) -> Floats:
        return self._weight(name) * self._smoothing.get(norm, np.float32(1))

    def _weight(self, name: str) -> Floats:
        return np.asarray(self._weights.get_tensor(f"{name}.weight"), np.float32)
