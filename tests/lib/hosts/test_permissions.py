import pytest

from codesearch.errors import NotFoundError, UnavailableError
from codesearch.repo_urls import parse_repo_url
from support.mock_hosts import Reply


def create(server, name="acme/shop", **settings):
    return parse_repo_url(server.create_repository(name, **settings).clone_url)


async def test_private_code_is_for_its_readers(server, connect):
    shop = create(server, members={"alice": "read", "guest": "guest"})
    create(server, "acme/wiki", members={"bob": "read"})
    host = connect(server)
    assert [user for user in ("alice", "guest", "bob", "nobody") if await host.may_read(user, shop)] == ["alice"]
    del server.repositories["acme/shop"].members["alice"]
    assert not await host.may_read("alice", shop)


async def test_public_code_is_for_everyone(server, connect):
    assert await connect(server).may_read("nobody", create(server, visibility="public"))


async def test_visibility_is_reported_and_unknown_means_private(server, connect):
    host = connect(server)
    found = [await host.visibility(create(server, visibility=level)) for level in ("public", "internal", "secret")]
    assert found == ["public", "private" if server.type == "gitee" else "internal", "private"]
    with pytest.raises(NotFoundError):
        await host.visibility(parse_repo_url(f"{server.url}/acme/gone"))
    server.fail_with = 502
    with pytest.raises(UnavailableError):
        await host.visibility(create(server))


@pytest.mark.parametrize(
    "fault",
    [
        Reply(500),
        Reply(401),
        Reply(403),
        Reply(404),
        Reply(429),
        Reply(body=b"<html>"),
        Reply(body={}),
        Reply(body=[1]),
    ],
    ids=lambda fault: f"{fault.status}-{fault.body}",
)
async def test_a_fault_at_any_step_denies(server, connect, fault):
    shop = create(server, members={"alice": "read"})
    assert await connect(server).may_read("alice", shop)
    for step in range(len(server.requests)):
        server.next_replies.extend([None] * step + [fault])
        assert not await connect(server).may_read("alice", shop)
        assert not server.next_replies


async def test_a_user_name_stays_text(server, connect):
    shop, host = create(server, members={"alice": "read"}), connect(server)
    for name in (
        "",
        "..",
        "alice/permission?",
        "bob/../alice",
        "alice#",
        "%61lice",
        "alice\n",
        "x&username=alice",
        "\ud800",
    ):
        assert not await host.may_read(name, shop), name


async def test_a_namesake_on_another_server_is_denied(server, start, connect):
    create(server, visibility="public")
    assert not await connect(server).may_read("alice", create(start(server.type), visibility="public"))
    assert server.requests == []


async def test_gitlab_internal_projects_leave_out_external_and_blocked_users(start, connect):
    server = start("gitlab")
    shop = create(server, visibility="internal", members={"blocked": "read"})
    server.users = {
        "staff": {"external": False},
        "contractor": {"external": True},
        "unknown": {},
        "blocked": {"external": False, "state": "blocked"},
    }
    host = connect(server)
    assert [user for user in server.users if await host.may_read(user, shop)] == ["staff"]


async def test_a_public_gitlab_project_can_keep_its_code_for_members(start, connect):
    server = start("gitlab")
    members = {"alice": "read", "guest": "guest"}
    shop = create(server, visibility="public", members=members, extra_fields={"repository_access_level": "private"})
    host = connect(server)
    assert [user for user in ("alice", "guest", "nobody") if await host.may_read(user, shop)] == ["alice"]


async def test_a_plain_git_server_vouches_for_nobody(start, connect):
    server = start("github")
    shop = create(server, visibility="public")
    host = connect(server, type="git", webhook_secret_file=None)
    assert await host.visibility(shop) == "private"
    assert not await host.may_read("alice", shop)
    assert server.requests == []
