"""Tries the page of `weft explain` in a headless Chromium. Run by `tools/slow-checks page`."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
WEFT = os.environ.get("WEFT", ROOT / "build/bin/weft")
CLASSIFIER = ROOT / "examples/generated/classifier.mlir"
MODEL = ROOT / "examples/digits/digits.onnx"


def chain(length):
    """Layers that do not fuse, and are all of one form."""
    kind = "tensor<64x64xf32>"
    steps = "".join(f"  %x{at + 1} = array.matmul %x{at}, %w\n" for at in range(length))
    return f"func.func @f(%x0: {kind}, %w: {kind}) -> {kind} {{\n{steps}  return %x{length} : {kind}\n}}\n"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync"] + ["--no-sandbox"] * (os.geteuid() == 0)
        for flag in flags:
            options.add_argument(flag)
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)
        cls.browser.execute_cdp_cmd("Browser.grantPermissions",
                                    {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})

    def tearDown(self):
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"], [])

    def open(self, file, width=1300, scheme="light"):
        page = self.folder / f"{self._testMethodName}.html"
        subprocess.run([WEFT, "explain", file, "-o", page], check=True, capture_output=True)
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.browser.get(page.as_uri())
        return page

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def press(self, keys):
        webdriver.ActionChains(self.browser).send_keys(keys).perform()

    def copied(self, key):
        self.press(key)
        WebDriverWait(self.browser, 10).until(lambda _: self.text("#status"))
        return self.browser.execute_async_script("navigator.clipboard.readText().then(arguments[0])")

    def is_in_sight(self, pane, selector):
        outer, inner = (self.browser.execute_script("return arguments[0].getBoundingClientRect()", self.find(each))
                        for each in (pane, f"{pane} {selector}"))
        return outer["top"] <= inner["top"] < outer["bottom"]

    def line_of(self, file, word):
        return next(at for at, line in enumerate(file.read_text().splitlines(), 1) if word in line)

    def test_reasons_stand_beside_their_line(self):
        self.open(CLASSIFIER)
        self.assertIn("vectorized", self.text(f"#input [data-line='{self.line_of(CLASSIFIER, 'array.matmul')}']"))
        self.assertIn("runs on threads, in tiles of", self.text("#input"))
        self.assertIn("is fused", self.text("#input"))

    def test_a_line_is_followed_into_the_source(self):
        self.open(CLASSIFIER)
        self.find(f"#input [data-line='{self.line_of(CLASSIFIER, 'array.tanh')}']").click()
        self.assertTrue(self.is_in_sight("#cpp", ".chosen"))
        self.press("o")
        self.assertIn("tanh", self.text("#cpp"))
        self.assertNotIn("class Arena", self.text("#cpp"))

    def test_copies_are_what_weft_prints(self):
        self.open(CLASSIFIER)
        self.assertEqual(self.copied("c"), subprocess.check_output([WEFT, "emit", CLASSIFIER], text=True))
        self.find("#passes [data-stage='1']").click()
        self.find("#removed").click()
        subprocess.run([WEFT, "opt", "-"], input=self.copied("c"), text=True, check=True, capture_output=True)

    def test_keys_move_and_a_link_comes_back(self):
        self.open(CLASSIFIER)
        self.press("j" * 9 + "k[[[]")
        line, facts = self.text("#input .chosen"), self.text("#facts")
        self.assertEqual(self.find("#input .chosen").get_attribute("data-line"), "8")
        link = self.copied("l")
        self.press("[jv")
        self.assertTrue(self.find("#tiles").is_displayed())
        for between in (None, "about:blank"):
            if between:
                self.browser.get(between)
            self.browser.get(link)
            WebDriverWait(self.browser, 10).until(lambda _: self.find("#ir").is_displayed())
            self.assertEqual((self.text("#input .chosen"), self.text("#facts")), (line, facts))

    def test_a_narrow_window_does_not_scroll_sideways(self):
        for file in (CLASSIFIER, MODEL):
            self.open(file, width=380)
            for _ in range(5):
                self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 380)
                self.assertGreater(self.find("section:not([hidden])").size["height"], 300)
                self.press("v")

    def test_dark_mode_is_light_on_dark(self):
        self.open(CLASSIFIER, scheme="dark")
        text, page = (sum(map(int, self.find("body").value_of_css_property(name)[5:].split(",")[:3]))
                      for name in ("color", "background-color"))
        self.assertGreater(text - page, 500)

    def test_long_lines_and_special_names_stay_text(self):
        comment = "// <img src=x onerror=alert(1)> </script> é \"\\ " + "wide " * 100000
        self.open(self.write("a <b>&'.mlir", f"{comment}\r\n{chain(1)}"))
        self.assertTrue(self.text("#file").endswith("a <b>&'.mlir"))
        self.assertTrue(self.text("#input .row").startswith(comment[:60]))
        self.assertEqual(self.browser.find_elements(By.TAG_NAME, "img"), [])
        self.assertLess(self.find("#input").size["width"], 600)

    def test_a_long_program_is_drawn_where_it_is_looked_at(self):
        page = self.open(self.write("long.mlir", chain(400)))
        self.assertLess(page.stat().st_size, 10e6)
        self.assertLess(len(self.browser.find_elements(By.CSS_SELECTOR, ".row")), 1000)
        self.browser.get(page.as_uri() + "#view=cpp&line=390")
        WebDriverWait(self.browser, 10).until(lambda _: self.browser.find_elements(By.CSS_SELECTOR, "#cpp .chosen"))
        self.assertTrue(self.is_in_sight("#input", ".chosen") and self.is_in_sight("#cpp", ".chosen"))
        self.press("o")
        self.assertIn("sum00 +=", self.text("#cpp"), "the function that it shares with other lines")

    def test_a_model_starts_from_its_layers(self):
        page = self.open(MODEL)
        row = self.browser.find_element(By.XPATH, "//*[@id='layers']//tr[td[2]='Conv']")
        self.assertRegex(row.text, r"(?s)x\d+x\d+xf32.*Relu.*\d [KM]?B")
        row.find_element(By.CSS_SELECTOR, "[data-view=cpp]").click()
        self.assertIn("in registers", self.text("#cpp"))
        self.assertNotIn("class Arena", self.text("#cpp"))
        self.assertNotRegex(page.read_text(), r'0x[0-9A-Fa-f]{24}|(\d\.\d{5,}f?\]*, \[*-?){3}')


if __name__ == "__main__":
    unittest.main()
