import asyncio

import pytest

from codesearch.errors import BusyError
from codesearch.tasks import cancel
from codesearch_gateway.transport.shedding import Shedding


class Gateway:
    """`sent` has a future for each call that reached the agent, which answers when a test says so."""

    def __init__(self):
        self.now, self.sent, self.tasks = 0, [], []
        self.shedding = Shedding(lambda: self.now)

    async def call(self, key):
        async with self.shedding.call(key, may_give_up=key != "administrator"):
            self.sent.append(answer := asyncio.get_running_loop().create_future())
            await answer

    async def send(self, count, key="li"):
        self.tasks += [asyncio.create_task(self.call(key)) for _ in range(count)]
        await self.settle()

    async def settle(self):
        await asyncio.sleep(0.05)

    @property
    def refused(self):
        return sum(one.done() and isinstance(one.exception(), BusyError) for one in self.tasks)


@pytest.fixture
async def gateway():
    yield (gateway := Gateway())
    await cancel(*gateway.tasks)


async def test_a_burst_is_let_out_gradually_and_none_of_it_is_refused_while_agents_take_it(gateway):
    await gateway.send(100)
    assert len(gateway.sent) == 40
    gateway.now = 2
    await gateway.settle()
    assert (len(gateway.sent), gateway.refused) == (100, 0)


async def test_one_refusal_answers_for_that_callers_excess_until_room_may_have_come_free(gateway):
    await gateway.send(100)
    for answer in gateway.sent[36:]:
        answer.set_exception(BusyError())
    await gateway.settle()
    assert (len(gateway.sent), gateway.refused) == (40, 64)
    await gateway.send(1, "wang")
    gateway.now = 0.25
    await gateway.send(5)
    assert (len(gateway.sent), gateway.refused) == (42, 68)


async def test_a_flood_that_no_agent_has_answered_is_not_held_for_ever(gateway):
    await gateway.send(500)
    gateway.now = 1
    await gateway.settle()
    assert (len(gateway.sent), gateway.refused) == (90, 410)
    assert gateway.shedding.would_refuse("li") and not gateway.shedding.would_refuse("wang")


async def test_calls_that_an_agent_never_refuses_wait_however_long(gateway):
    await gateway.send(500, "administrator")
    gateway.now = 2
    await gateway.settle()
    assert (len(gateway.sent), gateway.refused) == (140, 0)
