import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codesearch.errors import InvalidArgumentError
from codesearch.repo_urls import parse_repo_url, redact, upload_location

SECRET = "s3cr3t"


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.com/acme/shop.git",
        " HTTPS://Git.Example.com:443//acme/shop.git/\r\n",
        "\ufeffhttps://git.example.com/acme/shop",
        "http://alice@git.example.com/acme/sh%6Fp?tab=readme#top",
        "git://git.example.com/acme/shop",
        "git@git.example.com:acme/shop.git",
        "GIT.example.com:/acme/shop/",
        "ssh://git@git.example.com:2222/acme/shop.git",
    ],
)
def test_every_spelling_is_one_repository(url):
    location = parse_repo_url(url)
    assert (location.key, location.name, location.path) == ("git.example.com/acme/shop", "shop", "acme/shop")
    assert location.id == parse_repo_url("https://git.example.com/acme/shop").id
    assert not location.has_secret and not location.is_local


def test_different_repositories_stay_apart():
    urls = ["https://a.example/x/y", "https://b.example/x/y", "https://a.example:8443/x/y", "https://a.example/z/y"]
    urls += ["/a.example/x/y", "upload://a.example/x/y"]
    assert len({parse_repo_url(url).id for url in urls}) == len(urls)


@pytest.mark.parametrize(
    ("url", "is_ssh"),
    [
        ("ssh://git@[::1]:2222/acme/shop.git", True),
        ("git@[::1]:acme/shop.git", True),
        ("git@example.com:/srv/shop.git", True),
        ("https://example.com:8443/acme/%E5%95%86%E5%BA%97.git", False),
    ],
)
def test_what_git_needs_of_an_address_is_kept(url, is_ssh):
    assert (parse_repo_url(url).url, parse_repo_url(url).is_ssh) == (url, is_ssh)


def test_local_paths_become_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "我的 shop"
    locations = [parse_repo_url(url) for url in ("我的 shop", "./x/../我的 shop/", folder.as_uri(), f"{folder}/.git")]
    assert {(location.key, location.name, location.is_local) for location in locations} == {
        (f"file://{folder}", "我的 shop", True)
    }
    assert locations[0].url == str(folder)


@pytest.mark.parametrize(
    "url",
    [
        f"https://alice:{SECRET}@example.com/a/b",
        f"https://ghp_{SECRET}@example.com/a/b",
        f"https://glpat-{SECRET}@example.com/a/b",
        f"https://{SECRET * 5}@example.com/a/b",
        f"https://example.com/a/b?private_token={SECRET}",
        f"ssh://git:{SECRET}@example.com/a/b",
    ],
)
def test_credentials_are_noticed_and_dropped(url):
    location = parse_repo_url(url)
    assert location.has_secret
    assert SECRET not in repr(location)
    assert SECRET not in redact(f"fatal: unable to access '{url}': 403")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (" ", "blank"),
        ("--upload-pack=x", "dash"),
        ("ext::sh -c x", "helper transport"),
        ("ftp://example.com/a", "unknown scheme"),
        ("ssh://-oOption=x/a", "host name"),
        ("ssh://-oOption@example.com/a", "dash"),
        ("example.com:-a", "dash"),
        ("https://example.com/", "names no repository"),
        ("https:///a/b", "host name"),
        ("https:/example.com/a/b", "two slashes"),
        ("https://example.com:port/a", "host and port"),
        ("https://example.com/a/%2e%2e/b", r"\.\."),
        ("https://example.com/a\nb", "control character"),
        ("https://example.com/a%0Ab", "control character"),
        ("file:///a%20", "ends in a space"),
        ("file://server/a", "absolute path"),
        (f"https://alice:{SECRET}/x@example.com/a", "host and port"),
        (f"https://alice:1/{SECRET}@example.com/a", "@ after its host"),
        (f"alice:{SECRET}@example.com:a/b", "@ after its host"),
        pytest.param("https://example.com/" + "a" * 3000, "longer than 2048", id="long"),
    ],
)
def test_bad_addresses_are_refused_with_the_cause(url, cause):
    with pytest.raises(InvalidArgumentError, match=cause) as failure:
        parse_repo_url(url)
    assert SECRET not in "".join(traceback.format_exception(failure.value))


def test_uploads_are_named_by_their_owner():
    location = upload_location(" 团队/shop ")
    assert (location.name, location.is_upload, location.is_ssh) == ("团队/shop", True, False)
    assert parse_repo_url(location.url) == location


@pytest.mark.parametrize("name", ["", "a" * 201, "../a", "/a", "a\\b", "-a", "a\0"], ids=lambda name: ascii(name[:9]))
def test_bad_upload_names_are_refused(name):
    with pytest.raises(InvalidArgumentError, match="repoName"):
        upload_location(name)


def test_redaction_leaves_the_rest_of_a_message():
    plain = "ssh://git@example.com/a and https://example.com/a?page=2 failed; write to admin@example.com"
    assert redact(plain) == plain
    assert redact(f"https://alice:{SECRET}/@x@example.com/a failed") == "https://example.com/a failed"


STARTS = st.sampled_from(["", "https://h", "ssh://h", "git@h:", "file:///", "upload://", "/"])
PIECES = st.sampled_from([*"/:@.-[]?#% a店", ".git", "%2F", "%20", "::1", "22", ".."])


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(STARTS, st.lists(PIECES, max_size=7))
def test_a_stored_url_reads_back_as_the_same_repository(start, pieces):
    try:
        location = parse_repo_url(start + "".join(pieces))
    except InvalidArgumentError:
        return
    again = parse_repo_url(location.url)
    assert (again.url, again.key) == (location.url, location.key)
    assert not location.url.startswith("-")
