import pytest

from support.embeddings_server import EmbeddingsServer
from support.faults import FAULT_MODES, GitGate, VersionedRepo, drop_chroma_collections
from support.processes import chroma_server
from support.stack import Stack

# A test file may set SETTINGS and MODES of its own.
SETTINGS = {
    "poll_seconds": 3600,
    "lease_seconds": 3,
    "sweep_seconds": 0.5,
    "retry_seconds": 0.5,
    "workers": 2,
    "log_level": "warning",
}


@pytest.fixture(scope="module")
def endpoint():
    with EmbeddingsServer() as server:
        yield server


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return GitGate(tmp_path_factory.mktemp("gate") / "bin")


@pytest.fixture(scope="module")
def module_stack(request, tmp_path_factory, endpoint, gate):
    settings = SETTINGS | {"embeddings_url": endpoint.url} | getattr(request.module, "SETTINGS", {})
    with Stack(request.param, tmp_path_factory.mktemp(request.param), gate.environment, **settings) as stack:
        yield stack


def pytest_generate_tests(metafunc):
    if "module_stack" in metafunc.fixturenames:
        modes = getattr(metafunc.module, "MODES", FAULT_MODES)
        metafunc.parametrize("module_stack", modes, indirect=True, scope="module")


@pytest.fixture
def product(module_stack, endpoint):
    """A running product that a test may harm. The next test of the file finds it whole and empty."""
    module_stack.start()
    logged = {name: len(process.log) for name, process in module_stack.processes.items()}
    yield module_stack
    for name, process in module_stack.processes.items():
        print(f"--- {name}\n{process.log[logged.get(name, 0) :][-6000:]}")
    endpoint.fail_with = None
    endpoint.resume()
    for repository in module_stack.start().repositories():
        module_stack.remove(repository["id"])


@pytest.fixture
def new_repo(tmp_path):
    return lambda name: VersionedRepo(tmp_path / name)


@pytest.fixture(scope="module")
def chroma(tmp_path_factory):
    server = chroma_server(tmp_path_factory.mktemp("chroma") / "data")
    yield server.start()
    server.discard()


@pytest.fixture(scope="module")
def product_loop():
    from support.in_process import event_loop

    with event_loop() as loop:
        yield loop


@pytest.fixture
def in_process(tmp_path_factory, product_loop, chroma, endpoint):
    """Makes a product that runs in this process, given its mode and settings.

    Each test has its own: a removed repository's vectors stay in Chroma, and may start a replacement at any time.
    """
    from support.in_process import InProcess

    yield lambda mode, **settings: InProcess(
        product_loop,
        mode,
        tmp_path_factory.mktemp(mode),
        chroma_url=chroma.url,
        embeddings_url=endpoint.url,
        **settings,
    )
    drop_chroma_collections(chroma.url)
