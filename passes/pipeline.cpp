#include "passes/pipeline.h"

#include "passes/algebra/passes.h"
#include "passes/buffer/passes.h"
#include "passes/cleanup/passes.h"
#include "passes/destinations/passes.h"
#include "passes/import/passes.h"
#include "passes/layout/passes.h"
#include "passes/legalize/passes.h"
#include "passes/loops/passes.h"
#include "passes/lower/passes.h"
#include "passes/lower/shorthand.h"
#include "passes/memory/passes.h"
#include "passes/nests/passes.h"
#include "passes/schedule/passes.h"
#include "passes/schedule/schedule.h"
#include "passes/tile/passes.h"
#include "passes/transform/passes.h"
#include "passes/vector/passes.h"
#include "target/target.h"

namespace weft {

std::vector<PassDef> builtinPasses(Evaluator evaluate) {
  const auto withInterpreter = [evaluate](void (*pass)(Op*, Evaluator)) {
    return [=](Op* module, const PassOptions&) { pass(module, evaluate); };
  };
  // clang-format off
  return {
    {"import-onnx", "Turns ONNX ops into array ops", withInterpreter(importOnnx)},
    {"import-daphne", "Turns DAPHNE's elementwise ops into array ops", importDaphne},
    {"refuse-unknown-ops", "Names all the ops that weft lacks in one error", refuseUnknownOps},

    {"lower-shorthand", "Expands ops such as tensor.pad, scf.while and scf.forall",
     [](Op* module, const PassOptions&) { lowerShorthand(module, ""); }},
    {"inline", "Inlines calls that are not recursive", inlineCalls},
    {"lower-affine", "Turns affine ops into scf, memref and arith ops", lowerAffine, "keep-arithmetic"},
    {"carry-state", "Gives each state its greatest shape, and appends to it in place", carryState},
    {"insert-checks", "Adds run-time checks for the extents that must agree", insertChecks},
    {"lower-array", "Turns array ops into linalg, tensor, arith and math ops", lowerArray},
    {"append-in-place", "Lets a loop append to an array that it carries without copying it", appendInPlace},
    {"widen-halves", "Computes each op on f16 and bf16 in f32", widenHalves},
    {"remove-implied-checks", "Lets checks of extents prove later ones", removeImpliedChecks},
    {"describe-checks", "Lets each check in a model name its node, and the inputs that decide it", describeChecks},
    {"add-extents-function", "Adds a function that gives the ? extents of the results", addExtentsFunction},
    {"expand-overwrites", "Turns weft contractions into a fill and a linalg contraction", expandOverwrites},

    {"privatize", "Gives each trip of a serial loop its own copy of what it writes before reading", privatize},
    {"split-loops", "Splits a serial loop where a part of its body gains by a nest of its own", splitLoops},
    {"raise-loops", "Turns serial nests that are sums into structured ops that keep their order", raiseLoops},
    {"parallelize-loops", "Reorders serial loops, and makes those without dependences parallel", parallelizeLoops},
    {"tile-wavefronts", "Skews and tiles two loops that both carry dependences, and runs the tiles in waves",
     tileWavefronts, "tile-sizes="},

    {"block-attention", "Runs attention a block of keys at a time, with an online softmax", blockAttention},
    {"narrow-weights", "Lets a product decode its quantized weights in registers", narrowWeights},
    {"simplify-softmax", "Gives a softmax a plain maximum, and one division for each row", simplifySoftmax},
    {"fuse-elementwise", "Pulls elementwise producers into their consumers", fuseElementwise},
    {"fuse-index-checks", "Checks the indices of a ragged row where they are used", fuseIndexChecks},
    {"guard-extremes", "Gives the least or greatest of many sums a version without NaN", guardExtremes},
    {"split-operands", "Stores what a reduction computes from one side alone", splitOperands},
    {"quad-products", "Lets a sum of products of bytes take four terms in each step, for VNNI", quadProducts},
    {"pair-products", "Lets a sum of products of bytes take two terms in each step", pairProducts},
    {"simplify-conversions", "Adds small integers before it converts them, rounds by adding, and does not narrow what is widened again", simplifyConversions},

    {"choose-layout", "Chooses the order of each temporary's axes", chooseLayout, "target="},
    {"pack-constants", "Cuts the constant operand of a contraction into panels", packConstants, "target="},
    {"winograd", "Computes large 3x3 convolutions with 16 products in place of 36", applyWinograd, "target="},

    {"describe-ops", "Notes on each structured op the formula for its comment", describeOps},
    {"reuse-destinations", "Lets ops write over an input that ends there, in place, or to a loop's spare buffer", reuseDestinations},
    {"lower-pads", "Lets a product write its result into the padded array that is made of it", lowerPads},
    {"lower-concat", "Turns tensor.concat into writes to slices of one result", lowerConcat},
    {"spmd", "Adds proc_id and num_procs, and marks the results as shared", makeSpmd},

    {"choose-schedule", "Records tiles, threads, loop order, packing and vectors", chooseSchedule, "target= tiles-for= shuffles loops"},

    {"linalg-tile", "Turns structured ops into tiled loops over slices", tileStructuredOps,
     "tile-sizes= distribution= scheduled"},
    {"linalg-finer-grain", "Turns matmul into a loop of matvec, and matvec into a loop of dot", lowerToFinerGrain},
    {"linalg-generalize-named-ops", "Turns named structured ops into linalg.generic", generalizeNamedOps},

    {"bufferize", "Turns tensors into memrefs, after lower-concat", bufferize},
    {"lower-copies", "Turns memref.copy into linalg.copy", lowerCopies},
    {"outline-layers", "Gives layers of one form one function, which each calls with its own weights", outlineLayers},

    {"block-long-sums", "Adds long f32 sums across rows in blocks, with totals of f64", blockLongSums},
    {"register-tile", "Turns scheduled contractions into loops over vector accumulators", tileRegisters},
    {"split-interior", "Gives pads an interior without tests, and a loop over the border", splitInteriors},
    {"vectorize-scans", "Computes running totals along rows a vector at a time", vectorizeScans},
    {"vectorize-transposes", "Reads an operand across its rows in square blocks of vectors", vectorizeTransposes},

    {"convert-linalg-to-loops", "Turns structured ops into scf.for", convertToLoops},
    {"convert-linalg-to-parallel-loops", "Turns structured ops into scf.parallel and scf.for",
     convertToParallelLoops, "scheduled"},
    {"parallelize-rows", "Makes a loop parallel whose trips each update a row of their own", parallelizeRows},
    {"tile-time-steps", "Runs several steps of a stencil on rows that are still in the cache", tileTimeSteps,
     "steps= rows="},
    {"scf-parallel-loop-tiling", "Tiles innermost parallel loops", tileParallelLoops,
     "parallel-loop-tile-sizes= no-min-max-bounds peel"},
    {"scf-parallel-to-tiled-loop", "Turns outermost parallel loops into tiled loops", convertToTiledLoops,
     "distribution= scheduled"},
    {"distribute", "Spreads tiled loops over processors", distribute, "procs= method="},
    {"split-innermost", "Gives vector loops one dimension, and long sums blocks", splitInnermost},
    {"vectorize", "Turns scheduled loops into loops over vectors", vectorize},
    {"single-thread", "Lets processors take turns on the calling thread", runOnOneThread},
    {"lower-loops", "Leaves only scf.for, and scf.parallel for threads or SIMD", lowerLoops, "threads"},
    {"scalarize", "Replaces each vector by a value for each lane", scalarize},

    {"plan-memory", "Places temporaries on the stack or in one arena", planMemory},

    {"outline", "Gives each loop nest of a large program a function, and equal ones the same", outline, "threads sizes"},
    {"use-workspace", "Puts the arena in memory that the caller provides", useWorkspace},
    {"pack-state", "Moves all states into one block that the caller owns", packState},
    {"legalize", "Works around the miscompilations of host compilers, and marks what is only read", legalize},

    {"canonicalize", "Folds, simplifies and removes dead ops", canonicalize},
    {"cse", "Merges equal ops", eliminateCommonSubexpressions},
    {"loop-invariant-code-motion", "Moves ops out of loops that they do not depend on", hoistLoopInvariants},
    {"fold-constants", "Computes the arrays that depend on constants alone", withInterpreter(foldConstants)},
    {"contract-products", "Fuses each step of a sum of products with its addition", contractProducts},
  };
  // clang-format on
}

std::vector<Stage> stagesOf(const Request& request, std::string_view target) {
  const std::string_view name = request.pipeline;
  const bool spmd = request.spmd;
  const Strings known = {"default", "plain", "none"};
  if (!contains(known, name)) fail("there is no pipeline '{}' among {}{}", name, join(known), suggest(name, known));
  if (spmd && name == "plain") fail("--spmd needs tiles to share, which the plain pipeline does not make");
  const bool hasVectors = !Target::named(target).has(kIsoCpp);
  const bool hasThreads = request.hasThreads && !Target::named(target).has(kNoThreads);
  const auto only = [](bool applies, const Pipeline& passes) { return applies ? passes : Pipeline(); };
  const Pipeline last = only(request.workspace, {"--use-workspace"}) + Pipeline{"--pack-state", "--legalize"};
  if (name == "none")
    return {{"legalize", "", only(!hasThreads, {"--single-thread"}) + only(!hasVectors, {"--scalarize"}) + last}};

  const bool isList = Target::listed(request.targets).size() > 1;
  const std::string_view widest = Target::listed(request.targets)[0].name;
  const bool allHaveVnni = Target::listed(request.targets).back().has(kByteDotProducts);
  const auto tuned = [&](const Pipeline& passes) { return only(name == "default", passes); };
  const auto on = [](std::string_view processor, std::string_view pass) {
    return str("{}=target={}", pass, processor);
  };
  const Pipeline clean = {"--canonicalize", "--cse"};
  // Callers on different processors must agree on who owns a tile.
  const std::string tilesFor = spmd && isList ? str(" tiles-for={}", widest) : "";
  const Strings processors = only(hasThreads, {str("{}:auto", kThreadName), str("{}:auto", kTeamName)}) +
                             only(spmd, {str("{}:spmd", kCallerName)});

  const std::string outlined = join(only(isList, {"threads"}) + only(!request.workspace, {"sizes"}), " ");

  // Callers share the op that gives a result, so under `spmd` no pass may put that op into a branch.
  // clang-format off
  return {
    {"import", "onnx. daphne.",
     {"--import-onnx", "--import-daphne", "--refuse-unknown-ops"}},
    {"lower", "array. affine.for affine.load affine.store scf.while scf.forall",
     Pipeline{"--lower-shorthand", "--inline", "--lower-affine=keep-arithmetic", "--carry-state", "--insert-checks",
              "--lower-array", "--append-in-place", "--expand-overwrites", "--widen-halves"} + clean +
     Pipeline{"--remove-implied-checks", "--canonicalize", "--describe-checks", "--add-extents-function"}},
    {"nests", "",
     tuned({"--contract-products", "--loop-invariant-code-motion", "--privatize", "--split-loops", "--raise-loops",
            "--parallelize-loops", "--tile-wavefronts", "--canonicalize", "--cse"})},
    {"algebra", "",
     tuned(only(!spmd, {"--block-attention"}) + Pipeline{"--narrow-weights", "--cse"}) +
     Pipeline{"--simplify-softmax", "--fuse-elementwise"} + clean +
     tuned(only(!spmd, {"--guard-extremes"})) +
     tuned(Pipeline{"--split-operands"} + only(allHaveVnni, {"--quad-products"}) +
           Pipeline{"--pair-products", "--simplify-conversions", "--fuse-index-checks", "--fold-constants"})},
    {"layout", "",
     tuned(Pipeline{on(widest, "--choose-layout")} + clean +
           Pipeline{"--fold-constants", on(widest, "--pack-constants"), "--fold-constants"} +
           only(!spmd, {on(widest, "--winograd")}) + Pipeline{"--canonicalize"})},
    {"destinations", "tensor.concat",
     Pipeline{"--describe-ops", "--loop-invariant-code-motion", "--reuse-destinations", "--lower-pads",
              "--lower-concat"} + clean + only(spmd, {"--spmd"})},
    {"schedule", "",
     tuned({on(target, "--choose-schedule") + tilesFor})},
    {"tile", "",
     tuned({"--linalg-tile=scheduled"})},
    {"buffer", "tensor. memref.copy",
     Pipeline{"--bufferize"} + tuned(clean) + Pipeline{"--lower-copies"} + tuned({"--outline-layers"})},
    {"vector", "",
     tuned(Pipeline{"--block-long-sums", "--register-tile", "--split-interior"} +
           only(hasVectors, {on(target, "--choose-schedule") + " shuffles", "--vectorize-scans",
                             "--vectorize-transposes"}))},
    {"loops", "linalg. weft.on_processors weft.proc_id weft.num_procs",
     only(name == "plain", {"--convert-linalg-to-parallel-loops", "--contract-products"}) +
     tuned(Pipeline{"--convert-linalg-to-parallel-loops=scheduled", "--canonicalize", "--contract-products",
                    "--parallelize-rows", "--tile-time-steps", on(target, "--choose-schedule") + " loops",
                    "--scf-parallel-to-tiled-loop=scheduled"} +
           only(!processors.empty(), {"--distribute=procs=" + join(processors, ",")}) +
           Pipeline{"--split-innermost", "--vectorize"}) +
     only(!hasThreads, {"--single-thread"}) +
     Pipeline{name == "plain" && hasThreads ? "--lower-loops=threads" : "--lower-loops"} +
     only(!hasVectors, {"--scalarize"}) + clean},
    {"memory", "",
     Pipeline{"--loop-invariant-code-motion", "--cse", "--plan-memory"} + clean},
    {"legalize", "",
     Pipeline{outlined.empty() ? "--outline" : "--outline=" + outlined} + last},
  };
  // clang-format on
}

SplitPipeline SplitPipeline::of(const std::vector<Stage>& stages) {
  const int firstOwn = std::max(0, indexOf(namesOf(stages), "schedule"));
  SplitPipeline parts;
  for (int at = 0; at < count(stages); ++at) append(at < firstOwn ? parts.shared : parts.own, stages[at].passes);
  return parts;
}

Pipeline passesOf(const Request& request) {
  const SplitPipeline parts = SplitPipeline::of(stagesOf(request, Target::named(request.targets).name));
  return parts.shared + parts.own;
}

Pipeline namedPipeline(std::string_view name, std::string_view target, bool spmd) {
  return passesOf({name, target, spmd});
}

}  // namespace weft
