"""Compares what the page of `weft explain` says with the source, the header and a run."""
import re
import unittest

from selenium.webdriver.common.by import By

from browsers import ROOT, BrowserTest, weft

EXAMPLES = ROOT / "examples/generated"


def constant(name, shape):
    kind = f"tensor<{'x'.join(map(str, shape))}xf32>"
    values = 1
    for extent in shape:
        values *= extent
    bits = "".join(f"0000{at % 8}03E" for at in range(values))
    return f'%{name} = "onnx.Constant"() {{value = dense<"0x{bits}"> : {kind}}} : () -> {kind}'


CHANNELS = ", ".join(["tensor<32xf32>"] * 4)
MODEL = f"""func.func @f(%x: tensor<1x16x40x40xf32>) -> (tensor<*xf32>, tensor<*xf32>) {{
  {constant("w", (32, 16, 3, 3))}
  {constant("b", (32,))}
  {constant("v", (8, 32, 1, 1))}
  %conv = "onnx.Conv"(%x, %w) {{pads = [1, 1, 1, 1]}} : (tensor<1x16x40x40xf32>, tensor<32x16x3x3xf32>) -> tensor<*xf32>
  %norm = "onnx.BatchNormalization"(%conv, %b, %b, %b, %b) : (tensor<*xf32>, {CHANNELS}) -> tensor<*xf32>
  %same = "onnx.Identity"(%norm) : (tensor<*xf32>) -> tensor<*xf32>
  %mix = "onnx.Conv"(%same, %v) : (tensor<*xf32>, tensor<8x32x1x1xf32>) -> tensor<*xf32>
  %parts:2 = "onnx.Split"(%mix) {{axis = 1, num_outputs = 2}} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return %parts#0, %parts#1 : tensor<*xf32>, tensor<*xf32>
}}
"""

# Each tile writes the number of the processor that runs it, on a grid of 2 x 3 x 2.
OWNERS = """func.func @f() -> memref<4x6x2xindex> {
  %owners = memref.alloc() : memref<4x6x2xindex>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  linalg.tiled_loop (%i, %j, %k) = (%c0, %c0, %c0) to (%c4, %c6, %c2) step (%c1, %c1, %c1)
      distribution["z", "y", "x"] {
    %z = weft.proc_id "z"
    %y = weft.proc_id "y"
    %x = weft.proc_id "x"
    %id = affine.apply affine_map<(z, y, x) -> ((z * 3 + y) * 2 + x)>(%z, %y, %x)
    memref.store %id, %owners[%i, %j, %k] : memref<4x6x2xindex>
    linalg.yield
  }
  return %owners : memref<4x6x2xindex>
}
"""


class Truth(BrowserTest):
    def layers(self):
        titles = [title.rstrip(" \u25be") for title in self.texts("#table th")]
        rows = self.browser.find_elements(By.CSS_SELECTOR, "#table tr[data-line]")
        cells = [[cell.text for cell in row.find_elements(By.TAG_NAME, "td")] for row in rows]
        return {row[0]: dict(zip(titles, row)) for row in cells}

    def test_a_line_that_is_merged_into_an_expression_marks_that(self):
        file = self.write("merged.mlir", """func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
          %0 = array.sqrt %a
          %1 = array.abs %b
          %2 = array.sub %0, %1
          return %2 : tensor<?xf32>
        }""")
        self.open(file)
        for line, code in ((2, "sqrt"), (3, "fabs")):
            self.choose(line)
            marked = self.texts("#cpp .chosen")
            self.assertIn(code, "".join(marked))
            self.assertFalse([row for row in marked if "thread" in row or "for (" in row])

    def test_no_line_marks_the_thread_loop_of_another(self):
        for file in (EXAMPLES / "classifier.mlir", EXAMPLES / "triangle.mlir"):
            self.open(file)
            self.press("o")
            marking = []
            for line in range(1, len(file.read_text().splitlines()) + 1):
                self.choose(line)
                marking += [line] * ("thread < num_threads" in self.text("#cpp") or "on_threads(" in self.text("#cpp"))
            self.assertEqual(len(marking), 1, file.name)

    def test_each_line_that_computes_says_what_became_of_it(self):
        for file in (EXAMPLES / "classifier.mlir", self.write("model.mlir", MODEL)):
            self.open(file)
            for row in self.texts("#input .row"):
                if re.search(r'= (array\.|"onnx\.(?!Constant))', row):
                    self.assertRegex(row, "runs on (threads|one thread), with|has no code of its own")
                self.assertNotRegex(row, r"all x|candidate|or ragged")

    def test_shapes_are_those_of_all_results(self):
        self.open(self.write("model.mlir", MODEL))
        shapes = {layer["Op"]: layer["Shape"] for layer in self.layers().values()}
        self.assertEqual(shapes["BatchNormalization"], "1x32x40x40xf32")
        self.assertEqual(shapes["Split"], "1x4x40x40xf32, 1x4x40x40xf32")

    def test_the_arena_is_that_of_the_header(self):
        file = self.write("model.mlir", MODEL)
        weft("emit", file, "--threads", "1", "--header", self.folder / "model.h")
        stated = int(re.search(r"one arena of (\d+) bytes", (self.folder / "model.h").read_text())[1])
        self.open(file, "--threads", "1")
        self.assertIn(f"an arena of {stated / 1e3:.1f} KB", self.text("#table p"))

    def test_threads_are_those_of_the_source(self):
        file = self.write("model.mlir", MODEL)
        for flags, answer in (((), "yes"), (("--threads", "1"), "no")):
            self.open(file, *flags)
            self.assertEqual("_threads" in weft("emit", file, *flags), answer == "yes")
            self.assertEqual(self.layers()["conv"]["Threads"], answer)
            self.assertIn("runs on threads" if answer == "yes" else "runs on one thread",
                          self.text("#input [data-line='5'] .reason"))

    def test_layers_sort_by_their_work_and_filter(self):
        self.open(self.write("model.mlir", MODEL))
        self.find("[data-sort='3']").click()
        shares = {name: float(layer["Work"].rstrip("%") or 0) for name, layer in self.layers().items()}
        self.assertEqual(list(shares.values()), sorted(shares.values(), reverse=True))
        self.assertAlmostEqual(sum(shares.values()), 100, delta=0.5)
        self.assertGreater(shares["conv"], 5 * shares["mix"])
        self.find("#filter").send_keys("conv")
        self.assertEqual(list(self.layers()), ["conv", "mix"])

    def test_a_folded_layer_leads_to_the_one_that_took_it_in(self):
        for name, host, line in (("norm", "conv", "5"), ("same", "mix", "8")):
            self.open(self.write("model.mlir", MODEL))
            self.assertEqual(self.layers()[name]["Fused with"], f"taken in by {host}")
            self.browser.find_element(By.XPATH, f"//tr[td[1]='{name}']//*[@data-view='cpp']").click()
            self.assertEqual(self.find("#input .chosen").get_attribute("data-line"), line)
            self.assertIn("in registers", self.text("#cpp"))

    def test_owners_are_those_that_a_run_records(self):
        file, grid = self.write("owners.mlir", OWNERS), "--distribute=procs=z:2,y:3,x:2"
        recorded = re.findall(r"\d+", weft("run", file, grid).split("=", 1)[1])
        self.open(file, grid)
        self.find("nav [data-view=tiles]").click()
        tiles = [re.findall(r"\d+", title) for title in self.texts("#tiles rect title")]
        self.assertEqual(len(tiles), 24)
        for i, j, owner in tiles:
            self.assertEqual(owner, recorded[(int(i) * 6 + int(j)) * 2])

    def test_skewed_tiles_have_their_wave_and_owner(self):
        cases = ROOT / "tests/cases/passes"
        for name, flag, expected in [
            # 11 rows in blocks of 4, and 19 columns with a lag of 1 in tiles of 8 diagonals.
            ("tile-wavefronts", "tile-sizes=4,8", ["wave 0, from block 0 on processor 0",
                                                   "wave 2, from block 1 on processor 1"]),
            ("tile-time-steps", "steps=2 rows=4", ["phase 0, from row -4 on processor 0",
                                                   "phase 1, from row 32 on processor 1"]),
        ]:
            text = (cases / f"{name}.mlir").read_text().split("// -----")[0]
            self.open(self.write(f"{name}.mlir", text), f"--{name}={flag}", "--threads", "2")
            self.find("nav [data-view=tiles]").click()
            self.assertLessEqual(set(expected), set(self.texts("#tiles polygon title")))

    def test_each_of_many_processors_has_a_colour_of_its_own(self):
        self.open(self.write("owners.mlir", OWNERS), "--distribute=procs=z:4,y:6")
        self.find("nav [data-view=tiles]").click()
        colours = self.browser.execute_script(
            "return [...document.querySelectorAll('#tiles title')]"
            ".map((tile) => getComputedStyle(tile.parentNode).fill)")
        self.assertEqual(len(set(colours)), 24)


if __name__ == "__main__":
    unittest.main()
