"""Uses explain's page as a person would, with a real mouse and keyboard, in a headless Chromium
that has no network. It speaks the DevTools protocol over a pipe.

browser.py PAGE < SCRIPT runs a Python script in which `page` is that page, opened.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

# A canvas keeps no text, so note where its labels are drawn.
NOTE_LABELS = """{
    const {fillText, scale} = CanvasRenderingContext2D.prototype;
    Object.assign(CanvasRenderingContext2D.prototype, {
        scale(...factors) { window.labels = []; scale.apply(this, factors); },
        fillText(text, x, y) { labels.push({text, x, y}); fillText.call(this, text, x, y); },
    });
}"""
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}
SHIFT = 8


class Page:
    def __init__(self, requests, replies):
        self.requests, self.replies = requests, replies
        self.unread, self.sent, self.session, self.loads = b"", 0, {}, 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=NOTE_LABELS)
        self.resize(1280, 900)

    def receive(self):
        """The next message. Anything that the page logs or throws is a failure."""
        while b"\0" not in self.unread:
            if not (more := os.read(self.replies, 1 << 20)):
                raise EOFError("the browser has ended")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self.loads += event == "Page.loadEventFired"
        logged = event == "Log.entryAdded" and message["params"]["entry"]["level"] == "error"
        if logged or event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            raise RuntimeError(message)
        return message

    def call(self, method, **params):
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": params, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.sent:
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def evaluate(self, expression):
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=expression, **options)
        return reply["result"].get("value")

    def wait_until_drawn(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def load(self, method, **params):
        before = self.loads
        self.call(method, **params)
        while self.loads == before:
            self.receive()
        self.wait_until_drawn()

    def open(self, path, fragment=""):
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=Path(path).resolve().as_uri() + fragment)

    def reload(self):
        self.load("Page.reload")

    def back(self):
        self.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })")
        self.wait_until_drawn()

    def resize(self, width, height, scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale}
        self.call("Emulation.setDeviceMetricsOverride", mobile=False, **size)
        self.wait_until_drawn()

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def element(self, selector):
        return f"document.querySelector({json.dumps(selector)})"

    def text(self, selector):
        return " ".join(self.evaluate(f"{self.element(selector)}.textContent").split())

    def rows(self, selector):
        """The text of each row in the bodies of an element's tables."""
        rows = f"[...{self.element(selector)}.querySelectorAll('tbody tr')]"
        cells = self.evaluate(f"{rows}.map(row => [...row.cells].map(cell => cell.textContent))")
        return [" ".join(" ".join(row).split()) for row in cells]

    def box(self, selector):
        return self.evaluate(f"{self.element(selector)}.getBoundingClientRect().toJSON()")

    def in_sight(self, selector):
        box = self.box(selector)
        hit = f"document.elementFromPoint({box['left'] + 2}, {box['bottom'] - 2})"
        return self.evaluate(f"{self.element(selector)}.contains({hit})")

    def labels(self):
        """Those of the flame graph's frames that are drawn, from the top."""
        return [label["text"] for label in self.evaluate("labels")]

    def frame(self, text):
        """A point in the first frame with that label."""
        label = next(label for label in self.evaluate("labels") if label["text"] == text)
        canvas = self.box("#flame")
        return {"x": canvas["left"] + label["x"], "y": canvas["top"] + label["y"] - 4}

    def colour(self, text):
        """The red, green and blue of the first frame with that label."""
        point, canvas = self.frame(text), self.box("#flame")
        x, y = point["x"] - canvas["left"] + 2, point["y"] - canvas["top"] - 7
        return self.evaluate(f"[...flame.getContext('2d').getImageData({x}, {y}, 1, 1).data]")[:3]

    def middle(self, selector):
        self.evaluate(f"{self.element(selector)}.scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        return {"x": box["left"] + box["width"] / 2, "y": box["top"] + box["height"] / 2}

    def mouse(self, kind, point, **details):
        self.call("Input.dispatchMouseEvent", type=kind, **point, **details)

    def hover(self, point):
        self.mouse("mouseMoved", point)
        self.wait_until_drawn()

    def click(self, target, times=1):
        """Clicks a point or a selector's element; twice is a double click."""
        point = self.middle(target) if isinstance(target, str) else target
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.mouse(kind, point, button="left", clickCount=count)
        self.wait_until_drawn()

    def scroll(self, selector, to):
        self.evaluate(f"{self.element(selector)}.scrollTop = {to}")
        self.wait_until_drawn()

    def press(self, *keys, shift=False):
        for key in keys:
            details = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            details["modifiers"] = SHIFT * shift
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.call("Input.dispatchKeyEvent", type="keyUp", **details)
        self.wait_until_drawn()

    def search(self, text):
        self.evaluate("search.focus(); search.select()")
        self.call("Input.insertText", text=text)
        self.wait_until_drawn()


@contextmanager
def browser():
    """A Page, which is blank at first."""
    (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]
        options += ["--disable-background-networking", "--no-proxy-server"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={home}"]
        # Chromium expects the pipe as descriptors 3 and 4.
        with subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *options],
            stdin=its_input,
            stdout=its_output,
            env={**os.environ, "HOME": home},
        ):
            os.close(its_input)
            os.close(its_output)
            try:
                yield Page(requests, replies)
            finally:
                os.close(requests)  # It then quits.
                os.close(replies)


if __name__ == "__main__":
    with browser() as opened:
        opened.open(sys.argv[1])
        exec(sys.stdin.read(), {"page": opened})  # noqa: S102 - The test is the script.
