import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codesearch.config_file import Config, HostConfig
from codesearch.hosts import Hosts, Link
from codesearch.repo_urls import parse_repo_url

COMMIT = "0123456789" * 4
GITHUB, GITLAB = "https://github.com/acme/shop", "https://git.example.com/lab/acme/web/shop"
GITEA, GITEE = "http://gitea.example.com:3000/acme/shop", "https://gitee.com/acme/shop"
HOSTS = Hosts(
    Config(
        hosts=[
            HostConfig(name="lab", type="gitlab", url="https://git.example.com/lab"),
            HostConfig(name="tea", type="gitea", url="http://gitea.example.com:3000"),
            HostConfig(name="plain", type="git", url="https://plain.example.com"),
        ]
    )
)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"{GITHUB}/blob/main/src/a.py#L10-L20", Link(GITHUB, "main", "src/a.py", 10, 20)),
        (f"{GITHUB}/blob/main/a.md?plain=1#L20C3-L10C1", Link(GITHUB, "main", "a.md", 10, 20)),
        (f"{GITHUB}/blob/main/a.md#usage", Link(GITHUB, "main", "a.md")),
        (f"{GITHUB}/blob/release/2.0/a.py#L7", Link(GITHUB, "release/2.0", "a.py", 7, 7)),
        (f"{GITHUB}/tree/v1.0", Link(GITHUB, "v1.0", "")),
        (" HTTPS://www.GitHub.com/acme/shop.git/ ", Link(GITHUB, "", "")),
        ("https://raw.githubusercontent.com/acme/shop/refs/heads/main/a.py", Link(GITHUB, "main", "a.py")),
        (f"{GITLAB}/-/blob/main/a.py?ref_type=heads#L10-20", Link(GITLAB, "main", "a.py", 10, 20)),
        (f"{GITLAB}/blob/main/a.py", Link(GITLAB, "main", "a.py")),
        (f"{GITLAB}/blob/-/blob/main/a.py", Link(f"{GITLAB}/blob", "main", "a.py")),
        (GITLAB, Link(GITLAB, "", "")),
        (f"{GITEA}/src/branch/main/a.py#L1", Link(GITEA, "main", "a.py", 1, 1)),
        (f"{GITEE}/blob/master/%E7%99%BB%E5%BD%95.java#L3", Link(GITEE, "master", "登录.java", 3, 3)),
        (f"{GITEE}/blob/master/-/a.py", Link(GITEE, "master", "-/a.py")),
    ],
)
def test_the_likeliest_reading_comes_first(url, expected):
    assert HOSTS.parse_link(url)[0] == expected


def test_a_branch_may_hold_slashes_and_a_commit_may_not():
    readings = HOSTS.parse_link(f"{GITHUB}/blob/alice/login/a.py")
    assert [(link.ref, link.file_path) for link in readings[:2]] == [("alice", "login/a.py"), ("alice/login", "a.py")]
    assert len(HOSTS.parse_link(f"{GITHUB}/blob/{COMMIT}/login/a.py")) == 1


@pytest.mark.parametrize(
    "url",
    [
        "",
        "https://[",
        "https://github.com/acme",
        f"{GITHUB}/issues/1",
        f"{GITHUB}/blob/main/%2e%2e/a.py",
        f"{GITHUB}/blob/main/a%00.py",
        f"{GITHUB}/blob/main/\ud800",
        f"{GITHUB}/blob/main/{'a' * 9000}",
        f"{GITLAB}/-/merge_requests/1",
        "https://github.com.example.org/acme/shop",
        "https://git.example.com/acme/shop",
        "https://plain.example.com/acme/shop",
        "git@github.com:acme/shop.git",
    ],
    ids=lambda url: ascii(url[:70]),
)
def test_other_pages_have_no_reading(url):
    assert HOSTS.parse_link(url) == []


@pytest.mark.parametrize(
    ("url", "kind", "page"),
    [
        ("git@github.com:acme/shop.git", "github", f"{GITHUB}/blob/{COMMIT}/a%20%FF.py#L1-L2"),
        (GITLAB, "gitlab", f"{GITLAB}/-/blob/{COMMIT}/a%20%FF.py#L1-2"),
        (
            "ssh://git@gitea.example.com:2222/acme/shop",
            "gitea",
            f"{GITEA}/src/commit/{COMMIT}/a%20%FF.py?display=source#L1-L2",
        ),
        (GITEE, "gitee", f"{GITEE}/blob/{COMMIT}/a%20%FF.py#L1-L2"),
        ("https://plain.example.com/shop.git", "git", ""),
        ("/srv/shop", "local", ""),
        ("upload://shop", "upload", ""),
    ],
)
def test_each_kind_of_repository_has_its_type_and_page(url, kind, page):
    location = parse_repo_url(url)
    assert (HOSTS.repo_type(location), HOSTS.web_url(location, COMMIT, b"a \xff.py", 1, 2)) == (kind, page)


PATH_PARTS = st.sampled_from(["-", "blob", "src", "a b", "%41", "#?", "登录", "a.md", "x.git", "a+b", "a\u3000b"])


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.sampled_from([GITHUB, GITLAB, GITEA, GITEE]), st.lists(PATH_PARTS, min_size=1), st.integers(1, 9999))
def test_every_link_we_write_reads_back(repo_url, parts, row):
    path = "/".join(parts)
    url = HOSTS.web_url(parse_repo_url(repo_url), COMMIT, path.encode(), row, row + 1)
    assert HOSTS.parse_link(url) == [Link(repo_url, COMMIT, path, row, row + 1)]
