// The built-in passes. pass_table.cpp names them and orders them.
#pragma once

#include "ir/dialects/access.h"
#include "ir/dialects/func.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"
#include "passes/analysis/constants.h"
#include "passes/passes.h"

namespace weft {

std::vector<PassDef> builtinPasses(Evaluator evaluate);

/// A named pipeline in two parts, so that the targets of a list share one layout of their constants.
struct SplitPipeline {
  Pipeline shared;
  Pipeline own;

  /// `target` is one of `targets`.
  static SplitPipeline named(std::string_view name, std::string_view targets, std::string_view target, bool spmd);
};

void canonicalize(Op* module, const PassOptions& options = {});
void eliminateCommonSubexpressions(Op* module, const PassOptions& options = {});
void hoistLoopInvariants(Op* module, const PassOptions& options);
void inlineCalls(Op* module, const PassOptions& options);

void importOnnx(Op* module, Evaluator evaluate);
void importDaphne(Op* module, const PassOptions& options);
void refuseUnknownOps(Op* module, const PassOptions& options);

void lowerArray(Op* module, const PassOptions& options);
void lowerConcat(Op* module, const PassOptions& options);
void lowerPads(Op* module, const PassOptions& options);
void insertChecks(Op* module, const PassOptions& options);
void addExtentsFunction(Op* module, const PassOptions& options);
void simplifySoftmax(Op* module, const PassOptions& options);
void fuseElementwise(Op* module, const PassOptions& options);
void simplifyConversions(Op* module, const PassOptions& options);
void guardExtremes(Op* module, const PassOptions& options);
void applyWinograd(Op* module, const PassOptions& options);
void reuseDestinations(Op* module, const PassOptions& options);
void describeOps(Op* module, const PassOptions& options);
void foldConstants(Op* module, Evaluator evaluate);

void privatize(Op* module, const PassOptions& options);
void splitLoops(Op* module, const PassOptions& options);
void raiseLoops(Op* module, const PassOptions& options);
void parallelizeLoops(Op* module, const PassOptions& options);

void chooseLayout(Op* module, const PassOptions& options);
void splitOperands(Op* module, const PassOptions& options);
void pairProducts(Op* module, const PassOptions& options);
void packConstants(Op* module, const PassOptions& options);

void expandOverwrites(Op* module, const PassOptions& options);
void generalizeNamedOps(Op* module, const PassOptions& options);
void lowerToFinerGrain(Op* module, const PassOptions& options);
void lowerCopies(Op* module, const PassOptions& options);
void convertToLoops(Op* module, const PassOptions& options);
void convertToParallelLoops(Op* module, const PassOptions& options);
void tileStructuredOps(Op* module, const PassOptions& options);
void blockLongSums(Op* module, const PassOptions& options);
void vectorizeScans(Op* module, const PassOptions& options);
void vectorizeTransposes(Op* module, const PassOptions& options);
void tileRegisters(Op* module, const PassOptions& options);
void splitInteriors(Op* module, const PassOptions& options);

void chooseSchedule(Op* module, const PassOptions& options);

void bufferize(Op* module, const PassOptions& options);
void promoteAccumulators(Op* module, const PassOptions& options);
void planMemory(Op* module, const PassOptions& options);
void outline(Op* module, const PassOptions& options);

void lowerAffine(Op* module, const PassOptions& options);
void tileParallelLoops(Op* module, const PassOptions& options);
void convertToTiledLoops(Op* module, const PassOptions& options);
void distribute(Op* module, const PassOptions& options);
void makeSpmd(Op* module, const PassOptions& options);
void contractProducts(Op* module, const PassOptions& options);
void splitInnermost(Op* module, const PassOptions& options);
void vectorize(Op* module, const PassOptions& options);
void lowerLoops(Op* module, const PassOptions& options);
void legalize(Op* module, const PassOptions& options);

/// A pattern for every structured op.
Pattern structuredPattern(std::string name, std::function<Outcome(const Structured&, Rewriter&)> apply);

}  // namespace weft
