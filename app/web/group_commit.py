"""Many requests' writes in one transaction, so that they share one wait for the disk."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from sqlalchemy import Connection

from db.database import Database

_Result = TypeVar("_Result")
_Waiting = tuple[Callable[[Connection], Any], "asyncio.Future[Any]"]
_MOST_AT_ONCE = 32  # the server does nothing else while they run


class GroupCommit:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A server has one event loop. A test client may start one for each request.
        self._queues: dict[
            asyncio.AbstractEventLoop, tuple[list[_Waiting], asyncio.Task[None]]
        ] = {}

    async def run(self, work: Callable[[Connection], _Result]) -> _Result:
        """Return once what `work` wrote is on disk. It must be quick, and safe to run twice."""
        loop = asyncio.get_running_loop()
        if loop not in self._queues:
            self._queues[loop] = [], loop.create_task(self._write(loop))
        done: asyncio.Future[_Result] = loop.create_future()
        self._queues[loop][0].append((work, done))
        return await asyncio.shield(done)

    async def _write(self, loop: asyncio.AbstractEventLoop) -> None:
        waiting, _ = self._queues[loop]
        while group := waiting[:_MOST_AT_ONCE]:
            del waiting[: len(group)]
            try:
                await self._commit(group)
            except Exception:
                for each in group:  # alone, so that only the one at fault fails
                    try:
                        await self._commit([each])
                    except Exception as error:
                        each[1].set_exception(error)
        del self._queues[loop]

    async def _commit(self, group: Sequence[_Waiting]) -> None:
        # Only the waits, for the lock and for the disk, go to a thread. Between threads, each
        # statement would wait its turn for the interpreter.
        with ExitStack() as transaction:
            connection = await asyncio.to_thread(transaction.enter_context, self._database.write())
            results = [work(connection) for work, _ in group]
            await asyncio.to_thread(transaction.close)
        for (_, done), result in zip(group, results, strict=True):
            done.set_result(result)
