"""How the executables in resource/bin start a node."""

import gc
import pkgutil
import signal

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def start(node: str, *arguments: str, **keywords: str) -> None:
    """`node` is "module:Class". Ctrl-C, SIGTERM and SIGHUP end it between two callbacks."""
    signals: list[int] = []
    # Before the slow imports, which a signal would end with a traceback.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: signals.append(number))
    gc.disable()  # until the node is ready: imports make many objects, and no garbage
    from .node import run

    name = f"{__package__}.{node}"
    run(lambda: pkgutil.resolve_name(name)(*arguments, **keywords), lambda: bool(signals))
    # `ros2 launch` repeats the terminal's Ctrl-C, which would spoil a clean exit.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
