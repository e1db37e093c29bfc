"""The queue and the arrays of the hosts that go through PyOpenCL."""

from collections.abc import Callable
from typing import Any

import pyopencl as cl
import pyopencl.array
import pyopencl.tools

from . import Array

CONTEXT = cl.Context(cl.get_platforms()[0].get_devices()[:1])
QUEUE = cl.CommandQueue(CONTEXT)
# Temporary arrays are reused, so that page faults are not timed.
POOL = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(QUEUE))


def upload(array: Array) -> Any:
    return pyopencl.array.to_device(QUEUE, array, allocator=POOL)


class Finished:
    """A function that enqueues work, made to wait for it. It keeps what was last returned."""

    def __init__(self, enqueue: Callable[[], Any]) -> None:
        self.enqueue = enqueue
        self.returned: Any = None

    def __call__(self) -> None:
        self.returned = self.enqueue()
        QUEUE.finish()
