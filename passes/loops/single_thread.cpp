// Leaves a program that starts no thread. Processors that the user asked for take turns.
#include "passes/loops/passes.h"

namespace weft {

void runOnOneThread(Op* module, const PassOptions& /*options*/) {
  for (Op* op : module->collect()) {
    if (op->is("weft.on_processors")) op->setAttr(kSerial, Attr::unit(op->context()));
    if (op->attr(kThreads)) op->setAttr(kThreads, {});
    if (!op->is("weft.num_threads")) continue;
    Rewriter rewriter(op);
    rewriter.replace(op, rewriter.index(1));
  }
}

}  // namespace weft
