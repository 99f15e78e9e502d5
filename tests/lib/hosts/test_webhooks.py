import base64
import json
from urllib.parse import quote, urlencode

import pytest

from codesearch.errors import InvalidArgumentError, UnauthenticatedError
from codesearch.hosts import Push
from codesearch.repo_urls import parse_repo_url

COMMIT = "a" * 40
MAIN = "refs/heads/main"


def read(host, delivery):
    return host.read_push(delivery.headers, delivery.body)


def delivery_of(server, secret=None):
    return server.ref_delivery(server.create_repository("acme/shop"), MAIN, COMMIT, secret)


async def test_pushes_and_deletions_name_their_branch(server, connect):
    shop = server.create_repository("acme/shop", {"a.py": "1"})
    host, location = connect(server), parse_repo_url(shop.clone_url)
    shop.commit({"a.py": "2"}, "feature/登录")
    assert read(host, server.push_delivery(shop, "feature/登录")) == Push(location, "feature/登录", deleted=False)
    shop.delete_branch("feature/登录")
    assert read(host, server.push_delivery(shop, "feature/登录")) == Push(location, "feature/登录", deleted=True)
    assert read(host, server.ref_delivery(shop, MAIN, "0" * 64)).deleted
    assert read(host, server.ref_delivery(shop, "refs/tags/v1", COMMIT)) is None


async def test_a_push_names_the_address_that_discovery_lists(server, connect):
    delivery = delivery_of(server)
    for clone in ("https", "ssh"):
        host = connect(server, organisations=["acme"], clone=clone)
        (listed,) = await host.list_repositories()
        assert read(host, delivery).location == listed.location


async def test_a_wrong_or_missing_proof_is_refused(server, connect):
    host = connect(server)
    for secret in ("wrong", "", "密码"):
        with pytest.raises(UnauthenticatedError):
            read(host, delivery_of(server, secret))
    with pytest.raises(UnauthenticatedError):
        host.read_push({}, delivery_of(server).body)


async def test_without_a_usable_secret_every_delivery_is_refused(server, connect, caplog):
    server.webhook_secret_file.write_text("\n")
    for host in (connect(server), connect(server, webhook_secret_file=None)):
        with pytest.raises(UnauthenticatedError):
            read(host, delivery_of(server, secret=""))
    assert "webhook_secret_file" in caplog.text


async def test_a_rotated_secret_counts_at_once(server, connect):
    host = connect(server)
    assert read(host, delivery_of(server))
    server.webhook_secret_file.write_text("new secret\n")
    assert read(host, delivery_of(server, "new secret"))
    with pytest.raises(UnauthenticatedError):
        read(host, delivery_of(server))


async def test_a_push_to_a_repository_on_another_server_is_refused(server, start, connect):
    elsewhere = start(server.type).create_repository("acme/shop")
    with pytest.raises(InvalidArgumentError, match="check url"):
        read(connect(server), server.ref_delivery(elsewhere, MAIN, COMMIT))


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"object_kind": "push", "ref": 1}', b"[" * 100_000], ids=len)
async def test_an_authentic_body_of_another_shape_is_bad_input(server, connect, body):
    with pytest.raises(InvalidArgumentError, match=r"not a .* event"):
        connect(server).read_push(server.webhook_headers(MAIN, body, server.webhook_secret), body)


async def test_github_accepts_the_example_from_its_own_manual(start, connect):
    server = start("github")
    server.webhook_secret_file.write_text("It's a Secret to Everybody")
    headers = {"X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    with pytest.raises(InvalidArgumentError):  # past the signature; the example is not JSON
        connect(server).read_push(headers, b"Hello, World!")
    with pytest.raises(UnauthenticatedError):
        connect(server).read_push(headers, b"Hello, World?")


async def test_github_forms_are_read(start, connect):
    server = start("github")
    form = urlencode({"payload": delivery_of(server).body}).encode()
    assert connect(server).read_push(server.webhook_headers(MAIN, form, server.webhook_secret), form).branch == "main"


@pytest.mark.parametrize(
    ("kind", "ping"), [("github", {"X-GitHub-Event": "ping"}), ("gitee", {"X-Gitee-Ping": "true"})]
)
async def test_a_ping_is_no_push(start, connect, kind, ping):
    server = start(kind)
    delivery = delivery_of(server)
    assert connect(server).read_push(delivery.headers | ping, delivery.body) is None


@pytest.mark.parametrize("kind", ["gitlab", "gitee"])
async def test_signatures_expire_and_plain_passwords_work(start, connect, kind):
    server = start(kind)
    server.webhook_secret = "whsec_" + base64.b64encode(b"k" * 32).decode()
    server.webhook_secret_file.write_text(server.webhook_secret)
    host = connect(server)
    for server.signs_webhooks in (False, True):
        assert read(host, delivery_of(server))
    for server.clock_offset in (-4000, 4000):
        with pytest.raises(UnauthenticatedError):
            read(host, delivery_of(server))


async def test_a_gitlab_signature_covers_the_body(start, connect):
    server = start("gitlab")
    server.signs_webhooks = True
    delivery, host = delivery_of(server), connect(server)
    assert read(host, delivery)
    with pytest.raises(UnauthenticatedError):
        host.read_push(delivery.headers, json.dumps(json.loads(delivery.body) | {"after": "b" * 40}).encode())


async def test_a_gitee_signature_may_be_percent_encoded(start, connect):
    server = start("gitee")
    delivery = delivery_of(server)
    delivery.headers["X-Gitee-Token"] = quote(delivery.headers["X-Gitee-Token"], safe="")
    assert read(connect(server), delivery)
