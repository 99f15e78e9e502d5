"""Each way of installing, in a fresh environment outside the checkout. `make test-install` runs it."""

import subprocess
import sys

import pytest

from support import shop
from support.client import Client
from support.image import UV, build_wheel
from support.processes import Process, wait_until
from support.repos import GitRepo
from support.tools import ROOT, free_port

pytestmark = pytest.mark.timeout(1200)


def from_the_wheel(environment):
    """Without the lock file, as users get it."""
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    wheel = build_wheel(environment.parent)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", environment, wheel], check=True)


def with_pip_from_git(environment):
    """The last commit, so that a file which was never committed is missed."""
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run(
        [environment / "bin" / "pip", "install", "--quiet", "--quiet", "--no-compile", f"git+file://{ROOT}"], check=True
    )


@pytest.mark.parametrize("install", [from_the_wheel, with_pip_from_git])
def test_an_installation_indexes_a_repository_and_answers_a_search(install, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    install(tmp_path / "environment")
    programs, port = tmp_path / "environment" / "bin", free_port()
    origin = subprocess.check_output([programs / "python", "-c", "import codesearch; print(codesearch.__file__)"])
    assert origin.decode().startswith(str(tmp_path))

    repo, client = GitRepo(tmp_path / "shop", shop.FILES), Client(f"http://127.0.0.1:{port}")
    command = [programs / "codesearch", "up", repo.url, "--data", "data", "--port", port, "--grpc-port", free_port()]
    server = Process(command, tmp_path / "up.log", {"PATH": "/usr/local/bin:/usr/bin:/bin"}, f"{client.url}/readyz")
    try:
        server.start()
        client.wait(client.repositories()[0]["id"])
        wait_until(lambda: not client.search("order")["degraded"], "vectors")
        search = [programs / "codesearch", "search", "用戶認證邏輯", "--url", client.url]
        assert subprocess.check_output(search, text=True).startswith(("accounts/auth.py:", "shop/accounts/auth.py:"))
        assert client.http.get("/static/panel.js").status_code == 200
        assert server.stop() == 0
    finally:
        server.discard()
        print(server.log)
