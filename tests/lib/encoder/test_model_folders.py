import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from codesearch.encoder import EncoderSettings, cache, load_encoder
from codesearch.errors import UnavailableError

TEXTS = ["open the file", "close the socket"]


@pytest.fixture
def load(tmp_path):
    return lambda folder: load_encoder(EncoderSettings(model=str(folder), model_cache=tmp_path / "cache"), threads=1)


def test_the_id_follows_the_model_and_not_its_place(write_model, load):
    first, copy = load(write_model("first")), load(write_model("副本 copy"))
    assert re.fullmatch("[a-z0-9-]+", first.id)
    assert first.id == copy.id
    assert np.array_equal(first.encode(TEXTS, 16), copy.encode(TEXTS, 16))


@pytest.mark.parametrize("change", [{"seed": 1}, {"pooling": "mean_tokens"}, {"hidden_activation": "silu"}])
def test_files_replaced_in_the_folder_make_a_new_encoder(write_model, load, change):
    before = load(write_model())
    after = load(write_model(**change))
    assert after.id != before.id
    assert not np.allclose(after.encode(TEXTS, 16), before.encode(TEXTS, 16), atol=1e-3)


def test_the_models_own_length_limit_wins(write_model, load):
    encoder = load(write_model(max_position_embeddings=16))
    assert np.array_equal(encoder.encode(["open " * 100], 1000), encoder.encode(["open " * 14], 16))


def test_simultaneous_first_loads_share_one_conversion(write_model, load, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        assert len({encoder.id for encoder in pool.map(load, [write_model()] * 3)}) == 1
    assert len([path for path in (tmp_path / "cache").iterdir() if path.is_dir()]) == 1


def test_an_interrupted_conversion_is_done_again(write_model, load, tmp_path):
    folder = write_model()
    prepared = cache.prepare(str(folder), tmp_path / "cache")
    (prepared / cache.GRAPH).write_bytes(b"half")
    prepared.rename(prepared.with_suffix(".partial"))
    assert load(folder).encode(TEXTS, 16).shape == (2, 32)


@pytest.mark.parametrize("file", ["card.json", cache.GRAPH, cache.TOKENIZER])
def test_a_damaged_cache_names_the_folder_to_delete(write_model, load, tmp_path, file):
    folder = write_model()
    prepared = cache.prepare(str(folder), tmp_path / "cache")
    (prepared / file).write_bytes(b"damaged")
    with pytest.raises(UnavailableError, match=re.escape(f"{prepared} (delete that folder")):
        load(folder)
    shutil.rmtree(prepared)
    assert load(folder).dimensions == 32


def test_a_missing_folder_is_named(load, tmp_path):
    with pytest.raises(UnavailableError, match="absent: there is no such folder"):
        load(tmp_path / "absent")


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(write_model, load, file):
    folder = write_model()
    (folder / file).unlink()
    with pytest.raises(UnavailableError, match=file):
        load(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"pooling": "lasttoken"}, "pooling"), ({"mlp_bias": True}, "bias"), ({"hidden_activation": "relu"}, "relu")],
)
def test_a_model_we_would_run_wrongly_is_refused(write_model, load, change, cause):
    with pytest.raises(UnavailableError, match=f"{cause}.* not supported"):
        load(write_model(**change))


def test_a_step_after_pooling_is_refused(write_model, load):
    folder = write_model()
    (folder / "modules.json").write_text(json.dumps([{"type": "sentence_transformers.models.Dense"}]))
    with pytest.raises(UnavailableError, match="Dense step is not supported"):
        load(folder)
