// Stands in for the importers in a build with WEFT_IMPORTERS=OFF. Their ops are then unknown like any others.
#include "passes/import/onnx/import.h"
#include "passes/import/passes.h"
#include "runtime/onnx/model.h"

namespace weft {

void importOnnx(Op* /*module*/, Evaluator /*evaluate*/) {}
void importDaphne(Op* /*module*/, const PassOptions& /*options*/) {}

namespace onnx {

Strings obstaclesOf(const Op* op) { return {str("'{}', since it is built without its importers", op->name())}; }
Strings externalFiles(std::string_view /*bytes*/, const std::string& /*fileName*/) { return {}; }

Op* readModel(Context& /*context*/, std::string_view /*bytes*/, const std::string& fileName,
              const Strings& /*outputs*/) {
  fail("cannot read the model '{}': weft is built without its importers", fileName);
}

}  // namespace onnx
}  // namespace weft
