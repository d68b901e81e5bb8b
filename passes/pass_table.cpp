// The built-in passes, from the front of the compiler to its back, and the named pipelines.
#include "passes/builtin_passes.h"
#include "passes/cleanup/shorthand.h"
#include "passes/schedule/schedule.h"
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
    {"lower-shorthand", "Spells out ops such as tensor.pad, scf.while and scf.forall",
     [](Op* module, const PassOptions&) { lowerShorthand(module, ""); }},
    {"inline", "Inlines calls that are not recursive", inlineCalls},
    {"lower-affine", "Turns affine ops into scf, memref and arith ops", lowerAffine, "keep-arithmetic"},
    {"lower-array", "Turns array ops into linalg, tensor, arith and math ops", lowerArray},
    {"insert-checks", "Adds run-time checks for the extents that must agree", insertChecks},
    {"add-extents-function", "Adds a function that gives the ? extents of the results", addExtentsFunction},
    {"expand-overwrites", "Turns weft contractions into a fill and a linalg contraction", expandOverwrites},
    {"canonicalize", "Folds, simplifies and removes dead ops", canonicalize},
    {"cse", "Merges equal ops", eliminateCommonSubexpressions},
    {"privatize", "Gives each trip of a serial loop its own copy of what it writes before reading", privatize},
    {"split-loops", "Splits a serial loop where a part of its body gains by a nest of its own", splitLoops},
    {"raise-loops", "Turns serial nests that are sums into structured ops that keep their order", raiseLoops},
    {"parallelize-loops", "Reorders serial loops, and makes those without dependences parallel", parallelizeLoops},
    {"simplify-softmax", "Gives a softmax a plain maximum, and one division for each row", simplifySoftmax},
    {"fuse-elementwise", "Pulls elementwise producers into their consumers", fuseElementwise},
    {"guard-extremes", "Gives the least or greatest of many sums a version without NaN", guardExtremes},
    {"fold-constants", "Computes the arrays that depend on constants alone", withInterpreter(foldConstants)},
    {"split-operands", "Stores what a reduction computes from one side alone", splitOperands},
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
    {"choose-schedule", "Records tiles, threads, loop order, packing and vectors", chooseSchedule, "target= tiles-for= loops"},
    {"linalg-tile", "Turns structured ops into tiled loops over slices", tileStructuredOps,
     "tile-sizes= distribution= scheduled"},
    {"bufferize", "Turns tensors into memrefs, after lower-concat", bufferize},
    {"lower-copies", "Turns memref.copy into linalg.copy", lowerCopies},
    {"block-long-sums", "Adds long f32 sums across rows in blocks, with totals of f64", blockLongSums},
    {"register-tile", "Turns scheduled contractions into loops over vector accumulators", tileRegisters},
    {"vectorize-scans", "Computes running totals along rows a vector at a time", vectorizeScans, "target="},
    {"split-interior", "Gives pads an interior without tests, and a loop over the border", splitInteriors},
    {"vectorize-transposes", "Reads an operand across its rows in square blocks of vectors", vectorizeTransposes, "target="},
    {"convert-linalg-to-parallel-loops", "Turns structured ops into scf.parallel and scf.for",
     convertToParallelLoops, "scheduled"},
    {"contract-products", "Fuses each step of a sum of products with its addition", contractProducts},
    {"scf-parallel-to-tiled-loop", "Turns outermost parallel loops into tiled loops", convertToTiledLoops,
     "distribution= scheduled"},
    {"distribute", "Spreads tiled loops over processors", distribute, "procs= method="},
    {"split-innermost", "Gives vector loops one dimension, and long sums blocks", splitInnermost},
    {"vectorize", "Turns scheduled loops into loops over vectors", vectorize},
    {"lower-loops", "Leaves only scf.for, and scf.parallel for threads or SIMD", lowerLoops, "threads"},
    {"loop-invariant-code-motion", "Moves ops out of loops that they do not depend on", hoistLoopInvariants},
    {"promote-accumulators", "Keeps an element that a loop updates in a variable", promoteAccumulators},
    {"plan-memory", "Places temporaries on the stack or in one arena", planMemory},
    {"outline", "Gives each loop nest of a large program a function, and equal ones the same", outline, "threads"},
    {"legalize", "Spells out what a host compiler would otherwise get wrong", legalize},
    {"scf-parallel-loop-tiling", "Tiles innermost parallel loops", tileParallelLoops,
     "parallel-loop-tile-sizes= no-min-max-bounds peel"},
    {"convert-linalg-to-loops", "Turns structured ops into scf.for", convertToLoops},
    {"linalg-generalize-named-ops", "Turns named structured ops into linalg.generic", generalizeNamedOps},
    {"linalg-finer-grain", "Turns matmul into a loop of matvec, and matvec into a loop of dot", lowerToFinerGrain},
  };
  // clang-format on
}

Pipeline namedPipeline(std::string_view name, std::string_view target, bool spmd) {
  const SplitPipeline parts = SplitPipeline::named(name, target, Target::named(target).name, spmd);
  return parts.shared + parts.own;
}

SplitPipeline SplitPipeline::named(std::string_view name, std::string_view targets, std::string_view target,
                                   bool spmd) {
  const Strings known = {"default", "plain", "none"};
  if (!contains(known, name)) fail("there is no pipeline '{}' among {}{}", name, join(known), suggest(name, known));
  if (spmd && name == "plain") fail("--spmd needs tiles to share, which the plain pipeline does not make");
  if (name == "none") return {{}, {"--legalize"}};
  const bool isList = Target::listed(targets).size() > 1;
  const std::string_view widest = Target::listed(targets)[0].name;

  const Pipeline clean = {"--canonicalize", "--cse"};
  const Pipeline front = Pipeline{"--import-onnx",      "--import-daphne", "--refuse-unknown-ops",
                                  "--lower-shorthand",  "--inline",        "--lower-affine=keep-arithmetic",
                                  "--insert-checks",    "--lower-array",   "--add-extents-function",
                                  "--expand-overwrites"} +
                         clean + Pipeline{"--simplify-softmax", "--fuse-elementwise"} + clean;
  const Pipeline destinations = Pipeline{"--describe-ops", "--loop-invariant-code-motion", "--reuse-destinations",
                                         "--lower-pads", "--lower-concat"} +
                                clean;
  const Pipeline back = clean +
                        Pipeline{"--loop-invariant-code-motion", "--promote-accumulators", "--cse", "--plan-memory"} +
                        clean + Pipeline{isList ? "--outline=threads" : "--outline", "--legalize"};
  if (name == "plain")
    return {front + destinations, Pipeline{"--bufferize", "--lower-copies", "--convert-linalg-to-parallel-loops",
                                           "--contract-products", "--lower-loops=threads"} +
                                      back};

  const Pipeline nests = {"--contract-products", "--loop-invariant-code-motion", "--privatize", "--split-loops",
                          "--raise-loops",       "--parallelize-loops"};
  // Callers share the op that gives a result, and would not find it within a branch.
  const auto unlessShared = [&](const std::string& pass) { return spmd ? Pipeline() : Pipeline{pass}; };
  const Pipeline layout = unlessShared("--guard-extremes") +
                          Pipeline{"--split-operands", "--pair-products", "--simplify-conversions", "--fold-constants",
                                   str("--choose-layout=target={}", widest)} +
                          clean +
                          Pipeline{"--fold-constants", str("--pack-constants=target={}", widest), "--fold-constants"} +
                          unlessShared(str("--winograd=target={}", widest)) + Pipeline{"--canonicalize"};
  // Callers on different processors must agree on who owns a tile.
  const std::string tilesFor = spmd && isList ? str(" tiles-for={}", widest) : "";
  const Pipeline middle =
      Pipeline{str("--choose-schedule=target={}{}", target, tilesFor), "--linalg-tile=scheduled", "--bufferize"} +
      clean +
      Pipeline{
          "--lower-copies",
          "--block-long-sums",
          "--register-tile",
          str("--vectorize-scans=target={}", target),
          "--split-interior",
          str("--vectorize-transposes=target={}", target),
          "--convert-linalg-to-parallel-loops=scheduled",
          "--canonicalize",
          "--contract-products",
          str("--choose-schedule=target={} loops", target),
          "--scf-parallel-to-tiled-loop=scheduled",
          str("--distribute=procs={}:auto,{}:auto{}", kThreadName, kTeamName, spmd ? str(",{}:spmd", kCallerName) : ""),
          "--split-innermost",
          "--vectorize",
          "--lower-loops"};
  return {front + nests + clean + layout + destinations + (spmd ? Pipeline{"--spmd"} : Pipeline()), middle + back};
}

}  // namespace weft
