// The named structured ops: a row for each, from which its maps and its body follow.
#include "ir/dialects/named_ops.h"

#include "ir/dialects/array.h"
#include "ir/support.h"

namespace weft {
namespace {

// Loops are in MLIR's order. d, h and w count windows, and l, i and j run within one. The quantized ops take two zero
// points, and the second input of a pooling gives only the extents of its window.
// clang-format off
constexpr NamedOp kNamedOps[] = {
    {"linalg.dot", 2, "+product", "k", "k,k,"},
    {"linalg.matvec", 2, "+product", "mk", "mk,k,m"},
    {"linalg.matmul", 2, "+product", "mnk", "mk,kn,mn"},
    {"linalg.batch_matmul", 2, "+product", "bmnk", "bmk,bkn,bmn"},
    {"weft.dot", 2, "+product", "k", "k,k,"},
    {"weft.matvec", 2, "+product", "mk", "mk,k,m"},
    {"weft.matmul", 2, "+product", "mnk", "mk,kn,mn"},
    {"linalg.vecmat", 2, "+product", "nk", "k,kn,n"},
    {"linalg.batch_matvec", 2, "+product", "bmk", "bmk,bk,bm"},
    {"linalg.batch_vecmat", 2, "+product", "bnk", "bk,bkn,bn"},
    {"linalg.batch_reduce_matmul", 2, "+product", "bmnk", "bmk,bkn,mn"},
    {"linalg.mmt4d", 2, "+product", "MNKmnk", "MKmk,NKnk,MNmn"},
    {"linalg.batch_mmt4d", 2, "+product", "bMNKmnk", "bMKmk,bNKnk,bMNmn"},
    {"linalg.quantized_matmul", 4, "+product", "mnk", "mk,kn,,,mn"},
    {"linalg.quantized_batch_matmul", 4, "+product", "bmnk", "bmk,bkn,,,bmn"},
    {"linalg.contract", 2, "+product"},

    {"linalg.conv_1d", 2, "+product", "wj", "(wj),j,w"},
    {"linalg.conv_2d", 2, "+product", "hwij", "(hi)(wj),ij,hw"},
    {"linalg.conv_3d", 2, "+product", "dhwlij", "(dl)(hi)(wj),lij,dhw"},
    {"linalg.conv_1d_nwc_wcf", 2, "+product", "nwfjc", "n(wj)c,jcf,nwf"},
    {"linalg.conv_1d_ncw_fcw", 2, "+product", "nfwcj", "nc(wj),fcj,nfw"},
    {"linalg.conv_2d_nhwc_hwcf", 2, "+product", "nhwfijc", "n(hi)(wj)c,ijcf,nhwf"},
    {"linalg.conv_2d_nhwc_hwcf_q", 4, "+product", "nhwfijc", "n(hi)(wj)c,ijcf,,,nhwf"},
    {"linalg.conv_2d_nhwc_fhwc", 2, "+product", "nhwfijc", "n(hi)(wj)c,fijc,nhwf"},
    {"linalg.conv_2d_nhwc_fhwc_q", 4, "+product", "nhwfijc", "n(hi)(wj)c,fijc,,,nhwf"},
    {"linalg.conv_2d_nchw_fchw", 2, "+product", "nfhwcij", "nc(hi)(wj),fcij,nfhw"},
    {"linalg.conv_2d_nchw_fchw_q", 4, "+product", "nfhwcij", "nc(hi)(wj),fcij,,,nfhw"},
    {"linalg.conv_2d_ngchw_fgchw", 2, "+product", "ngfhwcij", "ngc(hi)(wj),fgcij,ngfhw"},
    {"linalg.conv_2d_ngchw_gfchw", 2, "+product", "ngfhwcij", "ngc(hi)(wj),gfcij,ngfhw"},
    {"linalg.conv_2d_ngchw_gfchw_q", 4, "+product", "ngfhwcij", "ngc(hi)(wj),gfcij,,,ngfhw"},
    {"linalg.conv_2d_nhwgc_gfhwc", 2, "+product", "nhwgfijc", "n(hi)(wj)gc,gfijc,nhwgf"},
    {"linalg.conv_2d_nhwgc_gfhwc_q", 4, "+product", "nhwgfijc", "n(hi)(wj)gc,gfijc,,,nhwgf"},
    {"linalg.conv_3d_ndhwc_dhwcf", 2, "+product", "ndhwflijc", "n(dl)(hi)(wj)c,lijcf,ndhwf"},
    {"linalg.conv_3d_ndhwc_dhwcf_q", 4, "+product", "ndhwflijc", "n(dl)(hi)(wj)c,lijcf,,,ndhwf"},
    {"linalg.conv_3d_ncdhw_fcdhw", 2, "+product", "nfdhwclij", "nc(dl)(hi)(wj),fclij,nfdhw"},
    {"linalg.depthwise_conv_1d_nwc_wc", 2, "+product", "nwcj", "n(wj)c,jc,nwc"},
    {"linalg.depthwise_conv_1d_ncw_cw", 2, "+product", "nwcj", "nc(wj),cj,ncw"},
    {"linalg.depthwise_conv_1d_nwc_wcm", 2, "+product", "nwcmj", "n(wj)c,jcm,nwcm"},
    {"linalg.depthwise_conv_2d_nhwc_hwc", 2, "+product", "nhwcij", "n(hi)(wj)c,ijc,nhwc"},
    {"linalg.depthwise_conv_2d_nhwc_hwc_q", 4, "+product", "nhwcij", "n(hi)(wj)c,ijc,,,nhwc"},
    {"linalg.depthwise_conv_2d_nchw_chw", 2, "+product", "nhwcij", "nc(hi)(wj),cij,nchw"},
    {"linalg.depthwise_conv_2d_nhwc_hwcm", 2, "+product", "nhwcmij", "n(hi)(wj)c,ijcm,nhwcm"},
    {"linalg.depthwise_conv_2d_nhwc_hwcm_q", 4, "+product", "nhwcmij", "n(hi)(wj)c,ijcm,,,nhwcm"},
    {"linalg.depthwise_conv_3d_ndhwc_dhwc", 2, "+product", "ndhwlijc", "n(dl)(hi)(wj)c,lijc,ndhwc"},
    {"linalg.depthwise_conv_3d_ncdhw_cdhw", 2, "+product", "ndhwlijc", "nc(dl)(hi)(wj),clij,ncdhw"},
    {"linalg.depthwise_conv_3d_ndhwc_dhwcm", 2, "+product", "ndhwmlijc", "n(dl)(hi)(wj)c,lijcm,ndhwcm"},

    {"linalg.pooling_nwc_sum", 2, "+add", "nwcj", "n(wj)c,j,nwc"},
    {"linalg.pooling_nwc_max", 2, "+max_signed", "nwcj", "n(wj)c,j,nwc"},
    {"linalg.pooling_nwc_min", 2, "+min_signed", "nwcj", "n(wj)c,j,nwc"},
    {"linalg.pooling_nwc_max_unsigned", 2, "+max_unsigned", "nwcj", "n(wj)c,j,nwc"},
    {"linalg.pooling_nwc_min_unsigned", 2, "+min_unsigned", "nwcj", "n(wj)c,j,nwc"},
    {"linalg.pooling_ncw_sum", 2, "+add", "ncwj", "nc(wj),j,ncw"},
    {"linalg.pooling_ncw_max", 2, "+max_signed", "ncwj", "nc(wj),j,ncw"},
    {"linalg.pooling_nhwc_sum", 2, "+add", "nhwcij", "n(hi)(wj)c,ij,nhwc"},
    {"linalg.pooling_nhwc_max", 2, "+max_signed", "nhwcij", "n(hi)(wj)c,ij,nhwc"},
    {"linalg.pooling_nhwc_min", 2, "+min_signed", "nhwcij", "n(hi)(wj)c,ij,nhwc"},
    {"linalg.pooling_nhwc_max_unsigned", 2, "+max_unsigned", "nhwcij", "n(hi)(wj)c,ij,nhwc"},
    {"linalg.pooling_nhwc_min_unsigned", 2, "+min_unsigned", "nhwcij", "n(hi)(wj)c,ij,nhwc"},
    {"linalg.pooling_nchw_sum", 2, "+add", "nchwij", "nc(hi)(wj),ij,nchw"},
    {"linalg.pooling_nchw_max", 2, "+max_signed", "nchwij", "nc(hi)(wj),ij,nchw"},
    {"linalg.pooling_ndhwc_sum", 2, "+add", "ndhwclij", "n(dl)(hi)(wj)c,lij,ndhwc"},
    {"linalg.pooling_ndhwc_max", 2, "+max_signed", "ndhwclij", "n(dl)(hi)(wj)c,lij,ndhwc"},
    {"linalg.pooling_ndhwc_min", 2, "+min_signed", "ndhwclij", "n(dl)(hi)(wj)c,lij,ndhwc"},

    {"linalg.fill", 1, "copy"}, {"linalg.copy", 1, "copy"},
    {"linalg.abs", 1, "abs"}, {"linalg.ceil", 1, "ceil"}, {"linalg.erf", 1, "erf"}, {"linalg.exp", 1, "exp"},
    {"linalg.floor", 1, "floor"}, {"linalg.log", 1, "log"}, {"linalg.negf", 1, "negf"}, {"linalg.round", 1, "round"},
    {"linalg.reciprocal", 1, "reciprocal"}, {"linalg.rsqrt", 1, "rsqrt"}, {"linalg.sqrt", 1, "sqrt"},
    {"linalg.square", 1, "square"}, {"linalg.tanh", 1, "tanh"},
    {"linalg.add", 2, "add"}, {"linalg.sub", 2, "sub"}, {"linalg.mul", 2, "mul"}, {"linalg.div", 2, "div"},
    {"linalg.div_unsigned", 2, "div_unsigned"}, {"linalg.max", 2, "max_signed"}, {"linalg.min", 2, "min_signed"},
    {"linalg.powf", 2, "powf"}, {"linalg.select", 3, "select"},
    {"linalg.elementwise", -1}, {"linalg.map", -1},
    {.name = "linalg.reduce", .numInputs = -1, .list = "dimensions"},
    {.name = "linalg.broadcast", .numInputs = 1, .body = "copy", .list = "dimensions"},
    {.name = "linalg.transpose", .numInputs = 1, .body = "copy", .list = "permutation"},
};
constexpr int kNumPlainProducts = 4;

struct ElementFunction {
  std::string_view name;
  int arity;
  std::string_view onFloats;
  std::string_view onIntegers = {};
  std::string_view onBools = {};
};

constexpr ElementFunction kFunctions[] = {
    {"abs", 1, "math.absf"}, {"ceil", 1, "math.ceil"}, {"erf", 1, "math.erf"}, {"exp", 1, "math.exp"},
    {"floor", 1, "math.floor"}, {"log", 1, "math.log"}, {"negf", 1, "arith.negf"}, {"round", 1, "math.round"},
    {"rsqrt", 1, "math.rsqrt"}, {"sqrt", 1, "math.sqrt"}, {"tanh", 1, "math.tanh"}, {"powf", 2, "math.powf"},
    {"reciprocal", 1, "arith.divf"}, {"square", 1, "arith.mulf"},
    {"add", 2, "arith.addf", "arith.addi", "arith.ori"}, {"sub", 2, "arith.subf", "arith.subi"},
    {"mul", 2, "arith.mulf", "arith.muli", "arith.andi"}, {"div", 2, "arith.divf", "arith.divsi"},
    {"div_unsigned", 2, "", "arith.divui"},
    {"max_signed", 2, "arith.maximumf", "arith.maxsi", "arith.maxsi"},
    {"min_signed", 2, "arith.minimumf", "arith.minsi", "arith.minsi"},
    {"max_unsigned", 2, "", "arith.maxui", "arith.maxui"}, {"min_unsigned", 2, "", "arith.minui", "arith.minui"},
    {"select", 3, "arith.select", "arith.select", "arith.select"},
};
// clang-format on

Value applyFunction(Builder& builder, std::string_view name, Values operands) {
  const ElementFunction* function = findNamed(kFunctions, name);
  if (!function) fail("there is no elementwise kind '{:.40}'{}", name, suggest(name, namesOf(kFunctions)));
  const Type type = operands.back().type();
  const std::string_view op = type.isFloat()  ? function->onFloats
                              : type.isBool() ? function->onBools
                                              : function->onIntegers;
  if (op.empty() || count(operands) != function->arity) fail("'{}' cannot work on ({})", name, join(typesOf(operands)));
  if (name == "square") operands.push_back(operands[0]);
  if (name == "reciprocal") operands.insert(operands.begin(), builder.constant(type, 1));
  return builder.make(op, operands);
}

// As MLIR's named ops convert: a true i1 is -1 unless it is unsigned, and a number becomes its lowest bit.
Value convert(Builder& builder, Value element, Type to, bool isUnsigned) {
  const Type from = element.type();
  const Type wide = builder.type(DType::I64);
  const Value bits = toSignless(builder, element);
  if (from == to) return bits;
  if (isUnsigned && from.isFloat() != to.isFloat())
    return builder.make(to.isFloat() ? "arith.uitofp" : "arith.fptoui", {bits}, signless(to));
  if (isUnsigned && from.isInteger() && to.isInteger() && bitWidth(from.dtype()) < bitWidth(to.dtype()))
    return builder.make("arith.extui", {bits}, signless(to));
  if (from.isBool()) return convertNumber(builder, builder.make("arith.extsi", {element}, wide), wide, to);
  if (to.isBool()) return builder.make("arith.trunci", {convert(builder, element, wide, false)}, to);
  return convertNumber(builder, bits, from, to);
}

int64_t stepOf(const Op* op, std::string_view attr, int window, int numWindows) {
  const Attr steps = op ? op->attr(attr) : Attr();
  if (!steps) return 1;
  const bool fits =
      steps.is(AttrKind::Dense) && steps.type().element().isInteger() && steps.type().numElements() == numWindows;
  require(fits && steps.element(window).asInt() > 0, op, "needs '{}' to be dense<> with {}", attr,
          counted(numWindows, "positive integer"));
  return steps.element(window).asInt();
}

Iteration describeLetters(const NamedOp& named, const Op* op) {
  const auto loopOf = [&](char letter) { return AffineExpr::dim(indexOf(named.loops, letter)); };
  const auto numWindows = static_cast<int>(std::ranges::count(named.axes, '('));
  AffineMaps maps = {{count(named.loops)}};
  for (int at = 0, window = 0; at < count(named.axes); ++at) {
    const char letter = named.axes[at];
    if (letter == ',') {
      maps.push_back({count(named.loops)});
    } else if (letter == '(') {
      maps.back().results.push_back(loopOf(named.axes[at + 1]) * stepOf(op, "strides", window, numWindows) +
                                    loopOf(named.axes[at + 2]) * stepOf(op, "dilations", window, numWindows));
      ++window;
      at += 3;
    } else {
      maps.back().results.push_back(loopOf(letter));
    }
  }
  return {maps, {}};
}

// A loop for each axis of the array that has the most.
Iteration describeList(const NamedOp& named, const Op* op) {
  const Ints& listed = op->intsAttr(named.list);
  const int numOutputs = op->body().back()->numOperands();
  const bool reduces = named.body.empty();
  const int rank = op->operand(reduces ? 0 : 1).type().rank();
  Ints others = iota(rank);
  std::erase_if(others, [&](int64_t axis) { return contains(listed, axis); });
  const bool permutes = named.list == "permutation";
  require(count(listed) + count(others) == rank && (!permutes || others.empty()), op,
          "needs '{}' to list {} of its {} axes once", named.list, permutes ? "each" : "some", rank);
  if (permutes) others = positionsIn(listed, rank);
  const auto [whole, part] = std::pair(AffineMap::identity(rank), AffineMap::projection(rank, others));
  return {AffineMaps(op->numOperands() - numOutputs, reduces ? whole : part) +
              AffineMaps(numOutputs, reduces ? part : whole),
          {}};
}

// The loops that the output has are the parallel ones.
Iteration withKinds(Iteration iteration) {
  const AffineMap& output = iteration.maps.back();
  iteration.isParallel =
      mapped(iota(output.numDims), [&](int64_t loop) { return output.usesDim(static_cast<int>(loop)); });
  return iteration;
}

}  // namespace

std::span<const NamedOp> namedOps() { return kNamedOps; }

const NamedOp* findNamedOp(std::string_view name) { return findNamed(kNamedOps, name); }

std::string_view namedContraction(const AffineMaps& maps) {
  for (const NamedOp& named : namedOps().first(kNumPlainProducts)) {
    if (describeLetters(named, nullptr).maps == maps) return named.name;
  }
  return "";
}

Iteration NamedOp::describe(const Op* op) const {
  if (!loops.empty()) return withKinds(describeLetters(*this, op));
  if (!list.empty()) return withKinds(describeList(*this, op));
  if (body.starts_with('+'))
    return withKinds(
        {mapped(op->attr("indexing_maps", AttrKind::Array).items(), [](Attr map) { return map.map(); }), {}});
  return withKinds({elementwiseMaps(op->operands()), {}});
}

AffineMaps elementwiseMaps(const Values& operands) {
  const int rank = operands.back().type().rank();
  return mapped(operands,
                [&](Value operand) { return operand.type().isScalar() ? AffineMap{rank} : AffineMap::identity(rank); });
}

Region* NamedOp::buildBody(Builder& builder, const OpState& state) const {
  const std::string& kind = state.attr("kind").text();
  const std::string function = body.empty() ? replaceAll(kind.substr(kind.find('<') + 1), ">", "") : std::string(body);
  const bool isUnsigned = function.ends_with("unsigned") || state.attr("cast").text().ends_with("<cast_unsigned>");
  return builder.region(elementTypes(state.operands), "linalg.yield", [&](const Values& elements) -> Values {
    const Type type = elements.back().type();
    const auto input = [&](int at) { return convert(builder, elements[at], type, isUnsigned); };
    const auto factor = [&](int at) {
      return numInputs == 4 ? applyFunction(builder, "sub", {input(at), input(at + 2)}) : input(at);
    };
    if (function == "copy" && elements[0].type() == type) return {elements[0]};
    Value result;
    if (function == "copy") {
      result = input(0);
    } else if (function == "+product") {
      const Value product = applyFunction(builder, "mul", {factor(0), factor(1)});
      result = applyFunction(builder, "add", {toSignless(builder, elements.back()), product});
    } else if (function.starts_with('+')) {
      result = applyFunction(builder, function.substr(1), {toSignless(builder, elements.back()), input(0)});
    } else {
      result = applyFunction(builder, function, subrange(elements, 0, count(elements) - 1));
      if (result.type() != type) fail("'{}' gives {}, but its output holds {}", name, result.type(), type);
    }
    return {builder.make("builtin.unrealized_conversion_cast", {result}, type)};
  });
}

}  // namespace weft
