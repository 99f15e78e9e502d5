import pytest

from support.access_company import running_company


@pytest.fixture(scope="package")
def company(tmp_path_factory):
    with running_company(tmp_path_factory.mktemp("company")) as running:
        yield running
