#include "passes/legalize/blocks.h"

namespace weft {

Value addBlock(Function function, std::string_view role, int64_t bytes) {
  Context& context = function.op()->context();
  int position = function.op()->attr(kSpmd) ? 2 : 0;
  while (position < function.body().numArguments() && function.argumentAttr(position, kBlock)) ++position;
  const Value block = function.insertArgument(position, Type::memref({bytes}, Type::of(context, DType::I8)));
  function.setArgumentAttr(position, kBlock, Attr::string(context, role));
  return block.named(role);
}

std::vector<SizeParameter> sizeParametersOf(Function function) {
  std::vector<SizeParameter> parameters;
  for (Value argument : function.body().arguments()) {
    if (function.argumentAttr(argument.position(), kBlock)) continue;
    if (!argument.type().isArray()) parameters.push_back({argument});
    for (int axis = 0; axis < argument.type().rank(); ++axis) {
      if (argument.type().shape()[axis] == dynamic) parameters.push_back({argument, axis});
    }
  }
  return parameters;
}

}  // namespace weft
