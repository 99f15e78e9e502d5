import base64
import logging
import traceback

import pytest

from codesearch.errors import FailedPreconditionError, UnavailableError
from codesearch.repo_urls import parse_repo_url
from support.mock_hosts import Reply

FILES = {"cart.py": "total = 0\n"}


def received_token(server):
    return any("Authorization" in request.headers for request in server.requests)


async def test_a_rotated_token_is_used_at_once(server, configure, clone):
    shop = server.create_repository("acme/shop", FILES)
    hosts = configure(server.host_config(organisations=["acme"]))
    host = hosts.by_name(server.type)
    assert await host.list_repositories()

    server.rotate_token(update_file=False)
    with pytest.raises(UnavailableError, match="401: check the token"):
        await host.list_repositories()
    assert "Authentication failed" in clone(hosts, shop.clone_url).stderr

    server.token_file.write_text(f"\ufeff{server.token}\r\n")
    assert await host.list_repositories()
    assert (clone(hosts, shop.clone_url).folder / "cart.py").read_text() == FILES["cart.py"]


async def test_a_refused_token_is_in_no_url_log_or_error(server, connect, caplog):
    caplog.set_level(logging.DEBUG)
    shop = server.create_repository("acme/shop")
    host, token = connect(server, organisations=["acme"]), server.token
    server.rotate_token(update_file=False)  # the mock quotes a wrong token in its refusal
    with pytest.raises(UnavailableError) as failure:
        await host.list_repositories()
    assert not await host.may_read("alice", parse_repo_url(shop.clone_url))
    targets = [request.target for request in server.requests]
    assert "401" in caplog.text
    assert token not in "".join([caplog.text, *traceback.format_exception(failure.value), repr(host.config), *targets])


async def test_git_keeps_the_token_out_of_arguments_and_files(start, configure, clone, tmp_path):
    server = start("github")
    shop = server.create_repository("acme/shop", FILES)
    (tmp_path / ".gitconfig").write_text("[credential]\nhelper = store\n")
    result = clone(configure(server.host_config()), shop.clone_url, GIT_TRACE="1")
    assert result.returncode == 0
    assert "run_command" in result.stderr
    login = base64.b64encode(f"{server.git_user}:{server.token}".encode()).decode()
    assert server.token not in result.stderr and login not in result.stderr
    holders = [path for path in tmp_path.rglob("*") if path.is_file() and server.token.encode() in path.read_bytes()]
    assert holders == [server.token_file]


async def test_a_token_from_the_environment_stays_text(start, configure, clone, monkeypatch):
    server = start("gitlab")
    shop = server.create_repository("acme/shop", FILES)
    server.token, server.git_user = "a b'\"$HOME`%s\\n", "deploy token"
    monkeypatch.setenv("SHOP_TOKEN", server.token)
    hosts = configure(server.host_config(token_file=None, token_env="SHOP_TOKEN", user_name=server.git_user))
    assert clone(hosts, shop.clone_url).returncode == 0


async def test_a_missing_token_file_is_named_as_the_cause(start, configure):
    server = start("github")
    hosts = configure(server.host_config(organisations=["acme"]))
    server.token_file.unlink()
    with pytest.raises(UnavailableError, match="token_file cannot be read"):
        await hosts.by_name("github").list_repositories()
    with pytest.raises(FailedPreconditionError, match="token_file cannot be read"):
        hosts.git_environment(parse_repo_url(f"{server.url}/acme/shop"))
    assert server.requests == []


async def test_the_api_follows_redirects_on_its_own_server_only(start, connect):
    server, other = start("github"), start("github")
    server.create_repository("renamed/shop")
    host = connect(server, organisations=["acme"])
    server.next_replies.append(Reply(301, headers={"Location": "/api/v3/orgs/renamed/repos"}))
    assert len(await host.list_repositories()) == 1
    server.next_replies.append(Reply(301, headers={"Location": f"{other.url}/api/v3/orgs/acme/repos"}))
    with pytest.raises(UnavailableError, match="redirects to another server"):
        await host.list_repositories()
    assert other.requests == []


@pytest.mark.parametrize("after_signing_in", [False, True])
async def test_git_takes_the_token_to_no_other_server(start, configure, clone, after_signing_in):
    server, other = start("github"), start("github")
    moved = other.create_repository("acme/shop", FILES)
    redirect = Reply(302, headers={"Location": f"{moved.clone_url}/info/refs?service=git-upload-pack"})
    server.next_replies.extend([None, redirect] if after_signing_in else [redirect])
    assert clone(configure(server.host_config()), f"{server.url}/acme/shop.git").returncode != 0
    assert received_token(server) == after_signing_in
    assert other.requests and not received_token(other)


async def test_the_token_of_an_https_host_is_not_sent_over_http(start, configure, clone):
    server = start("github")
    shop = server.create_repository("acme/shop", FILES)
    hosts = configure(server.host_config(url=server.url.replace("http:", "https:")))
    assert clone(hosts, shop.clone_url).returncode != 0
    assert server.requests and not received_token(server)


async def test_a_private_ca_is_trusted_only_when_named(start, configure, clone):
    server = start("gitlab", tls=True)
    shop = server.create_repository("acme/shop", FILES)
    wary = configure(server.host_config(groups=["acme"], ca_file=None))
    with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        await wary.by_name("gitlab").list_repositories()
    assert "certificate" in clone(wary, shop.clone_url).stderr
    assert server.requests == []

    trusting = configure(server.host_config(groups=["acme"]))
    assert len(await trusting.by_name("gitlab").list_repositories()) == 1
    assert clone(trusting, shop.clone_url).returncode == 0


@pytest.mark.parametrize("content", [None, "not a certificate"])
async def test_an_unusable_ca_file_is_named_as_the_cause(start, connect, tmp_path, content):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    with pytest.raises(UnavailableError, match="ca_file cannot be used"):
        await connect(start("github"), groups=["acme"], ca_file=tmp_path / "ca.pem").list_repositories()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://git.example.com/acme/shop.git", "general"),
        ("https://GIT.example.com:443/Payments/ledger", "payments"),
        ("git@git.example.com:payments/ledger.git", "payments"),
        ("ssh://git@ssh.example.com:2222/acme/shop", "general"),
        ("https://git.example.com/tools/acme/shop", "mounted"),
        ("https://git.example.com/toolshed/shop", "general"),
        ("https://git.example.com:8443/acme/shop", None),
        ("https://git.example.com.example.org/acme/shop", None),
        ("https://git.example.com@example.org/acme/shop", None),
        ("https://ssh.example.com/acme/shop", None),
        ("https://github.com/acme/shop", None),
        ("/git.example.com/acme/shop", None),
        ("upload://git.example.com/acme/shop", None),
    ],
)
async def test_each_address_gets_the_credentials_of_its_own_host(configure, url, expected):
    hosts = configure(
        {"name": "general", "type": "gitlab", "url": "https://git.example.com", "ssh_host": "ssh.example.com"},
        {"name": "payments", "type": "gitlab", "url": "https://git.example.com", "groups": ["payments"]},
        {"name": "mounted", "type": "gitea", "url": "https://git.example.com/tools"},
    )
    location = parse_repo_url(url)
    assert hosts.for_location(location) is hosts.by_name(expected)
    assert bool(hosts.git_environment(location)) == bool(expected)
