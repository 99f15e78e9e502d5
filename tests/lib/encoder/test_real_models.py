"""Published models, loaded by name, against vectors from sentence-transformers in 32-bit floats."""

import json
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from codesearch.encoder import EncoderSettings, cache, load_encoder
from support.tools import require

DEFAULT = EncoderSettings()
LEAST_COSINE = 0.995  # the promise is 0.99 for any text, so a sample must clear it with room to spare
REFERENCES = [
    json.loads(line) for line in Path(__file__).with_name("reference_vectors.jsonl").read_bytes().splitlines()
]

RUN_GRAPH = """
import json, os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
vectors = [session.run(None, {"input_ids": numpy.array([ids])})[0][0, 0].tolist() for ids in json.load(sys.stdin)]
features = [name for name, present in numpy._core._multiarray_umath.__cpu_features__.items() if present]
json.dump({"features": features, "vectors": vectors}, sys.stdout)
"""


def references(model):
    rows = [row for row in REFERENCES if row["model"] == model]
    return [row["text"] for row in rows], np.array([row["vector"] for row in rows])


def cosines(vectors, unit_vectors):
    return (vectors * unit_vectors).sum(axis=1) / np.linalg.norm(vectors, axis=1)


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(DEFAULT, threads=1)


def test_default_model_matches_the_reference(encoder):
    texts, expected = references(DEFAULT.model)
    vectors = encoder.encode(texts, 512)
    assert (vectors.dtype, vectors.shape[1]) == (np.float32, encoder.dimensions)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert min(cosines(vectors, expected)) >= LEAST_COSINE


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="VNNI is an x86 extension")
def test_default_model_matches_the_reference_without_vnni(encoder):
    """Valgrind's virtual CPU stops at AVX2, so ONNX Runtime takes the kernels whose sums can saturate."""
    texts, expected = references(DEFAULT.model)
    tokens = [encoder.tokenize(text, 512) for text in texts]
    short = [row for row, ids in enumerate(tokens) if len(ids) < 32]  # the emulation is slow
    graph = cache.prepare(DEFAULT.model, DEFAULT.model_cache) / cache.GRAPH
    command = [require("valgrind"), "--quiet", "--tool=none", sys.executable, "-c", RUN_GRAPH, graph]
    result = json.loads(subprocess.check_output(command, input=json.dumps([tokens[row] for row in short]), text=True))
    assert "AVX2" in result["features"]
    assert not [feature for feature in result["features"] if "VNNI" in feature]
    emulated = np.array(result["vectors"])
    assert min(cosines(emulated, expected[short])) >= LEAST_COSINE
    # Saturated sums would move every vector by about 0.001; a rounding that falls the other way moves a few.
    native = encoder.encode([texts[row] for row in short], 512)
    assert np.median(cosines(emulated, native)) >= 0.9995


def test_a_model_with_its_own_onnx_file_matches_the_reference(encoder):
    other = load_encoder(EncoderSettings(model="Xenova/all-MiniLM-L6-v2"), threads=2)
    texts, expected = references("Xenova/all-MiniLM-L6-v2")
    assert min(cosines(other.encode(texts, 512), expected)) >= LEAST_COSINE
    assert other.id != encoder.id


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(encoder):
    texts = [f"close socket {number}" for number in range(8)] + ["用户认证逻辑", "a longer text than all the others"]
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda text: encoder.encode([text], 48), texts)))
    assert encoder.encode(texts, 48) == pytest.approx(alone, abs=1e-5)


def test_text_past_the_token_limit_is_not_read(encoder):
    texts = ["open the file " * 10 + ending for ending in ("and delete it", "在中文里")]
    assert np.array_equal(*encoder.encode(texts, 16))
    assert not np.array_equal(*encoder.encode(texts, 64))


def test_a_marker_in_the_text_is_only_text(encoder):
    start, end = encoder.tokenize("", 8)
    spelled = encoder._tokenizer.decode([start, end], skip_special_tokens=False)
    assert not {start, end} & set(encoder.tokenize(spelled, 48)[1:-1])


def test_odd_texts_get_vectors(encoder):
    vectors = encoder.encode(["", " \n", "\0", "\udcff", "x" * 50_000, "中" * 50_000], 48)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert encoder.encode([], 48).shape == (0, encoder.dimensions)
