"""Makes one long function of arith ops, of which some fold, some repeat an earlier op, and most stay."""

import random
from collections import deque
from collections.abc import Iterator

FOLDED_SHARE = 0.10
REPEATED_SHARE = 0.10

OPS = {"i32": ["addi", "muli", "xori", "subi"], "f32": ["addf", "mulf", "subf", "divf"]}
# An op, and the constant with which it gives back its other operand.
IDENTITIES = {"i32": [("addi", "0"), ("muli", "1")], "f32": [("mulf", "1.0"), ("divf", "1.0")]}
LITERALS = {"i32": ["3", "5", "7", "11"], "f32": ["0.5", "1.5", "2.5", "4.0"]}


class Chain:
    """Ops of one type. Each step uses the result of the one before it, so nothing is dead."""

    def __init__(self, element: str, draw: random.Random) -> None:
        self.element = element
        self.draw = draw
        self.count = 0
        self.last = f"%{element}_a"
        self.operands = deque([f"%{element}_b"], maxlen=32)
        self.expressions: deque[str] = deque(maxlen=32)
        self.lines: list[str] = []

    def define(self, expression: str) -> str:
        self.count += 1
        name = f"%{self.element}_{self.count}"
        self.lines.append(f"  {name} = arith.{expression} : {self.element}\n")
        return name

    def combine(self, operand: str) -> None:
        expression = f"{self.draw.choice(OPS[self.element])} {self.last}, {operand}"
        self.expressions.append(expression)
        self.last = self.define(expression)

    def add_lasting_op(self) -> None:
        previous = self.last
        self.combine(self.draw.choice(self.operands))
        self.operands.append(previous)

    def add_repeated_op(self) -> None:
        self.combine(self.define(self.draw.choice(self.expressions)))

    def add_identity(self) -> None:
        op, literal = self.draw.choice(IDENTITIES[self.element])
        self.last = self.define(f"{op} {self.last}, {self.define(f'constant {literal}')}")

    def add_constant_expression(self) -> None:
        left, right = (self.define(f"constant {literal}") for literal in self.draw.sample(LITERALS[self.element], 2))
        self.combine(self.define(f"{self.draw.choice(OPS[self.element])} {left}, {right}"))

    def step(self) -> list[str]:
        self.lines = []
        chance = self.draw.random()
        if chance < FOLDED_SHARE:
            self.draw.choice([self.add_identity, self.add_constant_expression])()
        elif chance < FOLDED_SHARE + REPEATED_SHARE and self.expressions:
            self.add_repeated_op()
        else:
            self.add_lasting_op()
        return self.lines


def function_lines(ops: int) -> Iterator[str]:
    draw = random.Random(0)
    integers, floats = Chain("i32", draw), Chain("f32", draw)
    yield "func.func @long(%i32_a: i32, %i32_b: i32, %f32_a: f32, %f32_b: f32) -> (i32, f32) {\n"
    while integers.count + floats.count < ops:
        yield from draw.choice([integers, floats]).step()
    yield f"  return {integers.last}, {floats.last} : i32, f32\n}}\n"
