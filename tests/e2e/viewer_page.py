"""A page with the episode viewer, in a browser: the report, or the store browser."""

import base64
import io
import re

import numpy as np
from PIL import Image
from selenium.webdriver.common.by import By

from harness import wait_for

MARKUP = "</script><img src=x onerror=alert(1)><!-- {{script}} \"' é&amp;"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, out):
        self.browser.get((out / "index.html").as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """In one step, since the page may replace the element."""
        return self.texts(selector)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def sections(self):
        return {section.get_attribute("id") for section in self.all("section")}

    def frame(self):
        return int(self.text("#clock").split()[1])

    def scrub_to(self, frame):
        self.browser.execute_script(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
            self.one("#slider"),
            frame,
        )

    def wait_for_picture(self, frame):
        caption = rf"Picture of frame {frame}\b"
        wait_for(lambda: re.match(caption, "".join(self.texts("#picture-frame"))))

    def pixels(self, selector):
        url = self.browser.execute_script("return arguments[0].toDataURL()", self.one(selector))
        return rgb_of(io.BytesIO(base64.b64decode(url.partition(",")[2])))

    def assert_no_missing_value(self):
        assert not re.search(r"\b(NaN|undefined|null|false|Infinity)\b|\[object", self.text("main"))

    def open_at_683_px(self, address):
        """As a laptop shows it at twice the zoom. The pictures and the slider must be in sight."""
        metrics = {"width": 683, "height": 384, "deviceScaleFactor": 1, "mobile": False}
        self.browser.get("about:blank")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        try:
            self.browser.get(address)
            wait_for(lambda: any(self.texts("#picture-frame")))
            for selector in ("#rgb", "#sensor", "#slider"):
                script = "return document.querySelector(arguments[0]).getBoundingClientRect()"
                box = self.browser.execute_script(script, selector)
                assert box["top"] >= 0 and box["bottom"] <= 384, box
                assert box["width"] > 250 and box["right"] <= 683, box
        finally:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def rgb_of(file):
    return np.array(Image.open(file).convert("RGB"))
