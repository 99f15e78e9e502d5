import os
from collections import defaultdict
from contextlib import ExitStack

import pytest

# As the product does. Starting a pod as another user forks, and gRPC's handlers can abort the child before it runs.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

from support.stack import MODES, Stack
from support.tools import TOOLS_BIN

os.environ["PATH"] = f"{TOOLS_BIN}{os.pathsep}{os.environ['PATH']}"

# The longest first, so that no worker is left running one alone at the end.
LONG_FILES = (
    "cluster/test_scale_out.py",
    "faults/test_crashes.py",
    "faults/test_models.py",
    "faults/test_any_sequence.py",
    "faults/test_healing.py",
    "maintenance/test_backup.py",
)
# Mostly quick, so they fill the gaps that are left.
QUICK_FOLDERS = ("agent/", "fuzz/", "indexer/", "lib/")
# Files that share a running product go to one worker, which starts it once and stops it after them.
SHARED_FIXTURES = ("stack", "up_stack", "_server", "site")
_GROUP = pytest.StashKey()
_AFTER_GROUP = ExitStack()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    used = defaultdict(set)
    for item in items:
        if {"_shared_stacks", "_server", "site"} & set(item.fixturenames):
            used[item.path].update(item.fixturenames)
    for item in items:
        file = item.nodeid.partition("::")[0].removeprefix("tests/")
        item.stash[_GROUP] = next((name for name in SHARED_FIXTURES if name in used[item.path]), file)
        item.add_marker(pytest.mark.xdist_group(item.stash[_GROUP]))

    def place(item):
        first, group = (*SHARED_FIXTURES, *LONG_FILES), item.stash[_GROUP]
        return first.index(group) if group in first else len(first) + group.startswith(QUICK_FOLDERS)

    items.sort(key=place)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    if item.config.getoption("loadgroup", False) and nextitem and nextitem.stash[_GROUP] != item.stash[_GROUP]:
        _AFTER_GROUP.close()


@pytest.fixture(scope="session")
def after_group():
    """Takes what to call once the files that share a product are done. An idle one still polls."""
    return _AFTER_GROUP.callback


@pytest.fixture(scope="session")
def _shared_stacks(tmp_path_factory, after_group):
    running = {}

    def get(mode):
        if mode not in running:
            running[mode] = Stack(mode, tmp_path_factory.mktemp(mode)).__enter__()
            after_group(lambda: running.pop(mode).__exit__())
        return running[mode]

    yield get
    for one in running.values():
        one.__exit__()


def _emptied_afterwards(stack):
    yield stack
    while repositories := stack.repositories():
        for repository in repositories:
            stack.remove(repository["id"])


@pytest.fixture(params=MODES, scope="module")
def stack(request, _shared_stacks):
    """A running product, in each mode. A test file finds it empty, and its tests share it."""
    yield from _emptied_afterwards(_shared_stacks(request.param))


@pytest.fixture(scope="module")
def up_stack(_shared_stacks):
    """As `stack`, for what does not depend on the mode. A test file uses one or the other."""
    yield from _emptied_afterwards(_shared_stacks("up"))
