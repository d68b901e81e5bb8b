// The `schedule` stage. Needs: ops with their destinations. Leaves: the same ops, with the attributes of
// `ir/dialects/schedules.h`.
#pragma once

#include "passes/pass.h"

namespace weft {

void chooseSchedule(Op* module, const PassOptions& options);

}  // namespace weft
