#include "passes/schedule/choose_schedule.h"

#include "passes/schedule/passes.h"
#include "passes/schedule/remarks.h"

namespace weft {

void chooseSchedule(Op* module, const PassOptions& options) {
  const Target target = Target::named(options.text("target", "native"));
  if (options.flag("shuffles")) return scheduleShuffles(module, target);
  options.flag("loops")
      ? scheduleLoops(module, target)
      : scheduleStructuredOps(module, target, Target::named(options.text("tiles-for", std::string(target.name))));
  options.flag("loops") ? remarkOnSerialLoops(module) : remarkOnTemporaries(module);
}

}  // namespace weft
