// The ops of weft's own dialect: processors, run-time checks and the arena.
#pragma once

#include "ir/index.h"

namespace weft {

/// Stops the call unless the condition holds. Each `{}` in the message stands for one of the numbers.
/// A condition that is known to fail outside any loop or branch is an Error right away. `kind` is one of those below.
void buildCheck(Builder& builder, Value condition, std::string_view message, const Indices& numbers,
                std::string_view kind = {});
/// On a check: it is about an index, not about extents, and fails with another status.
inline constexpr std::string_view kChecksIndex = "index";
/// On a check: it is about memory, and fails with the status for that.
inline constexpr std::string_view kChecksMemory = "memory";
/// On a check: it establishes what range analysis assumes, and so is not to be proved by that.
inline constexpr std::string_view kPremise = "premise";
/// Checks that two indices are equal, unless they are known to be. The message gets both.
void checkEqual(Builder& builder, const Index& left, const Index& right, std::string_view message);
/// The message with the numbers in place of its `{}`s.
std::string fillMessage(std::string message, const std::vector<std::string>& numbers);
/// `%name` for a value that has one, for use in messages.
std::string describe(Value value);

/// `weft.proc_id` or `weft.num_procs`.
Value queryProcessor(Builder& builder, std::string_view opName, std::string_view name);
/// The `weft.on_processors` around the op that has processors of this name, and the name's position there.
std::pair<Op*, int> findGrid(const Op* op, const std::string& name);

/// Whether there is a `weft.check` within the op.
inline bool holdsCheck(Op* op) { return !op->collect("weft.check").empty(); }

}  // namespace weft
