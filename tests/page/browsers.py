"""Headless browsers that show a page of `weft explain`."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By

ROOT = Path(__file__).resolve().parents[2]
WEFT = os.environ.get("WEFT", ROOT / "build/bin/weft")


def weft(*words, **more):
    return subprocess.run([WEFT, *words], check=True, capture_output=True, text=True, **more).stdout


def start(name):
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
        service = webdriver.firefox.service.Service(shutil.which("geckodriver"), log_path=os.devnull)
        return webdriver.Firefox(service=service, options=options)
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--blink-settings=preferredColorScheme=0"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options)


class BrowserTest(unittest.TestCase):
    """Runs in the browser that BROWSER names, in dark mode."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = start(os.environ.get("BROWSER", "chromium"))
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.execute_script("return window.errors ?? []"), [])

    def open(self, file, *flags, width=1300):
        page = self.folder / f"{self._testMethodName}.html"
        weft("explain", file, "-o", page, *flags)
        self.browser.set_window_size(width, 900)
        self.browser.get("about:blank")
        self.browser.get(page.as_uri())
        self.browser.execute_script(
            "window.errors = []; window.onerror = (message) => window.errors.push(message);"
            "addEventListener('copy', (event) => { window.copied = event.clipboardData.getData('text/plain'); })")
        return page

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def press(self, keys):
        webdriver.ActionChains(self.browser).send_keys(keys).perform()

    def choose(self, line):
        self.browser.execute_script("arguments[0].click()", self.find(f"#input [data-line='{line}']"))

    def copied(self, key):
        self.press(key)
        return self.browser.execute_script("return window.copied")

    def box(self, selector):
        return self.browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    def chosen_in_sight(self, pane):
        return self.browser.execute_script(
            "const outer = document.querySelector(arguments[0]).getBoundingClientRect();"
            "const shows = ({top}) => top >= Math.max(outer.top, 0) && top < Math.min(outer.bottom, innerHeight);"
            "return [...document.querySelectorAll(arguments[0] + ' .chosen')]"
            "  .filter((row) => shows(row.getBoundingClientRect())).map((row) => row.textContent).join('')", pane)
