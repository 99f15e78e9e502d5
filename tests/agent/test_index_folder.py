"""What a start reads of an index before it serves it."""

import asyncio
import os

import pytest
import tantivy

from codesearch.tasks import background
from codesearch_agent.index.folder import IndexFolder

SCHEMA = tantivy.SchemaBuilder().add_text_field("text", stored=True).build()


def open_index(path):
    path.mkdir(exist_ok=True)
    return tantivy.Index(SCHEMA, str(path))


def start(path):
    """The folder, and how many documents it serves: none if it was started afresh."""
    folder = IndexFolder(path, "index", open_index)
    return folder, folder.open(lambda index: index.searcher().num_docs)


async def stop(folder):
    watching = asyncio.create_task(folder.watch(lambda: None))
    # Ends it at its first wait.
    asyncio.get_running_loop().call_soon(watching.cancel)
    await asyncio.wait([watching])


def decay(path, later_ns=0):
    (file,) = path.glob("*.pos")
    before = file.stat()
    with file.open("r+b") as opened:
        opened.write(b"\xff\xff")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + later_ns))
    return file.name


@pytest.fixture
def path(tmp_path):
    writer = open_index(tmp_path / "index-1").writer()
    writer.add_document(tantivy.Document(text="settle the invoice"))
    writer.commit()
    writer.wait_merging_threads()
    return tmp_path / "index-1"


async def test_after_a_clean_stop_unchanged_files_are_read_beside_the_first_searches(path):
    await stop(start(path)[0])
    name = decay(path)
    folder, documents = start(path)
    assert (documents, folder.damage) == (1, "")
    async with asyncio.timeout(60), background(folder.watch((noticed := asyncio.Event()).set)):
        await noticed.wait()
    assert folder.damage == f"{name} is damaged"
    assert start(path)[1] == 0


async def test_a_file_that_changed_since_the_stop_is_read_first(path):
    await stop(start(path)[0])
    decay(path, later_ns=10**9)
    assert start(path)[1] == 0


async def test_after_a_crash_every_file_is_read_first(path):
    await stop(start(path)[0])
    decay(path)
    assert [start(path)[1], start(path)[1]] == [1, 0]


async def test_a_suspicion_outlives_the_stop(path):
    folder, _ = start(path)
    folder.suspect()
    await stop(folder)
    decay(path)
    assert start(path)[1] == 0


@pytest.mark.parametrize("record", [b"", b'{"a": [1', b"[]", b"\xff\0"])
@pytest.mark.parametrize("is_damaged", [False, True])
async def test_a_record_that_cannot_be_read_vouches_for_nothing(path, record, is_damaged):
    await stop(start(path)[0])
    (file,) = path.glob("sound-*")
    file.write_bytes(record)
    if is_damaged:
        decay(path)
    assert start(path)[1] == (0 if is_damaged else 1)
