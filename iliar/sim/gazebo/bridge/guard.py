"""Starts Gazebo's processes, and ends them when its standard input gets a byte or closes.

The kernel closes that pipe however the parent ends, so they cannot outlive even a SIGKILL.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading


def tell_end(server: subprocess.Popen[bytes], descriptor: int) -> None:
    status = server.wait()
    print(f"Ended: {signal.strsignal(-status) if status < 0 else f'status {status}'}", flush=True)
    os.close(descriptor)  # now the parent notices


def main(folder: str, descriptor: str, commands: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    children = []
    try:
        for index, (command, changes) in enumerate(json.loads(commands)):
            inherited = [int(descriptor)] if index == 0 else []
            environment = os.environ | changes
            children.append(
                subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, pass_fds=inherited, env=environment
                )
            )
        threading.Thread(target=tell_end, args=(children[0], int(descriptor))).start()
        sys.stdin.buffer.read(1)
    finally:
        for child in children:
            child.kill()
            child.wait()
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
