// What the function for a loop nest is called, and what its call says, in the terms of the user's program or model.
#pragma once

#include "passes/legalize/nests.h"

namespace weft {

/// `conv3x3_relu`, after the ops that the nest comes from, or else after the array that it writes. Where an op
/// takes several nests, both go into the name.
std::string nameOfNest(const Ops& nest, bool isOneOfSeveral = false);
/// `Conv 'stem' + Relu -> [1, 56, 56, 32]` for the nodes of a model, and else the nest's own comment.
std::string noteOfNest(const Ops& nest);

}  // namespace weft
