"""Talks to the driver in cpp/, the program that calls shoal."""

import contextlib
import json
import math
import select
import subprocess

import dtypes

REPLY_TIMEOUT_SECONDS = 60


class Mismatch(Exception):
    """shoal did something wrong."""


class Driver:
    """The program is started again after it dies."""

    def __init__(self, command):
        self.command = command
        self.process = None

    def ask(self, request, payload=b""):
        """Gives the reply, in which each of the "arrays" has its "values" as a NumPy array."""
        self.process = self.process or subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request | {"size_bytes": len(payload)}).encode() + b"\n" + payload)
            self.process.stdin.flush()
        answered = select.select([self.process.stdout], [], [], REPLY_TIMEOUT_SECONDS)[0]
        line = self.process.stdout.readline() if answered else b""
        if not line:
            self.process.kill()
            raise Mismatch(f"the driver {'died' if answered else 'hung'}, with status {self.close()}")
        reply = json.loads(line)
        rest = self.process.stdout.read(reply["size_bytes"])
        for array in reply.get("arrays", []):
            values, rest = dtypes.from_bytes(rest, array["dtype"], math.prod(array["shape"]))
            array["values"] = values.reshape(array["shape"])
        return reply

    def close(self):
        process, self.process = self.process, None
        if process is None:
            return 0
        process.communicate(timeout=REPLY_TIMEOUT_SECONDS)
        return process.returncode
