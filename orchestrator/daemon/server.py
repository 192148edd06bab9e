"""The daemon's life: it claims its home and its port, and then tends the runner, the schedules and the cache."""

import logging
import socket
import threading
import time
from contextlib import ExitStack

import uvicorn
from filelock import Timeout

from models.errors import InputError, RunError
from orchestrator import chores, tokens
from orchestrator.batches.clock import Clock
from orchestrator.cache import retention
from orchestrator.client.desk import ADDRESS_FILE, HomeDesk
from orchestrator.daemon.app import make_app
from orchestrator.daemon.context import Context
from orchestrator.daemon.keeper import Keeper
from orchestrator.machine import Machine
from orchestrator.queue import presence
from orchestrator.queue.history import History
from workers.sumo import programs

TOKEN_FILE = "token"
TEND_EVERY_S = 0.1
CLOCK_EVERY_S = 1
COLLECT_EVERY_S = 600


def serve(machine: Machine) -> None:
    home = machine.home
    history = History(home)
    clock = Clock(machine, history)
    programs.check_installation()
    with ExitStack() as stack:
        try:
            stack.enter_context(presence.being(home, presence.DAEMON, timeout_s=1))
        except Timeout:
            raise InputError(f"A daemon already serves {home}. For a second, set another ORCHESTRATOR_HOME.") from None
        listener = stack.enter_context(_listen(machine))
        host = {"0.0.0.0": "127.0.0.1"}.get(machine.host, f"[{machine.host}]" if ":" in machine.host else machine.host)
        url = f"http://{host}:{listener.getsockname()[1]}"
        (home / ADDRESS_FILE).write_text(url)
        keeper = Keeper(home)
        stack.callback(keeper.stop)
        keeper.tend()
        context = Context(machine, HomeDesk(history), keeper, clock, tokens.read_or_make(home / TOKEN_FILE))
        server = uvicorn.Server(uvicorn.Config(make_app(context), log_level="warning", ws="none", lifespan="off"))
        answering = threading.Thread(target=server.run, args=([listener],), daemon=True)
        answering.start()
        logging.info("Serving %s at %s (its token is in %s)", home, url, home / TOKEN_FILE)
        for chore in ((clock.tick, CLOCK_EVERY_S), (lambda: retention.collect(machine, history), COLLECT_EVERY_S)):
            threading.Thread(target=chores.repeat, args=chore, daemon=True).start()
        while answering.is_alive():
            keeper.tend()
            time.sleep(TEND_EVERY_S)
        raise RunError("The HTTP server has stopped.")


def _listen(machine: Machine) -> socket.socket:
    family = socket.AF_INET6 if ":" in machine.host else socket.AF_INET
    try:
        listener = socket.create_server((machine.host, machine.port), family=family, backlog=2048)
    except OSError as error:
        raise RunError(f"The daemon cannot listen on {machine.host}:{machine.port}: {error}. See --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
