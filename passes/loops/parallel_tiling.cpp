// An `scf.parallel` becomes a loop over tiles around a loop within a tile. Each tile reduces from the neutral
// element, and the outer loop combines the tiles.
#include "passes/loops/parallel_tiling.h"

#include "passes/loops/passes.h"
#include "passes/lower/shorthand.h"

namespace weft {
namespace {

class ParallelTiler {
 public:
  ParallelTiler(Rewriter& rewriter, Loop loop, Indices sizes, RaggedTiles ragged)
      : rewriter_(rewriter), loop_(loop), sizes_(std::move(sizes)), ragged_(ragged), ranges_(loop.ranges()) {}

  TiledLoops run() {
    const std::vector<const Combiner*> combiners = combinersOf(loop_).value();
    for (Value result : loop_.op()->results())
      neutrals_.push_back(combiners[result.position()]->neutralValue(rewriter_, result.type()));
    Ranges tiles;
    Ranges covered = ranges_;
    for (int dim = 0; dim < loop_.rank(); ++dim) {
      if (sizes_[dim] == 0) continue;
      if (ragged_ == RaggedTiles::Peel && !dividesEvenly(dim)) covered[dim].upper = endOfWholeBlocks(dim);
      tiles.push_back({covered[dim].lower, covered[dim].upper, span(dim)});
    }
    Op* inner = nullptr;
    const Loop outer = buildParallel(rewriter_, tiles, loop_.inits(), copyReducers(rewriter_, loop_),
                                     [&](const Values& starts, const Values&) {
                                       inner = buildTile(starts);
                                       return inner->results();
                                     });
    for (const NamedAttr& attr : loop_.op()->attrs().entries()) outer.op()->setAttr(attr.name, attr.value);
    rewriter_.replace(loop_.op(), buildRemainders(covered, outer.op()->results()));
    return {outer.op(), inner};
  }

 private:
  Index span(int dim) const { return ranges_[dim].step * sizes_[dim]; }

  bool dividesEvenly(int dim) const {
    const auto [trips, size] = std::pair(ranges_[dim].trips().constant(), sizes_[dim].constant());
    return size == 1 || (trips && size && (*trips <= 0 || *trips % *size == 0));
  }

  Index endOfWholeBlocks(int dim) {
    return ranges_[dim].lower + maxOf(rewriter_, {0, ranges_[dim].trips()}).floorDiv(sizes_[dim]) * span(dim);
  }

  Values guarded(const Indices& point) {
    Value isInside;
    for (int dim = 0; ragged_ == RaggedTiles::Guard && dim < loop_.rank(); ++dim) {
      if (sizes_[dim] == 0 || dividesEvenly(dim)) continue;
      const Value holds = compare(rewriter_, "slt", point[dim].materialize(rewriter_), loop_.upper(dim));
      isInside = isInside ? rewriter_.make("arith.andi", {isInside, holds}) : holds;
    }
    const auto body = [&] { return copyBodyAt(rewriter_, loop_, point); };
    return isInside ? buildIf(rewriter_, isInside, body, [&] { return neutrals_; })->results() : body();
  }

  Op* buildTile(const Values& starts) {
    Ranges within = ranges_;
    Indices offsets(loop_.rank(), 0);
    auto start = starts.begin();
    for (int dim = 0; dim < loop_.rank(); ++dim) {
      if (sizes_[dim] == 0) continue;
      const std::string name(loop_.variable(dim).nameOr(""));
      offsets[dim] = start++->named(name.empty() ? name : name + "0");
      const bool isWhole = ragged_ != RaggedTiles::Min || dividesEvenly(dim);
      within[dim].lower = 0;
      within[dim].upper = isWhole ? span(dim)
                                  : minOf(rewriter_, {span(dim), ranges_[dim].upper - offsets[dim]},
                                          name.empty() ? "count" : name + "_count");
    }
    return buildParallel(rewriter_, within, neutrals_, copyReducers(rewriter_, loop_),
                         [&](const Values& variables, const Values&) {
                           return guarded(mapped(variables, [&](Value variable) {
                             return offsets[variable.position()] +
                                    variable.namedAfter(loop_.variable(variable.position()));
                           }));
                         })
        .op();
  }

  // One slab for each ragged dimension covers the rest of the box, so the code grows with the rank and not with
  // the number of corners.
  Values buildRemainders(const Ranges& covered, Values totals) {
    for (int dim = 0; dim < loop_.rank(); ++dim) {
      if (covered[dim].upper == ranges_[dim].upper) continue;
      Ranges slab = subrange(covered, 0, dim) + subrange(ranges_, dim);
      slab[dim].lower = covered[dim].upper;
      totals = buildParallel(rewriter_, slab, totals, copyReducers(rewriter_, loop_),
                             [&](const Values& variables, const Values&) {
                               for (Value variable : variables)
                                 variable.namedAfter(loop_.variable(variable.position()));
                               return copyBodyAt(rewriter_, loop_, toIndices(variables));
                             })
                   .op()
                   ->results();
    }
    return totals;
  }

  Rewriter& rewriter_;
  Loop loop_;
  Indices sizes_;
  RaggedTiles ragged_;
  Ranges ranges_;
  Values neutrals_;
};

void requirePositive(const Ints& sizes, Location location) {
  for (int64_t size : sizes) {
    if (size < 1) fail(location, "a tile size must be at least 1, not {}", size);
  }
}

// The last tile's start plus the new step must not overflow either.
void requireNoOverflow(Loop loop, const Ints& sizes) {
  for (int dim = 0; dim < std::min(loop.rank(), count(sizes)); ++dim) {
    const int64_t step = loop.step(dim).constantInt().value_or(1);
    const auto span = checkedMultiply(step, sizes[dim]);
    require(span && checkedAdd(*span, loop.upper(dim).constantInt().value_or(INT64_MAX / 2)), loop.op(),
            "cannot take the tile size {}: with the step {} the loop would overflow", sizes[dim], step);
  }
}

bool isInnermostParallel(Op* loop) { return loop->collect("scf.parallel").size() == 1; }

}  // namespace

std::vector<Region*> copyReducers(Builder& builder, Loop loop) {
  return mapped(loop.body().back()->regions(), [&](const Region* reducer) {
    return builder.region(typesOf(reducer->arguments()), "scf.reduce.return",
                          [&](const Values& pair) { return builder.cloneBody(*reducer, pair); });
  });
}

Values copyBodyAt(Builder& builder, Loop loop, const Indices& point) {
  return builder.cloneBody(loop.body(), materialize(builder, point));
}

TiledLoops tileParallel(Rewriter& rewriter, Loop loop, const Indices& sizes, RaggedTiles ragged) {
  requireNoOverflow(loop, mapped(sizes, [](const Index& size) { return size.constant().value_or(1); }));
  return ParallelTiler(rewriter, loop, sizes, ragged).run();
}

TiledLoops tileParallelLoop(Op* loop, const Ints& sizes, RaggedTiles ragged) {
  require(loop->is("scf.parallel"), loop, "is not an 'scf.parallel'");
  require(combinersOf(Loop(loop)).has_value(), loop, "has a reduction that may not be regrouped");
  requirePositive(sizes, loop->location());
  Indices all(sizes.begin(), sizes.end());
  all.resize(Loop(loop).rank(), 1);
  Rewriter rewriter(loop);
  return tileParallel(rewriter, Loop(loop), all, ragged);
}

void tileParallelLoops(Op* module, const PassOptions& options) {
  const Ints sizes = options.ints("parallel-loop-tile-sizes");
  requirePositive(sizes, {});
  if (options.flag("peel") && options.flag("no-min-max-bounds"))
    fail("'peel' and 'no-min-max-bounds' exclude each other");
  const RaggedTiles ragged = options.flag("peel")                ? RaggedTiles::Peel
                             : options.flag("no-min-max-bounds") ? RaggedTiles::Guard
                                                                 : RaggedTiles::Min;
  lowerShorthand(module, "scf.forall");
  for (Op* loop : module->collect("scf.parallel")) {
    if (isInnermostParallel(loop)) requireNoOverflow(Loop(loop), sizes);
  }
  applyOnce(module, {{"tile-parallel-loop", "scf.parallel", [&](Op* loop, Rewriter& rewriter) {
                        if (!isInnermostParallel(loop)) return rewriter.skip("it holds another parallel loop");
                        if (!combinersOf(Loop(loop))) {
                          loop->context().observer().remark(
                              loop->location(),
                              "this loop is not tiled: its reduction is not one add, mul, min, max, and, or or xor");
                          return rewriter.skip("its reduction may not be regrouped");
                        }
                        tileParallelLoop(loop, sizes, ragged);
                        return Outcome::Applied;
                      }}});
}

}  // namespace weft
