// What the function for a loop nest is called, and what its call says, in the terms of the user's program or model.
#pragma once

#include "ir/op.h"

namespace weft {

/// False for a nest that only fills an array.
bool readsMemory(Op* nest);
/// `conv3x3_relu`, after the ops that the nest comes from, or else after the array that it writes. Where an op
/// takes several nests, both go into the name.
std::string nameOfNest(Op* nest, bool isOneOfSeveral = false);
/// `Conv 'stem' + Relu -> [1, 56, 56, 32]` for the nodes of a model, and else the nest's own comment.
std::string noteOfNest(Op* nest);

}  // namespace weft
