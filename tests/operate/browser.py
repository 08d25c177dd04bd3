"""Drives a headless Chromium through its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import shutil

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot start as root
    "--no-first-run",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Browser:
    """One tab. It skips the test where there is no Chromium."""

    def __init__(self, sandbox):
        program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        if program is None:
            sandbox.skipTest("needs Chromium")
        command = (program, *FLAGS, f"--user-data-dir={sandbox.scratch / 'browser'}")
        self.process = sandbox.spawn("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command)
        self.unread = b""
        self.calls = 0
        self.session = {}
        self.events = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        sandbox.addCleanup(self.close, sandbox)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=800, deviceScaleFactor=1, mobile=False)

    def close(self, sandbox):
        self.session = {}
        self.send("Browser.close")
        sandbox.finish(self.process)

    def send(self, method, **parameters):
        self.calls += 1
        self.process.stdin.write(json.dumps({"id": self.calls, "method": method, "params": parameters} | self.session))
        self.process.stdin.write("\0")
        self.process.stdin.flush()

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while True:
            while b"\0" not in self.unread:
                more = os.read(self.process.stdout.fileno(), 1 << 20)
                assert more, "Chromium has ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("id") == self.calls:
                assert "result" in message, message
                return message["result"]
            self.events.append(message)

    def evaluate(self, script):
        outcome = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def text(self, element):
        return self.evaluate(f"document.getElementById('{element}')?.innerText ?? ''")

    def point_at(self, element, right, down, click=False):
        """At a place that is given in pixels from the element's top right corner."""
        box = self.evaluate(f"document.getElementById('{element}').getBoundingClientRect().toJSON()")
        place = {"x": box["right"] - right, "y": box["top"] + down}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
