import os
import subprocess
from contextlib import ExitStack
from itertools import count

import pytest

from codesearch.config_file import Config
from codesearch.hosts import Hosts
from codesearch.repo_urls import parse_repo_url
from support.mock_hosts import MOCK_HOSTS


@pytest.fixture
def start(tmp_path):
    """Start a mock host of a given type."""
    numbers = count()
    with ExitStack() as servers:
        yield lambda kind, tls=False: servers.enter_context(MOCK_HOSTS[kind](tmp_path / f"host{next(numbers)}", tls))


@pytest.fixture(params=MOCK_HOSTS)
def server(request, start):
    return start(request.param)


@pytest.fixture
async def configure():
    made = []

    def configure(*entries):
        made.append(Hosts(Config.model_validate({"hosts": entries})))
        return made[-1]

    yield configure
    for hosts in made:
        await hosts.aclose()


@pytest.fixture
def connect(configure):
    """Our client for one server."""
    return lambda server, **settings: next(iter(configure(server.host_config(**settings))))


@pytest.fixture
def clone(tmp_path):
    """Run real git with what the hosts give it. The result's `folder` is the clone."""
    numbers = count()

    def clone(hosts, url, **variables):
        location, folder = parse_repo_url(url), tmp_path / f"clone{next(numbers)}"
        plain = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        environment = {**plain, "GIT_TERMINAL_PROMPT": "0", **hosts.git_environment(location), **variables}
        command = ["git", "clone", "--template=", "--", location.url, folder]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        result.folder = folder
        return result

    return clone
