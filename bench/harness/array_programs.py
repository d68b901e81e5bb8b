"""Programs on whole arrays that are more than a chain or a product, most also as the C that one would write."""

from typing import Any

from harness.arrays import Tensor, integers
from harness.programs import Program


def blur(side: int) -> Program:
    """The mean of 3 neighbours across, and then down."""
    def formula(xp: Any, x: Any) -> Any:
        across = x[:, :-2] + x[:, 1:-1] + x[:, 2:]
        return (across[:-2] + across[1:-1] + across[2:]) * 0.111

    return Program(
        "blur", {"x": Tensor((side + 2, side + 2))}, Tensor((side, side)),
        body="""
            %ninth = arith.constant 0.111 : f32
            %beside = array.windows %x {axes = [1], sizes = [3]}
            %across = array.reduce_sum %beside {axes = [2]}
            %above = array.windows %across {axes = [0], sizes = [3]}
            %total = array.reduce_sum %above {axes = [2]}
            %result = array.mul %total, %ninth""",
        formula=formula,
        c=f"""
            enum {{ N = {side} }};
            static float across[N + 2][N];
            void kernel(const float x[restrict][N + 2], float y[restrict][N]) {{
              for (int i = 0; i < N + 2; ++i)
                for (int j = 0; j < N; ++j) across[i][j] = x[i][j] + x[i][j + 1] + x[i][j + 2];
              for (int i = 0; i < N; ++i)
                for (int j = 0; j < N; ++j) y[i][j] = (across[i][j] + across[i + 1][j] + across[i + 2][j]) * 0.111f;
            }}""")


def histogram(length: int) -> Program:
    def formula(xp: Any, pixels: Any) -> Any:
        levels = pixels.astype("int32")
        return xp.bincount(levels, **{"minlength" if xp.__name__ == "numpy" else "length": 256})

    return Program(
        "histogram", {"pixels": Tensor((length,), "ui8", integers(0, 255))}, Tensor((256,), "i64"),
        body="""
            %zeros = arith.constant dense<0> : tensor<256xi64>
            %one = arith.constant 1 : i64
            %result = array.scatter %zeros, %pixels, %one {axis = 0, combine = "add"}""",
        formula=formula, tolerance=0,
        c=f"""
            void kernel(const unsigned char* restrict pixels, long* restrict counts) {{
              for (int level = 0; level < 256; ++level) counts[level] = 0;
              for (int at = 0; at < {length}; ++at) ++counts[pixels[at]];
            }}""")


def gravity(bodies: int) -> Program:
    """The pull on each body, from all the others."""
    def formula(xp: Any, places: Any) -> Any:
        offsets = places - places[:, None]
        squares = (offsets * offsets).sum(axis=2, keepdims=True) + 0.01
        return (offsets / (squares * xp.sqrt(squares))).sum(axis=1)

    return Program(
        "gravity", {"places": Tensor((bodies, 3))}, Tensor((bodies, 3)),
        body=f"""
            %softening = arith.constant 0.01 : f32
            %own = array.reshape %places : tensor<{bodies}x1x3xf32>
            %offsets = array.sub %places, %own
            %parts = array.mul %offsets, %offsets
            %near = array.reduce_sum %parts {{axes = [2], keepdims = true}}
            %squares = array.add %near, %softening
            %distances = array.sqrt %squares
            %cubes = array.mul %squares, %distances
            %pulls = array.div %offsets, %cubes
            %result = array.reduce_sum %pulls {{axes = [1]}}""",
        formula=formula, tolerance=1e-4,
        c=f"""
            void kernel(const float p[restrict][3], float pull[restrict][3]) {{
              for (int i = 0; i < {bodies}; ++i) {{
                float sum[3] = {{0}};
                for (int j = 0; j < {bodies}; ++j) {{
                  float d[3], square = 0.01f;
                  for (int k = 0; k < 3; ++k) d[k] = p[j][k] - p[i][k], square += d[k] * d[k];
                  for (int k = 0; k < 3; ++k) sum[k] += d[k] / (square * __builtin_sqrtf(square));
                }}
                for (int k = 0; k < 3; ++k) pull[i][k] = sum[k];
              }}
            }}""")


def running_totals(rows: int, columns: int) -> Program:
    matrix = Tensor((rows, columns))
    return Program(
        "running_totals", {"x": matrix}, matrix, "%result = array.cumsum %x {axis = 1}",
        formula=lambda xp, x: xp.cumsum(x, axis=1),
        c=f"""
            void kernel(const float x[restrict][{columns}], float y[restrict][{columns}]) {{
              for (int i = 0; i < {rows}; ++i) {{
                float total = 0;
                for (int j = 0; j < {columns}; ++j) y[i][j] = total += x[i][j];
              }}
            }}""")


def sorted_rows(rows: int, columns: int) -> Program:
    matrix = Tensor((rows, columns))
    return Program("sorted_rows", {"x": matrix}, matrix, "%result = array.sort %x {axis = 1}",
                   formula=lambda xp, x: xp.sort(x, axis=1), tolerance=0)


def spectra(rows: int, length: int) -> Program:
    """The power of each frequency, in each row."""
    return Program(
        "spectra", {"x": Tensor((rows, length))}, Tensor((rows, length // 2 + 1)),
        body="""
            %waves = array.rfft %x
            %squares = array.mul %waves, %waves
            %result = array.reduce_sum %squares {axes = [2]}""",
        formula=lambda xp, x: xp.abs(xp.fft.rfft(x)) ** 2, tolerance=1e-4)


def set_bits(length: int) -> Program:
    """How many bits of each number are set, by a loop whose trips depend on the number."""
    def formula(xp: Any, numbers: Any) -> Any:
        return sum(numbers.astype("int32") >> bit & 1 for bit in range(31))

    vector = Tensor((length,), "i32", integers(0, 1 << 30))
    return Program(
        "set_bits", {"numbers": vector}, vector,
        body=f"""
            %zero = arith.constant 0 : i32
            %one = arith.constant 1 : i32
            %result = tensor.generate {{
            ^bb0(%i: index):
              %number = tensor.extract %numbers[%i] : tensor<{length}xi32>
              %end:2 = scf.while (%rest = %number, %count = %zero) : (i32, i32) -> (i32, i32) {{
                %is_left = arith.cmpi ne, %rest, %zero : i32
                scf.condition(%is_left) %rest, %count : i32, i32
              }} do {{
              ^bb0(%rest: i32, %count: i32):
                %bit = arith.andi %rest, %one : i32
                %more = arith.addi %count, %bit : i32
                %half = arith.shrui %rest, %one : i32
                scf.yield %half, %more : i32, i32
              }}
              tensor.yield %end#1 : i32
            }} : tensor<{length}xi32>""",
        formula=formula, tolerance=0,
        c=f"""
            void kernel(const unsigned* restrict numbers, int* restrict counts) {{
              for (int i = 0; i < {length}; ++i) {{
                int count = 0;
                for (unsigned rest = numbers[i]; rest != 0; rest >>= 1) count += rest & 1;
                counts[i] = count;
              }}
            }}""")
