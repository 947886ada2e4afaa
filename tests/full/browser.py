"""Drives the HTML report in a headless browser."""
import itertools
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.firefox.service import Service as FirefoxService

from harness import CACHE, wait_until

SIZES = {"desktop": (1280, 800), "phone": (390, 740)}
SETUPS = list(itertools.product(["chromium", "firefox"], SIZES, ["light", "dark"]))

CHROMIUM_FLAGS = [
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    *(["no-sandbox"] if os.geteuid() == 0 else []),
]

# True if the middle of the element's first line is on the screen, and nothing covers it.
IS_IN_VIEW = """
    const box = arguments[0].getClientRects()[0];
    const top = box && document.elementFromPoint(box.x + box.width / 2, box.y + Math.min(box.height / 2, 10));
    return Boolean(top) && arguments[0].contains(top);"""


def start_chromium(width, height, scheme, profile):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*CHROMIUM_FLAGS, f"user-data-dir={profile}"]:
        options.add_argument("--" + flag)
    driver = webdriver.Chrome(service=ChromeService(shutil.which("chromedriver")), options=options)
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    return driver


def start_firefox(width, height, scheme, profile):
    # Firefox's own style sheet keeps a window wider than a phone.
    (profile / "chrome").mkdir()
    (profile / "chrome/userChrome.css").write_text(
        ":root { min-width: 0 !important; } toolbox { display: none; }"
    )
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for word in ["-headless", "-profile", str(profile)]:
        options.add_argument(word)
    options.set_preference("toolkit.legacyUserProfileCustomizations.stylesheets", True)
    options.set_preference("layout.css.prefers-color-scheme.content-override", int(scheme == "light"))
    options.set_preference("network.dns.disabled", True)
    service = FirefoxService(str(CACHE / "geckodriver/bin/geckodriver"), log_path=os.devnull)
    driver = webdriver.Firefox(service=service, options=options)
    driver.set_window_size(width, height)
    driver.set_window_size(width, 2 * height - driver.execute_script("return innerHeight"))
    return driver


class Page:
    def __init__(self, browser, size, scheme, profile):
        start = {"chromium": start_chromium, "firefox": start_firefox}[browser]
        self.driver = start(*SIZES[size], scheme, profile)
        self.size = size
        self.scheme = scheme

    def open(self, path, state=""):
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{state}")
        self.run("window.errors = []; addEventListener('error', (event) => errors.push(event.message))")
        assert self.text("#status")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        """The page follows its address in a later task than the one that changed it."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        assert not self.run("return window.errors")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression):
        return self.run(
            f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})", selector
        )

    def texts(self, selector):
        return self.each(selector, "node.textContent.trim()")

    def text(self, selector):
        return self.texts(selector)[0]

    def is_in_view(self, selector):
        return self.run(IS_IN_VIEW, self.find(selector))

    def click(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", self.find(selector))
        self.find(selector).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def search(self, words):
        self.find("#search").send_keys(words)
        self.settle()

    def choose(self, facet, value):
        """On a phone the filters are folded at first."""
        if not self.find("#filters").get_attribute("open"):
            self.click("#filters > summary")
        self.click(f"[name={facet}][value={value}]")

    def show_results(self):
        """On a phone the details cover the results."""
        if self.size == "phone":
            self.click("#close")

    def wait_for(self, selector, texts):
        wait_until(lambda: self.texts(selector) == texts, seconds=10)

    @property
    def focus(self):
        return self.driver.switch_to.active_element
