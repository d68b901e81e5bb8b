// The built-in passes, given the interpreter to fold constants with.
#include "ir/dialects/func.h"
#include "ir/support.h"
#include "passes/pipeline.h"
#include "runtime/interpreter/interpreter.h"

namespace weft {
namespace {

Attr interpret(const Ops& ops, Value value) {
  Context& context = value.type().context();
  Builder builder(context, *Region::create(context), {});
  const Function function = Function::create(builder, "constant", {});
  builder.insertAtEnd(function.body());
  Mapping copies;
  for (const Op* op : ops) builder.clone(op, copies);
  builder.create("func.return", {copies(value)});
  try {
    const Array result = Interpreter(function).run({})[0];
    if (value.type().isScalar()) return Attr::number(value.type(), result.at(0));
    return Attr::dense(Type::tensor(result.shape(), value.type().element()),
                       {static_cast<const char*>(result.data()), static_cast<size_t>(result.numBytes())});
  } catch (const Error&) {
    return {};  // the program reports it, if it ever gets there
  }
}

}  // namespace

PassRegistry::PassRegistry() : passes_(builtinPasses(interpret)) {}

}  // namespace weft
