"""Work that a service repeats for as long as it runs."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from models.errors import InputError, RunError


def repeat(chore: Callable[[], object], every_s: float, *, despite: type[Exception] = Exception) -> NoReturn:
    """A chore that fails, as on a full disk, is tried again. The same failure is logged once."""
    said = ""
    while True:
        try:
            chore()
            said = ""
        except despite as error:
            if said != (said := repr(error)):
                logging.error(
                    "%s It will be tried again.", error, exc_info=not isinstance(error, InputError | RunError)
                )
        time.sleep(every_s)
