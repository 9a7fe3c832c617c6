# SPDX-License-Identifier: GPL-2.0-only
"""snakes.py SCENE: Python code to be profiled. At each point() it prints its own stack as JSON."""

import _thread
import os
import sys
import time


def point():
    """The profiler samples the call of getppid(), which is on the line that this reports."""
    stack, frame = [], sys._getframe(1)
    while frame:
        stack.append([frame.f_code.co_qualname, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    os.write(1, ascii(stack).encode() + b"\n")
    os.getppid()


class Outer:
    class Inner:
        def __init__(self):
            point()

        @property
        def value(self):
            point()


def generator():
    yield from (point() for _ in "x")


async def awaited():
    point()


async def coroutine():
    await awaited()


def recurse(depth):
    return recurse(depth - 1) if depth else point()


def größe():
    def 计算():
        def 𠀀():
            point()
        𠀀()
    计算()


def in_thread(done):
    point()
    done.release()


def points():
    for _ in range(3):
        Outer.Inner().value
    list(generator())
    next(coroutine().__await__(), None)
    recurse(100)
    sorted([1], key=lambda _: point())
    größe()
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(in_thread, (done,))
    done.acquire()
    time.sleep(0.1)
    if not os.fork():
        recurse(1)
        os._exit(0)
    os.wait()


def reborn():
    """Each function is made where the last one died. They differ in their name, file or lines."""
    for number in range(60):
        name, file, gap = [number if number // 20 == part else 0 for part in range(3)]
        space = {"point": point}
        text = f"def f{name:02}():\n" + "\n" * (gap % 20) + f" point()\nf{name:02}()"
        exec(compile(text, f"<made {file:02}>", "exec"), space)
        space.clear()


def spin(rounds):
    for _ in range(rounds):
        pass


def three():
    spin(30_000)


def one():
    spin(10_000)


def shares():
    """A stall of the host counts for little, so that it always gets its samples."""
    left = float(sys.argv[2])
    while left > 0:
        start = time.process_time()
        three()
        one()
        left -= min(time.process_time() - start, 0.1)


def too_deep():
    sys.setrecursionlimit(100_000)
    recurse(700)
    recurse(30_000)


def callback():
    import ctypes

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(left, right):
        os.getppid()
        return 0

    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)


def reader():
    os.read(os.pipe()[0], 1)


def rival():
    while True:
        spin(1000)


def contend():
    for function in reader, rival:
        _thread.start_new_thread(function, ())
    time.sleep(0.1)
    print(flush=True)
    rival()


def spoil():
    """Make the interpreter's memory lie for the length of one sample, in three ways."""
    import ctypes

    def lie(address, value):
        word = ctypes.c_uint64.from_address(address)
        true, word.value = word.value, value
        os.getppid()
        word.value = true

    def victim():
        frame = ctypes.c_uint64.from_address(id(sys._getframe()) + 24).value
        previous = frame + (48 if sys.version_info < (3, 12) else 8)
        lie(previous, frame)
        lie(previous, 8)

    def huge():
        lie(id(huge.__code__.co_qualname) + 16, 1 << 40)

    victim()
    huge()


globals()[sys.argv[1]]()
