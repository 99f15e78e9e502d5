import pytest

from support.command import Command


@pytest.fixture(scope="module")
def run(embedded_stack):
    return Command(embedded_stack.url)
