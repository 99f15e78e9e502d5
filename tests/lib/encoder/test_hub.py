"""Loading by name from a local mirror. Each load is a new process: the hub client reads HF_ENDPOINT on import."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from codesearch.encoder import EncoderSettings, load_encoder

NAME = "team/encoder"
COMMIT = "a" * 40
LOAD = """
import sys
from codesearch.encoder import EncoderSettings, load_encoder
from codesearch.errors import UnavailableError
try:
    print(load_encoder(EncoderSettings(model=sys.argv[1]), threads=1).id)
except UnavailableError as error:
    print("unavailable:", error)
"""


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        folder = self.server.folder
        files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
        routes = {f"/{NAME}/resolve/main/{name}": content for name, content in files.items()}
        listing = {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
        routes[f"/api/models/{NAME}"] = json.dumps(listing).encode()
        body = routes.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(write_model):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.folder, server.paths, server.url = write_model(), [], f"http://127.0.0.1:{server.server_port}"
        (server.folder / "pytorch_model.bin").write_bytes(b"not needed")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def load(mirror, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": mirror.url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    return lambda name: subprocess.check_output([sys.executable, "-c", LOAD, name], env=environment, text=True).strip()


def switch_off(mirror):
    mirror.shutdown()
    mirror.server_close()


def test_a_model_comes_from_the_mirror_once(mirror, load, tmp_path):
    expected = load_encoder(EncoderSettings(model=str(mirror.folder), model_cache=tmp_path / "other"), threads=1).id
    assert load(NAME) == expected
    assert not [path for path in mirror.paths if path.endswith(".bin")]

    mirror.paths.clear()
    downloads = tmp_path / "cache" / "huggingface"
    downloads.rename(tmp_path / "aside")
    assert load(NAME) == expected
    assert mirror.paths == []

    # The hub client's cache alone is enough, too.
    switch_off(mirror)
    (tmp_path / "aside").rename(downloads)
    shutil.rmtree(tmp_path / "cache" / "codesearch")
    assert load(NAME) == expected


def test_an_unknown_name_is_unavailable(load):
    outcome = load("team/absent")
    assert outcome.startswith("unavailable: cannot load the embedding model team/absent")
    assert "404" in outcome


def test_a_mirror_out_of_reach_is_named(mirror, load):
    switch_off(mirror)
    outcome = load(NAME)
    assert outcome.startswith("unavailable:")
    assert mirror.url in outcome
