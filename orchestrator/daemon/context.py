"""What the daemon's routes work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from orchestrator.batches.clock import Clock
from orchestrator.client.desk import HomeDesk
from orchestrator.daemon.keeper import Keeper
from orchestrator.machine import Machine


@dataclass(frozen=True)
class Context:
    machine: Machine
    desk: HomeDesk
    keeper: Keeper
    clock: Clock
    token: str


async def _of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Daemon = Annotated[Context, Depends(_of)]
