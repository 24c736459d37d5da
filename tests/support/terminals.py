"""Runs a command on a real pseudo-terminal, as a person at a keyboard does."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
from contextlib import suppress

_WITH_TERMINAL = """
import fcntl, signal, sys, termios
from feedscout.cli import main, terminal
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
terminal.QUIET_SECONDS = float(sys.argv[1])
sys.exit(main.main(sys.argv[2:]))
"""


class Terminal:
    """`quiet` is how long the command may take before it shows progress, so that no test depends on speed."""

    def __init__(self, *arguments, columns=80, quiet=600, stdout=None):
        self._fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        self._process = subprocess.Popen(
            [sys.executable, "-c", _WITH_TERMINAL, str(quiet), *map(str, arguments)],
            stdin=inner,
            stdout=stdout or inner,
            stderr=inner,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "", "PYTHONUTF8": "1"},
        )
        os.close(inner)
        self._output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._fd)

    @property
    def output(self):
        return self._output.decode(errors="replace")

    @property
    def screen(self):
        """The lines that stay, once each line that was drawn again has given way."""
        return [line.rpartition("\r")[2].replace("\x1b[K", "") for line in self.output.split("\r\n")][:-1]

    def _read(self):
        assert select.select([self._fd], [], [], 60)[0], self.output
        with suppress(OSError):  # how Linux says that the command has ended
            self._output += (data := os.read(self._fd, 1 << 16))
            return bool(data)
        return False

    def wait_for(self, text):
        while text not in self.output:
            assert self._read(), self.output

    def type(self, keys):
        os.write(self._fd, keys.encode())

    def finish(self):
        """Returns the exit status."""
        while self._read():
            pass
        return self._process.wait(60)
