// The function that one call of `jit` is building. C++ expressions become array ops, each at the line that wrote it.
#pragma once

#include "ir/builder.h"
#include "ir/support.h"
#include "runtime/weft.h"

namespace weft {

struct Tensor::Trace {
  using Attributes = std::function<NamedAttrs(Context&)>;

  Builder builder;
  /// By a Tensor's id; null once the region that defined it has ended.
  Values values = {};
  std::map<std::string, const SourceFile*> files = {};

  /// That of the operands' tensors, or else the one that this thread is building, moved to the first operand's line.
  static Trace& of(const std::vector<Operand>& operands);
  static Value valueOf(Tensor tensor);
  /// The element type that a number takes beside this operand.
  static DType typeOf(const Operand& operand);
  /// `array.NAME`, where each number has the element type of the tensors beside it.
  static Tensor apply(std::string_view name, const std::vector<Operand>& operands, const Attributes& attrs = {});
  /// `array.NAME` whose result has these extents, with those known only at run time as its last operands.
  static Tensor applyShaped(std::string_view name, const std::vector<Operand>& operands, const Extents& extents,
                            DType element, const Attributes& attrs = {});
  /// `array.slice`, or with `values`, `array.update`.
  static Tensor applySubscripts(const Operand& array, const std::vector<Subscript>& subscripts, const Operand* values);

  Tensor add(Value value);
  Value valueOf(const Operand& operand, std::optional<DType> beside = {});
  Tensor create(std::string_view name, const Values& operands, const Attributes& attrs = {}, Type written = {});
  void moveTo(CallSite site);
  /// Runs `build`, whose tensors end with it.
  Values inRegion(FunctionRef<Tensors()> build);
  /// Runs `build`, and gives its errors the present line and the words of C++.
  void atLine(FunctionRef<void()> build) const;
};

using Trace = Tensor::Trace;

}  // namespace weft
