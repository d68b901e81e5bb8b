// clip, relu and sigmoid.
#include "ir/dialects/array/composite.h"

namespace weft::nd {
namespace {

Expr buildSigmoid(const Call& call) {
  requireAccepted(call.name(), Accepts::Floats, call[0].element());
  return sigmoid(call[0]);
}

constexpr Composite kActivationOps[] = {
    {"array.clip", 3, "", [](const Call& call) { return min(max(call[0], call[1]), call[2]); }},
    {"array.relu", 1, "", [](const Call& call) { return max(call[0], 0.0); }},
    {"array.sigmoid", 1, "", buildSigmoid}};

}  // namespace

std::span<const Composite> activationOps() { return kActivationOps; }

Expr sigmoid(Expr x) { return 1.0 / (1.0 + exp(-x)); }

}  // namespace weft::nd
