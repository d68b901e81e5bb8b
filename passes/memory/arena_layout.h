// Gives temporaries their places in one block of memory, as arithmetic on the extents.
#pragma once

#include "ir/index.h"

namespace weft {

/// An allocation, or a threaded loop with the allocations within it.
struct Temporary {
  Op* op;
  int64_t first;
  int64_t last;
  /// Bounds on its extents, or on the number of threads.
  Indices factors;
  /// The branches around it whose conditions are known on entry. Unless the call takes them all, it needs no memory.
  std::vector<const Region*> guards = {};
  std::vector<Temporary> inner = {};
  /// Where its slot starts, and how large that is.
  Value offset = {};
  Value room = {};
  /// For a threaded loop, the part of one thread.
  Value bytesEach = {};
};

/// Sets each buffer's slot, and returns the bytes of them all. The buffers come in the order of their first uses.
Value layOut(Builder& builder, std::vector<Temporary>& buffers);

}  // namespace weft
