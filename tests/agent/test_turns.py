import asyncio
import threading
from contextlib import closing
from functools import partial
from unittest.mock import AsyncMock

import pytest

from codesearch_agent.search import turns as turns_module
from codesearch_agent.search.turns import Turns


async def test_a_question_waits_for_one_turn_of_a_burst_of_new_searches():
    order, opening = [], threading.Event()

    def step(name):
        opening.wait()
        order.append(name)

    async def ask():
        turns.note_question()
        await turns.take(partial(step, "question"))

    with closing(Turns()) as turns:
        tasks = [asyncio.create_task(turns.take(partial(step, number))) for number in range(12)]
        tasks.append(asyncio.create_task(ask()))
        await asyncio.sleep(0)
        opening.set()
        await asyncio.gather(*tasks)
    assert order == [0, "question", *range(1, 12)]


@pytest.mark.parametrize("is_its_own", [True, False])
async def test_long_work_gives_way_to_other_questions_and_not_to_its_own(monkeypatch, is_its_own):
    monkeypatch.setattr(turns_module, "_UNHINDERED_SECONDS", 0)
    monkeypatch.setattr(turns_module, "wait_for_event", waiting := AsyncMock())

    async def encode():
        if not is_its_own:
            turns.note_question()
        with turns.going_first():
            await asyncio.Event().wait()

    with closing(Turns()) as turns:
        turns.note_question()
        encoding = asyncio.create_task(encode())
        await asyncio.sleep(0)
        assert await turns.take(lambda: "found") == "found"
        encoding.cancel()
    assert waiting.called != is_its_own
