"""Headless Chromium, which can reach no host but 127.0.0.1."""

import json
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless",
    "--no-sandbox",  # which root cannot have
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1200,1000",
]


@contextmanager
def chromium(*more_flags):
    options = webdriver.ChromeOptions()
    for flag in [*FLAGS, *more_flags]:
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # With both programs named, Selenium does not look for any to download.
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "run deploy/install-deps.sh test"
    options.binary_location = browser
    with webdriver.Chrome(options=options, service=Service(driver)) as session:
        yield session


def requested_urls(session):
    """Since the last call."""
    events = [json.loads(entry["message"])["message"] for entry in session.get_log("performance")]
    return [
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    ]
