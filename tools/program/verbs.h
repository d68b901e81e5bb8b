// Each verb throws an Error where it fails, and then leaves existing output files as they were.
#pragma once

#include "tools/program/invocation.h"

namespace weft {

void optVerb(const Invocation& invocation);
void emitVerb(const Invocation& invocation);
void buildVerb(const Invocation& invocation);
void runVerb(const Invocation& invocation);
void benchVerb(const Invocation& invocation);
void explainVerb(const Invocation& invocation);

/// What `--dim` says, or its default.
int64_t assumedExtent(const Invocation& invocation);
/// The arrays that `-i` names, or else random ones that the kernel accepts. A state is reset.
Arrays argumentsFor(const Invocation& invocation, const Kernel& kernel);
/// One of many calls that are timed. A state that has run full is reset first.
void callAnew(const Kernel& kernel, const Arguments& results, const Arguments& arguments, const Arrays& inputs);
/// From here on, a fault in generated code ends the program with a message and the status 1.
void reportCrashesOfKernel();

}  // namespace weft
