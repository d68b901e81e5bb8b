// The products that ONNX Runtime's optimizers fuse with their neighbours.
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

Results fusedConvolution(const Node& node, Name /*name*/) {
  Expr y = node.as("Conv", {node[0], node[1], node.inputOr(2, {})})[0];
  if (node.has(3)) y = y + node.shaped(3, y.extents());
  const std::string activation = node.text("activation");
  const Reals parameters = node.reals("activation_params");
  const auto parameter = [&](int at) {
    require(at < count(parameters), node.op(), "lacks the 'activation_params' of {:.40}", activation);
    return parameters[at];
  };
  if (activation.empty()) return y;
  if (activation == "Clip") return min(max(y, parameter(0)), parameter(1));
  return activate(activation, y, [&](Name name, double /*otherwise*/) { return parameter(name == "alpha" ? 0 : 1); });
}

Results fusedGemm(const Node& node, Name /*name*/) {
  const Expr y = node.as("Gemm", {node[0], node[1], node.inputOr(2, {})})[0];
  if (node.text("activation").empty()) return y;
  return activate(node.text("activation"), y,
                  [&](Name name, double otherwise) { return node.real(str("activation_{}", name), otherwise); });
}

// `transBatch` moves the first axis behind those of the batch, and `trans` then swaps the last two.
Results fusedMatrixProduct(const Node& node, Name /*name*/) {
  const auto factor = [&](int slot, Name side) {
    Ints order = weft::iota(node[slot].rank());
    if (count(order) < 2) return node[slot];
    if (node.flag(str("transBatch{}", side))) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (node.flag(str("trans{}", side))) std::swap(order.end()[-2], order.back());
    return transpose(node[slot], order);
  };
  const Expr product = node.as("MatMul", {factor(0, "A"), factor(1, "B")})[0];
  return node.real("alpha", 1) == 1 ? product : product * node.real("alpha", 1);
}

constexpr Rule kFusedRules[] = {
    {"com.microsoft.FusedConv", {2, 4}, WEFT_WINDOW_ATTRS "group activation activation_params", fusedConvolution},
    {"com.microsoft.FusedGemm",
     {2, 3},
     "alpha beta transA transB activation activation_alpha activation_beta activation_gamma",
     fusedGemm},
    {"com.microsoft.FusedMatMul", 2, "alpha transA transB transBatchA transBatchB", fusedMatrixProduct},
};

}  // namespace

std::span<const Rule> fusedRules() { return kFusedRules; }

}  // namespace weft::onnx
