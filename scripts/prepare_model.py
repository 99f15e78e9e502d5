"""Fills CODESEARCH_MODEL_CACHE with the configured model, so that no later start needs the network."""

from codesearch.encoder import load_encoder
from codesearch.settings import load_settings

if __name__ == "__main__":
    settings = load_settings()
    print(f"{settings.model} is ready in {settings.model_cache}, as {load_encoder(settings, threads=1).id}")
