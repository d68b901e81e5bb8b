// The attributes whose names start with `weft.`. weft_attrs.cpp declares what each holds, and the verifier checks that.
#pragma once

#include "../op.h"

namespace weft {

/// On an argument: the function never writes this memref.
inline constexpr std::string_view kReadOnly = "weft.readonly";
/// On an argument: `least`, `most` and `typical` list a number for each axis, or one for an index. A `typical` of 0
/// says nothing.
inline constexpr std::string_view kAxes = "weft.axes";
/// On an argument: the position of the result that becomes its value in the next call.
inline constexpr std::string_view kState = "weft.state";
/// On an argument of bytes: C passes it as `void*`. It is "state" or "workspace".
inline constexpr std::string_view kBlock = "weft.block";
/// On a function with a workspace: the private function that gives its size, and a bound on that for one thread.
inline constexpr std::string_view kWorkspace = "weft.workspace";
inline constexpr std::string_view kWorkspaceBytes = "weft.workspace_bytes";
/// On a function: the private function that gives the `?` extents of its results.
inline constexpr std::string_view kExtents = "weft.extents";
/// On a result: the axes whose extents depend on the contents of arrays. The function for extents only bounds them.
inline constexpr std::string_view kFromData = "weft.from_data";
/// On a private function: it is the form that several layers share, and its callers provide its arena.
inline constexpr std::string_view kLayer = "weft.layer";
/// On a private function that gives indices: C++ gets them as the fields of one struct.
inline constexpr std::string_view kSizes = "weft.sizes";
/// On a function: its first two arguments are a processor's id and the number of processors.
inline constexpr std::string_view kSpmd = "weft.spmd";

/// On a loop or structured op: one line on what it computes or how it is tiled, its comment in generated code.
inline constexpr std::string_view kNote = "weft.note";
/// On `affine.apply`: it stays a variable of its own, and is not composed into the maps that use it.
inline constexpr std::string_view kVariable = "weft.variable";
/// On `scf.parallel`: its iterations run on OpenMP threads.
inline constexpr std::string_view kThreads = "weft.threads";
/// Beside `weft.threads`: each iteration is the whole share of one thread.
inline constexpr std::string_view kTripPerThread = "weft.trip_per_thread";
/// On `scf.parallel`: its iterations may share vector instructions.
inline constexpr std::string_view kSimd = "weft.simd";
/// On `scf.for`: how many trips the host compiler is asked to unroll.
inline constexpr std::string_view kUnroll = "weft.unroll";
/// On `scf.if`: the host compiler must not turn it into masked instructions.
inline constexpr std::string_view kKeepBranch = "weft.keep_branch";
/// On `arith.mulf`: the host compiler must not contract it with an addition.
inline constexpr std::string_view kRounded = "weft.rounded";
/// On `scf.for`: why it is serial, in words.
inline constexpr std::string_view kDependence = "weft.dependence";
/// On `scf.for`: its structured ops are the sweeps of a stencil, which stay whole for `tile-time-steps`.
inline constexpr std::string_view kTimeSteps = "weft.time_steps";
/// On `scf.for`: each trip updates a row of its own, so its structured ops stay whole for `parallelize-rows`.
inline constexpr std::string_view kRowLoop = "weft.row_loop";
/// On `weft.on_processors`: the processors take turns, since they do not work in place. On `scf.parallel`, a
/// structured op or an insert: it gets no threads, and no tiles. On `scf.for`: it stays as it is written.
inline constexpr std::string_view kSerial = "weft.serial";

/// On a structured op: each result takes its terms in the order of the loops.
inline constexpr std::string_view kOrdered = "weft.ordered";
/// On an op that `linalg-tile=scheduled` computes within the tiles of its consumer.
inline constexpr std::string_view kFused = "weft.fused";
/// On a structured op: its loops from the outermost in.
inline constexpr std::string_view kInterchange = "weft.interchange";
/// On a structured op: how many results it computes side by side, so that they share what they read. If its innermost
/// loop is parallel, how many steps of its reduction that loop takes at once.
inline constexpr std::string_view kUnrollAndJam = "weft.unroll_and_jam";
/// On the step of a sum of paired products: each factor fits 10 bits, and the sum 30.
inline constexpr std::string_view kHeadroom = "weft.headroom";
/// On a contraction: its body decodes narrow weights, which are not to be stored at their full width.
inline constexpr std::string_view kDecodes = "weft.decodes";
/// On a contraction: it seldom runs, so short code counts for more than speed.
inline constexpr std::string_view kCold = "weft.cold";
/// On a `linalg.tiled_loop`: each processor gets neighbouring tiles, whatever method the others are distributed by.
inline constexpr std::string_view kInBlocks = "weft.in_blocks";
/// On a `linalg.tiled_loop` that is distributed cyclically: its processors may take each trip as they become free.
inline constexpr std::string_view kDynamic = "weft.dynamic";
/// On a `linalg.tiled_loop` over the tiles of a wave or a phase, for its picture: the lag from one row or step to the
/// next, their number in a tile, and its diagonals, or 0 for time steps.
inline constexpr std::string_view kSkew = "weft.skew";
/// On the op that writes a result of an SPMD function: the callers share its tiles.
inline constexpr std::string_view kSpmdResult = "weft.spmd_result";

/// The dictionaries of a schedule.
inline constexpr std::string_view kTiles = "weft.tiles";
inline constexpr std::string_view kRegisters = "weft.registers";
inline constexpr std::string_view kVectors = "weft.vectors";

/// Throws an Error at the op for a `weft.` attribute or field that is not declared, or holds something else.
void verifyWeftAttrs(const Op* op, Attr attrs);

}  // namespace weft
