import re
from collections import Counter
from importlib.resources import files

WORD = r"[a-z][a-z0-9]*"
PHRASE = rf"{WORD}( {WORD}){{0,2}}"


def entries(name):
    lines = (files("codesearch_agent") / "query" / name).read_text(encoding="utf-8").splitlines()
    assert lines
    return [line for line in lines if not line.startswith("#")]


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def test_glossary_gives_each_chinese_word_once_with_up_to_five_renderings():
    lines = entries("glossary.tsv")
    shape = re.compile(rf"[\u4e00-\u9fff]+\t(-|{PHRASE}(, {PHRASE}){{0,4}})")
    assert [line for line in lines if not shape.fullmatch(line)] == []
    assert repeated(line.split("\t")[0] for line in lines) == []
    assert [line for line in lines if repeated(line.split("\t")[1].split(", "))] == []


def test_synonym_groups_are_distinct_lists_of_single_words():
    lines = entries("synonyms.txt")
    assert [line for line in lines if not re.fullmatch(rf"{WORD}(, {WORD})+", line)] == []
    assert [line for line in lines if repeated(line.split(", "))] == []
    assert repeated(frozenset(line.split(", ")) for line in lines) == []
