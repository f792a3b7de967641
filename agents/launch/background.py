"""An event loop in a thread of its own, so that callers can block, be interrupted, or have a loop already."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Self

_LEAVING_SECONDS = 1.0


class Background:
    def __init__(self, main: Callable[[], Coroutine[Any, Any, None]]):
        """`main` runs while the block does, and is cancelled when the block is left."""
        self._main = main
        self._error: BaseException | None = None
        self._cancel: Callable[[], object] = lambda: None
        self._begun, self._over = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=lambda: asyncio.run(self._run()), name="skerry-agent", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._begun.wait(_LEAVING_SECONDS)
        with suppress(RuntimeError):  # Its loop has closed.
            self._cancel()
        self._over.wait(_LEAVING_SECONDS)

    def wait(self, until: threading.Event | None = None, watch: Callable[[], None] | None = None) -> None:
        """Block until the event is set or `main` returns. Raises what `main` raised."""
        until = until or self._over
        while not until.wait(0.2) and not self._over.is_set():
            if watch:
                watch()
        if self._error:
            raise self._error

    async def _run(self) -> None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(self._main())
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        self._begun.set()
        try:
            await task
        except asyncio.CancelledError:
            pass
        except Exception as error:
            self._error = error
        finally:
            self._over.set()
