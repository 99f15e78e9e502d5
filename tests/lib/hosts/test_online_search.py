import pytest

from codesearch.errors import FailedPreconditionError, UnavailableError
from codesearch.hosts import OnlineHit
from support.mock_hosts import Reply

CODE = "import os\n\ndef 退款(order):\n    return order.total\n\nprint()\n"


@pytest.fixture(params=["github", "gitlab"])
def server(request, start):
    return start(request.param)


async def found(host, query="退款", limit=10):
    return [hit.repo_name for hit in await host.search_code(query, limit)]


@pytest.mark.parametrize("saved", [CODE, "\ufeff" + CODE.replace("\n", "\r\n")], ids=["clean", "bom-crlf"])
async def test_a_hit_has_its_code_rows_and_link(server, connect, saved):
    shop = server.create_repository("acme/shop", {"src/pay.py": saved, "other.py": "pass\n"})
    page = "blob/main/src/pay.py#L3-L4" if server.type == "github" else "-/blob/main/src/pay.py#L3-4"
    code = "def 退款(order):\n    return order.total"
    assert await connect(server).search_code("退款", 10) == [
        OnlineHit(shop.clone_url, "shop", "private", "main", "src/pay.py", 3, 4, code, f"{shop.web_url}/{page}")
    ]


async def test_a_match_on_the_first_row_is_found_behind_a_bom(server, connect):
    server.create_repository("acme/shop", {"pay.py": "\ufeff退款 = 1\n" + "pass\n" * 20})
    (hit,) = await connect(server).search_code("退款", 10)
    assert (hit.start_row, hit.end_row, hit.code) == (1, 2, "退款 = 1\npass")


async def test_a_hit_in_markdown_links_to_its_source(server, connect):
    server.create_repository("acme/shop", {"README.md": CODE})
    (hit,) = await connect(server).search_code("退款", 10)
    assert "README.md?plain=1#L3" in hit.web_url


async def test_only_configured_owners_are_searched_less_what_is_excluded(server, connect):
    for name in ("acme/shop", "acme/vault", "alice/notes", "other/tool"):
        server.create_repository(name, {"pay.py": CODE})
    assert await found(connect(server, groups=["acme"], include=["acme/shop"])) == ["shop", "vault"]
    assert await found(connect(server, groups=["acme"], exclude=["*/vault"])) == ["shop"]
    assert await found(connect(server, users=["alice"])) == ["notes"]
    assert sorted(await found(connect(server, groups=["acme"], users=["alice"]))) == ["notes", "shop", "vault"]
    assert "tool" not in await found(connect(server, groups=["acme"]), "退款 org:other repo:other/tool")
    assert len(await found(connect(server), limit=3)) == 3


async def test_a_repository_that_vanishes_meanwhile_costs_only_its_hits(server, connect):
    for name in ("acme/shop", "acme/site"):
        server.create_repository(name, {"pay.py": CODE})
    server.next_replies.extend([None, Reply(404)])
    assert len(await found(connect(server))) == 1


async def test_a_blank_query_asks_nothing_and_a_failure_is_no_empty_result(server, connect):
    assert await found(connect(server), " ") == []
    assert server.requests == []
    server.fail_with = 500
    with pytest.raises(UnavailableError, match="500"):
        await found(connect(server))


async def test_the_search_quota_does_not_hold_up_listings(server, connect):
    server.create_repository("acme/shop")
    server.next_replies.append(Reply(429, headers={"Retry-After": 600}))
    host = connect(server, groups=["acme"])
    with pytest.raises(UnavailableError, match="rate limited"):
        await found(host)
    assert await host.list_repositories()


async def test_a_host_without_code_search_says_so(start, connect):
    gitlab = start("gitlab")
    gitlab.has_code_search = False
    with pytest.raises(FailedPreconditionError, match="advanced or exact code search"):
        await found(connect(gitlab))
    with pytest.raises(FailedPreconditionError, match="no code search API"):
        await found(connect(start("gitee")))
