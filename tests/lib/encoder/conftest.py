import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH, INNER, LAYERS = 32, 48, 2
WORDS = ["[UNK]", "[CLS]", "[SEP]", "open", "close", "the", "file", "socket"]


@pytest.fixture
def write_model(tmp_path):
    """Write a ModernBERT with random weights, laid out as on the hub and small enough to convert at once."""

    def write(name="model", seed=0, pooling="cls_token", **config):
        folder = tmp_path / name
        (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
        (folder / "1_Pooling" / "config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
        (folder / "config.json").write_text(json.dumps(_config() | config))
        _tokenizer().save(str(folder / "tokenizer.json"))
        save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
        return folder

    return write


def _config():
    return {
        "model_type": "modernbert",
        "hidden_size": WIDTH,
        "hidden_activation": "gelu",
        "num_attention_heads": 2,
        "num_hidden_layers": LAYERS,
        "global_attn_every_n_layers": 2,
        "global_rope_theta": 10000.0,
        "local_rope_theta": 10000.0,
        "local_attention": 8,
        "max_position_embeddings": 64,
        "norm_eps": 1e-5,
    }


def _tokenizer():
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return tokenizer


def _weights(random):
    shapes = {"embeddings.tok_embeddings": (len(WORDS), WIDTH), "embeddings.norm": (WIDTH,), "final_norm": (WIDTH,)}
    layer = {
        "attn_norm": (WIDTH,),
        "attn.Wqkv": (3 * WIDTH, WIDTH),
        "attn.Wo": (WIDTH, WIDTH),
        "mlp_norm": (WIDTH,),
        "mlp.Wi": (2 * INNER, WIDTH),
        "mlp.Wo": (WIDTH, INNER),
    }
    shapes |= {f"layers.{number}.{name}": shape for number in range(LAYERS) for name, shape in layer.items()}
    return {f"{name}.weight": random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
