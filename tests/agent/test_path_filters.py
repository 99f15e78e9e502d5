import random
import re

import pytest
from tantivy import Document, Query

from codesearch_agent.index import schema
from codesearch_agent.index.path_grams import path_grams
from codesearch_agent.serving.filters import path_query, path_regex

PIECES = ("a", "b", "Ab", "/", "/", ".", ".py", " ", "\t", "单", "(", "É")


def text(rng, pieces, most):
    return "".join(rng.choices(pieces, k=rng.randint(1, most)))


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    rng, index = random.Random(1), schema.open_index(tmp_path_factory.mktemp("index"))
    writer = index.writer(num_threads=1)
    for _ in range(1500):
        path = "/".join(filter(None, text(rng, PIECES, 9).split("/"))) or "a"
        writer.add_document(Document(path=path.lower(), path_grams=path_grams(path)))
    writer.commit()
    index.reload()
    return index.searcher()


def test_a_phrase_finds_the_paths_that_the_regular_expression_would(searcher):
    rng, with_hits = random.Random(2), 0
    for _ in range(1200):
        start, end = rng.choice(("", "", "*", "**", "**/", "**/*", "./", "/")), rng.choice(("", "", "*", "**", "/**"))
        value = re.sub(r"\.+\*", "*", start + text(rng, PIECES, 4) + end)  # or it would be a regular expression
        queries = path_query(value), Query.regex_query(schema.SCHEMA, "path", path_regex(value))
        ours, plain = ({one.doc for one in schema.addresses(searcher, query, 1500)} for query in queries)
        assert ours == plain, repr(value)
        with_hits += bool(plain)
    assert with_hits > 500


def test_an_extension_is_one_phrase_and_still_finds_a_folder_that_has_it(tmp_path):
    index = schema.open_index(tmp_path)
    writer = index.writer(num_threads=1)
    for path in ("main/java/App.java", "lib/three.java/README", "main/java/pom.xml", "a.javascript/b"):
        writer.add_document(Document(path_grams=path_grams(path)))
    writer.commit()
    index.reload()
    query = path_query("*.java")
    assert {one.doc for one in schema.addresses(index.searcher(), query, 4)} == {0, 1}
    assert repr(query).count("PhraseQuery") == 1


@pytest.mark.parametrize("value", ["src/order", "/src", "io", "*.xml", "**/test/**", "Order*", "**/*_test.go"])
def test_usual_patterns_do_not_read_every_path(value, tmp_path):
    index = schema.open_index(tmp_path)
    writer = index.writer(num_threads=1)
    for path in ("src/order/Orders_test.go", "app/test/io.xml"):
        writer.add_document(Document(path_grams=path_grams(path)))
    writer.commit()
    index.reload()
    assert schema.count(index.searcher(), path_query(value)) == 1
