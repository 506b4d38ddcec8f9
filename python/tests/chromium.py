"""Drives a headless Chromium over the DevTools protocol, on a pair of pipes."""

import json
import os
import subprocess
import time


class Chromium:
    def __init__(self, folder):
        (theirs_in, self._out), (self._in, theirs_out) = os.pipe(), os.pipe()
        flags = "--headless --disable-gpu --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --remote-debugging-pipe"
        flags += " --no-sandbox" if os.geteuid() == 0 else ""
        script = f'exec chromium {flags} --user-data-dir="$0" 3<&0 4>&1 0</dev/null 1>&2'
        self._process = subprocess.Popen(
            ["sh", "-c", script, folder],
            stdin=theirs_in,
            stdout=theirs_out,
            stderr=subprocess.DEVNULL,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self._unread, self._count, self._session = b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method, **params):
        self._count += 1
        request = {"id": self._count, "method": method, "params": params, **self._session}
        os.write(self._out, json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                more = os.read(self._in, 1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            message, self._unread = self._unread.split(b"\0", 1)
            if (answer := json.loads(message)).get("id") == self._count:
                return answer.get("result", {})

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer.get("result", {}).get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + 60
        while not self.value(expression):
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.05)

    def open(self, url, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url=url)
        self.wait_for("document.readyState == 'complete' && !!document.querySelector('main')")

    def close(self):
        self._process.terminate()
        self._process.wait()
