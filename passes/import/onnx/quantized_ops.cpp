// What ONNX Runtime's quantizers write beyond ONNX's own ops. A quantized operand is three inputs in a row: its
// integers, its scale and its zero point.
#include "ir/dialects/weft.h"
#include "ir/ranges.h"
#include "passes/import/onnx/import.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// The `accuracy_level` of MatMulNBits that lets its data be rounded to bytes.
constexpr int64_t kAccuracyOfBytes = 4;

Expr realOperand(const Node& node, int slot) {
  return node.as("DequantizeLinear",
                 {node[slot], item(node[slot + 1]), node.has(slot + 2) ? item(node[slot + 2]) : Expr()})[0];
}

// With the scale in `slot` and the zero point in the next, or else a zero of the type of `like`.
Expr quantizedResult(const Node& node, Expr real, int slot, Expr like) {
  return quantized(real / item(node[slot]),
                   node.has(slot + 1) ? item(node[slot + 1]) : node.scope().number(0, like.element()));
}

Results quantizedUnary(const Node& node, Name name) {
  return quantizedResult(node, node.as(name, {realOperand(node, 0)})[0], 3, node[0]);
}

// These add the zero point before they round, which decides a tie the other way where it is odd.
Results quantizedBinary(const Node& node, Name name) {
  const Expr steps = broadcasting(name, {realOperand(node, 0), realOperand(node, 3)}) / item(node[6]);
  return cast(apply("roundeven", {node.has(7) ? steps + cast(item(node[7]), steps.element()) : steps}),
              node[0].element());
}

Results quantizedPool(const Node& node, Name name) {
  if (!node.flag("channels_last")) return quantizedUnary(node, name);
  const Expr x = realOperand(node, 0);
  const Expr pooled = node.as(name, {transpose(x, Ints{0, x.rank() - 1} + axesFrom(1, x.rank() - 1))})[0];
  return quantizedResult(node, transpose(pooled, Ints{0} + axesFrom(2, x.rank()) + Ints{1}), 3, node[0]);
}

// The attribute `opset` is that of the Softmax that it stands for. Before 13, that spans all axes from `axis` on.
Results quantizedSoftmax(const Node& node, Name /*name*/) {
  const Expr x = realOperand(node, 0);
  const int axis = x.axis(node.integer("axis", -1));
  return quantizedResult(node, softmax(x, node.integer("opset") < 13 ? axesFrom(axis, x.rank()) : Ints{axis}), 3,
                         node[0]);
}

Results quantizedConcat(const Node& node, Name /*name*/) {
  require(node.op()->numOperands() % 3 == 2, node.op(), "needs a scale and a zero point for each part");
  const Exprs parts = mapped(weft::iota(node.op()->numOperands() / 3), [&](int part) {
    return quantizedResult(node, realOperand(node, 2 + 3 * part), 0, node[2]);
  });
  return concat(parts, node.integer("axis"));
}

Results quantizedWhere(const Node& node, Name /*name*/) {
  return quantizedResult(node, broadcasting("where", {node[0], realOperand(node, 1), realOperand(node, 4)}), 7,
                         node[1]);
}

Expr scaledSums(Expr sums, Expr leftScale, Expr rightScale) {
  return cast(sums, leftScale.element()) * broadcasting("mul", {leftScale, rightScale});
}

Results integerProductToFloat(const Node& node, Name /*name*/) {
  const Expr sums = node.as("MatMulInteger", {node[0], node[1], node.inputOr(4, {}), node.inputOr(5, {})})[0];
  return plusBias(node, node.unstretched(scaledSums(sums, node[2], node[3]), sums), 6);
}

Results dynamicallyQuantizedProduct(const Node& node, Name /*name*/) {
  const Exprs left = node.as("DynamicQuantizeLinear", {node[0]});
  const Expr sums = node.as("MatMulInteger", {left[0], node[1], left[2], node.inputOr(3, {})})[0];
  return plusBias(node, node.unstretched(scaledSums(sums, left[1], node[2]), sums), 4);
}

// Without a scale for the result, that is float.
Results quantizedGemm(const Node& node, Name /*name*/) {
  const auto factor = [&](int slot, Name flag) {
    return transpose(node[slot], node.flag(flag) ? Ints{1, 0} : Ints{0, 1});
  };
  const Expr product = node.as("MatMulInteger", {factor(0, "transA"), factor(3, "transB"), item(node[2]), node[5]})[0];
  const Expr sums = node.has(6) ? node.unstretched(broadcasting("add", {product, node[6]}), product) : product;
  const Expr scale = node[4] * item(node[1]) * node.real("alpha", 1);
  const Expr real = cast(sums, scale.element());
  if (!node.has(7)) return real * perAxis(scale, real, 1);
  return quantized(real * perAxis(scale / item(node[7]), real, 1), item(node[8]));
}

// The fields of each byte along a new last axis, from the lowest bits up.
Expr fieldsOf(const Node& node, Expr bytes, int64_t bits) {
  const Expr shifts = iota(node.scope(), {8 / bits}, 0, bytes.element()) * static_cast<double>(bits);
  return apply("shr", {alignAt(bytes, 0, bytes.rank() + 1), shifts}) & static_cast<double>((1 << bits) - 1);
}

// The same within the last axis.
Expr unpackBits(const Node& node, Expr bytes, int64_t bits) {
  const Indices extents = bytes.extents();
  return reshape(fieldsOf(node, bytes, bits),
                 subrange(extents, 0, bytes.rank() - 1) + Indices{extents.back() * (8 / bits)});
}

// The greatest magnitude of each block along the last axis becomes 127 steps.
Expr roundedToBytes(const Node& node, Expr x, int64_t numBlocks, int64_t length) {
  const Expr blocks = reshape(x, subrange(x.extents(), 0, x.rank() - 1) + Indices{numBlocks, length});
  const Expr greatest = reduce(abs(blocks), "max", {-1}, true).named("greatest");
  const Expr stepsInOne = where(greatest > 0.0, double{INT8_MAX} / greatest, 0.0).named("steps_in_one");
  const Expr bytes = cast(apply("roundeven", {blocks * stepsInOne}), node.type(DType::I8)).named("bytes");
  return reshape(cast(bytes, x.element()) * (greatest / double{INT8_MAX}).named("step"), x.extents());
}

// Each column of the weights is cut into blocks along the sum, with a scale and a zero point for each.
Results blockQuantizedProduct(const Node& node, Name /*name*/) {
  const int64_t depth = node.integer("K");
  const int64_t columns = node.integer("N");
  const int64_t bits = node.integer("bits", 4);
  const int64_t block = node.integer("block_size");
  require(depth >= 1 && columns >= 1 && block >= 16 && std::has_single_bit<uint64_t>(block) && block <= INT32_MAX,
          node.op(), "needs a positive K and N, and a 'block_size' that is a power of two from 16 on");
  require(!node.has(4), node.op(), "with group indices is not supported");
  require(node[1].element().dtype() == DType::U8, node.op(), "needs weights of ui8");
  const int64_t blocks = ceilDiv(depth, block);
  const Type real = node[0].element();
  const Indices ofBlocks = {columns, blocks, 1, 1};
  const Expr steps = cast(fieldsOf(node, node.shaped(1, {columns, blocks, block * bits / 8}), bits), real);
  Expr zero = node.inputOr(3, node.scope().number(1 << (bits - 1), real));
  if (!zero.element().isFloat()) {
    const Expr packed = reshape(zero, Indices{columns, ceilDiv(blocks * bits, int64_t{8})});
    zero = cast(slice(unpackBits(node, packed, bits), 1, {.stop = blocks}), real);
  }
  const Expr weights = (steps - (node.has(3) ? reshape(zero, ofBlocks) : zero)) * reshape(node[2], ofBlocks);
  const Expr rows = reshape(weights, Indices{columns, blocks * block});
  checkEqual(node.scope().builder(), node[0].extent(-1), depth, "the data has {} columns, but K is {}");
  const Indices none(node[0].rank(), 0);
  Expr data = node[0];
  if (depth % block != 0)
    data =
        pad(data, none, subrange(none, 1) + Indices{blocks * block - depth}, "constant", node.scope().number(0, real));
  if (node.integer("accuracy_level", 0) == kAccuracyOfBytes) data = roundedToBytes(node, data, blocks, block);
  return plusBias(node, matmul(data, transpose(rows, {1, 0})), 5);
}

// What the 16 codes of bitsandbytes stand for, by `quant_type`: FP4, and NF4's quantiles of a normal distribution.
constexpr double kCodebooks[2][16] = {
    {0, 1.0 / 192, 2.0 / 3, 1, 1.0 / 3, 0.5, 1.0 / 6, 0.25, 0, -1.0 / 192, -2.0 / 3, -1, -1.0 / 3, -0.5, -1.0 / 6,
     -0.25},
    {-1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0, 0.0795803, 0.1609302,
     0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1}};

// The weights are one run of codes, high nibble first, with a scale for each block of that run.
Results codebookProduct(const Node& node, Name /*name*/) {
  const Indices extents = {node.integer("N"), node.integer("K")};
  require(node.integer("N") >= 1 && node.integer("K") >= 1 && node[1].element().dtype() == DType::U8, node.op(),
          "needs a positive K and N, and weights of ui8");
  const Index size = productOf(extents);
  const auto& values = kCodebooks[node.integer("quant_type")];
  const Expr codebook = node.scope().table({16}, node[0].element(), {std::begin(values), std::end(values)});
  const Expr pairs = slice(fieldsOf(node, node.shaped(1, {size.ceilDiv(2)}), 4), 1, {.step = -1});
  const Expr codes = slice(reshape(pairs, Indices{size.ceilDiv(2) * 2}), 0, {.stop = size});
  const Expr steps = take(codebook, cast(codes, node.type(DType::I32)), 0);
  const Expr weights = steps * perBlock(node, node[2], steps, 0, node.integer("block_size"));
  return {matmul(node[0], transpose(reshape(weights, extents), {1, 0}))};
}

// Where it can, it picks the rows first and decodes only those. Plain bytes hold fields along their last axis.
Results gatherQuantized(const Node& node, Name /*name*/) {
  const int picked = node[0].axis(node.integer("gather_axis", 0));
  const int blocked = node[0].axis(node.integer("quantize_axis", 1));
  const int64_t bits = node.integer("bits", 4);
  const bool holdsBytes = !node.attr(str("{}0", kNibbles));
  const bool picksFirst = picked != blocked && picked + 1 < node[0].rank();
  const auto rowsOf = [&](int slot) {
    require(node[slot].rank() == node[0].rank(), node.op(), "needs scales and zero points of its data's rank");
    return picksFirst ? take(node[slot], node[1], picked) : node[slot];
  };
  const Expr scales = widened(rowsOf(2));
  const auto integersOf = [&](int slot) {
    const Expr rows = rowsOf(slot);
    return cast(holdsBytes ? unpackBits(node, rows, bits) : unpackedInput(node, slot, rows), scales.element());
  };
  const Expr steps = integersOf(0);
  const int axis = picksFirst && blocked > picked ? blocked + node[1].rank() - 1 : blocked;
  const auto spread = [&](Expr parameter) {
    return perBlock(node, parameter, steps, axis, node.integer("block_size", 128));
  };
  const Expr centredSteps = node.has(3) ? steps - spread(slice(integersOf(3), -1, {.stop = scales.extent(-1)}))
                                        : steps - (holdsBytes ? 1 << (bits - 1) : 0);
  const Expr real = cast(centredSteps * spread(scales), node[2].element());
  return picksFirst ? real : take(real, node[1], picked);
}

constexpr Rule kQuantizedRules[] = {
    {"com.microsoft.DynamicQuantizeMatMul", {3, 5}, "", dynamicallyQuantizedProduct},
    {"com.microsoft.GatherBlockQuantized", {3, 4}, "bits=2|4|8 block_size gather_axis quantize_axis", gatherQuantized},
    {"com.microsoft.MatMulBnb4", 3, "K N block_size quant_type=0|1 transB=1 training_mode", codebookProduct},
    {"com.microsoft.MatMulIntegerToFloat", {4, 7}, "", integerProductToFloat},
    {"com.microsoft.MatMulNBits", {3, 6}, "K N bits=2|4|8 block_size accuracy_level", blockQuantizedProduct},
    {"com.microsoft.QGemm", {6, 9}, "alpha transA transB", quantizedGemm},
    {"com.microsoft.QLinearAdd", {7, 8}, "", quantizedBinary, "add"},
    {"com.microsoft.QLinearAveragePool",
     {4, 5},
     WEFT_WINDOW_ATTRS "ceil_mode count_include_pad channels_last",
     quantizedPool,
     "AveragePool"},
    {"com.microsoft.QLinearConcat", atLeast(5), "axis", quantizedConcat},
    {"com.microsoft.QLinearGlobalAveragePool", 5, "channels_last", quantizedPool, "GlobalAveragePool"},
    {"com.microsoft.QLinearLeakyRelu", {4, 5}, "alpha", quantizedUnary, "LeakyRelu"},
    {"com.microsoft.QLinearMul", {7, 8}, "", quantizedBinary, "mul"},
    {"com.microsoft.QLinearSigmoid", {4, 5}, "", quantizedUnary, "Sigmoid"},
    {"com.microsoft.QLinearSoftmax", 5, "axis opset", quantizedSoftmax},
    {"com.microsoft.QLinearWhere", 9, "", quantizedWhere},
};

}  // namespace

std::span<const Rule> quantizedRules() { return kQuantizedRules; }

Expr unpackedInput(const Node& node, int slot, Expr bytes) {
  const Ints packing = node.integers(str("{}{}", kNibbles, slot));
  if (packing.empty()) return bytes;
  require(packing.size() == 2 && bytes.element().dtype() == DType::U8, node.op(), "needs bytes for its input {}", slot);
  const Expr fields = slice(unpackBits(node, bytes, 4), -1, {.stop = packing[0]});
  return packing[1] == 0 ? fields : cast((fields + 8.0) & 15.0, node.type(DType::I8)) - 8.0;
}

Expr perBlock(const Node& node, Expr parameter, Expr x, int64_t axis, int64_t block) {
  require(block >= 1 && parameter.rank() == x.rank(), node.op(),
          "needs a positive 'block_size', and parameters of its data's rank");
  Indices extents = x.extents();
  extents[x.axis(axis)] = x.extent(axis).ceilDiv(block);
  for (int own = 0; own < x.rank(); ++own) {
    checkEqual(
        x.builder(), parameter.extent(own), extents[own],
        str("axis {} of {} has the extent {{}}, but a block size of {} needs {{}}", own, parameter.name(), block));
  }
  const int own = x.axis(axis);
  const int64_t length = std::min(block, std::max<int64_t>(1, mostOf(x.extent(own))));
  Ints axes = weft::iota(x.rank() + 1);
  std::erase(axes, own + 1);
  Indices repeated = extents;
  repeated.insert(repeated.begin() + own + 1, length);
  extents[own] = extents[own] * length;
  const Expr whole = reshape(reindex(parameter, AffineMap::projection(x.rank() + 1, axes), repeated), extents);
  return extents[own] == x.extent(own) ? whole : slice(whole, own, {.stop = x.extent(own), .isInRange = true});
}

}  // namespace weft::onnx
