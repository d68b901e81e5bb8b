"""Tries the page of `weft explain` in a headless browser. Run by `tools/slow-checks page`."""
import re
import unittest

from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from browsers import ROOT, BrowserTest, weft

CLASSIFIER = ROOT / "examples/generated/classifier.mlir"
MODEL = ROOT / "examples/digits/digits.onnx"


def chain(length):
    """Layers that do not fuse, and are all of one form."""
    kind = "tensor<64x64xf32>"
    steps = "".join(f"  %x{at + 1} = array.matmul %x{at}, %w\n" for at in range(length))
    return f"func.func @f(%x0: {kind}, %w: {kind}) -> {kind} {{\n{steps}  return %x{length} : {kind}\n}}\n"


def line_of(file, word):
    return next(at for at, line in enumerate(file.read_text().splitlines(), 1) if word in line)


class Page(BrowserTest):
    def test_reasons_stand_beside_their_line(self):
        self.open(CLASSIFIER)
        self.assertIn("vectorized", self.text(f"#input [data-line='{line_of(CLASSIFIER, 'array.matmul')}']"))
        self.assertIn("runs on threads, in tiles of", self.text("#input"))
        self.assertIn("is fused", self.text("#input"))

    def test_a_line_is_followed_into_the_source(self):
        self.open(CLASSIFIER)
        self.find(f"#input [data-line='{line_of(CLASSIFIER, 'array.tanh')}']").click()
        self.assertIn("tanh", self.chosen_in_sight("#cpp"))
        self.press("o")
        self.assertIn("tanh", self.text("#cpp"))
        self.assertNotIn("class Arena", self.text("#cpp"))

    def test_copies_are_what_weft_prints(self):
        self.open(CLASSIFIER)
        self.assertEqual(self.copied("c"), weft("emit", CLASSIFIER))
        self.assertRegex(self.text("#status"), r"^Copied the C\+\+, \d+ lines$")
        self.find("#passes [data-stage='1']").click()
        self.find("#removed").click()
        weft("opt", "-", input=self.copied("c"))
        self.assertRegex(self.text("#status"), r"^Copied the IR after [\w-]+, ")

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
            self.open(file, width=500)
            for _ in range(5):
                self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 500)
                self.assertGreater(self.find("section:not([hidden])").size["height"], 300)
                self.press("v")

    def test_dark_mode_is_light_on_dark(self):
        self.open(CLASSIFIER)
        text, page = (sum(map(int, re.findall(r"\d+", self.find("body").value_of_css_property(name))[:3]))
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
        self.assertTrue(self.chosen_in_sight("#input") and self.chosen_in_sight("#cpp"))
        self.press("o")
        self.assertIn("sum00 +=", self.text("#cpp"), "the function that it shares with other lines")

    def test_a_model_starts_from_its_layers(self):
        page = self.open(MODEL)
        row = self.browser.find_element(By.XPATH, "//*[@id='layers']//tr[td[2]='Conv']")
        self.assertRegex(row.text, r"(?s)x\d+x\d+xf32.*\d%.*Relu")
        row.find_element(By.CSS_SELECTOR, "[data-view=cpp]").click()
        self.assertIn("in registers", self.text("#cpp"))
        self.assertNotIn("class Arena", self.text("#cpp"))
        self.assertNotRegex(page.read_text(), r'0x[0-9A-Fa-f]{24}|(\d\.\d{5,}f?\]*, \[*-?){3}')
        self.browser.back()
        WebDriverWait(self.browser, 10).until(lambda _: self.find("#layers").is_displayed())

    def test_a_narrow_window_shows_the_code_of_the_chosen_line(self):
        self.open(CLASSIFIER, width=500)
        self.choose(line_of(CLASSIFIER, "array.tanh"))
        self.assertIn("tanh", self.chosen_in_sight("#cpp"))

    def test_the_passes_that_change_a_line_are_marked(self):
        self.open(CLASSIFIER)
        self.assertEqual(self.texts(".touched"), [])
        for word, expected in (("array.matmul", True), ("array.tanh", False)):
            self.choose(line_of(CLASSIFIER, word))
            marked = self.texts(".touched > :first-child")
            self.assertIn("lower-array", marked)
            self.assertEqual("register-tile" in marked, expected)


if __name__ == "__main__":
    unittest.main()
