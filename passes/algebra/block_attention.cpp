// Attention that never stores its scores. The sum over the keys is split into blocks, and an online softmax carries a
// maximum, a total and the weighted values from block to block:
//
//   for each batch and tile of queries, in parallel
//     for each block of keys that the mask does not hide
//       scores   = steps(keys . queries)
//       largest' = max(largest, scores)
//       powers   = exp(scores - largest')
//       total    = total * exp(largest - largest') + sum(powers)
//       mixed    = mixed * exp(largest - largest') + values . powers
//     result = mixed / total
//
// The queries are the last axis of every temporary. So vectors run across them, no step reduces across lanes, and the
// keys and values are read in place, as the rows of the microkernels.
#include <cmath>

#include "ir/dialects/loops.h"
#include "passes/algebra/attention.h"
#include "passes/algebra/passes.h"
#include "passes/algebra/tiles.h"
#include "passes/analysis/body.h"
#include "passes/analysis/extents.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

// The scores of a block, the packed queries and the weighted values then fit L1 together.
constexpr int64_t kScoresInBlock = 3072;
// A tile of queries is a multiple of a vector, and this long unless another length leaves fewer lanes idle.
constexpr int64_t kQueriesInTile = 32;
// Beside a score that is not enormous, a mask below this gives a weight of exactly 0.
constexpr double kHidden = -1e30;

const Ints kScores = {kKey, kQuery};

int64_t queriesInTile(int64_t numQueries) {
  if (numQueries == dynamic) return kQueriesInTile;
  if (numQueries <= 2 * kQueriesInTile) return numQueries <= kShortLoop ? 1 : numQueries;
  const Ints lengths = {kQueriesInTile, 48, 40};
  return std::ranges::min(lengths, {}, [&](int64_t length) {
    return static_cast<double>(roundUp(numQueries, length)) * (length % 16 == 0 ? 1 : 1.05);
  });
}

class AttentionBuilder {
 public:
  AttentionBuilder(Builder& builder, const Attention& attention)
      : builder_(builder),
        attention_(attention),
        extents_(attention.extents(builder)),
        real_(attention.result.array.type().element()) {}

  // Fewer queries than a tile, such as the one of a decoder's step, are taken one at a time.
  Value run() {
    const Reference& result = attention_.result;
    const Value empty = allocate(builder_, Index::apply(result.map, extents_), real_).namedAfter(result.array);
    const int64_t length = queriesInTile(extents_[kQuery].extent());
    const Value fillsTile = length == 1 ? builder_.constant(builder_.type(DType::Bool), 1)
                                        : compareIndices(builder_, "sge", extents_[kQuery], length);
    const Values mixed = version(
        builder_, fillsTile.constant() ? fillsTile : fillsTile.named("has_many_queries"),
        [&] { return buildTiles(empty, length); }, [&] { return buildTiles(empty, 1); });
    return castTo(builder_, mixed[0], result.array.type());
  }

 private:
  Value number(double value) { return builder_.constant(Attr::number(real_, Scalar::ofFloat(value))); }
  Value make(std::string_view name, const Values& operands) { return builder_.make(name, operands); }
  Value addProduct(const Values& x) { return make("arith.addf", {x[2], make("arith.mulf", {x[0], x[1]})}); }

  // Heads that lie side by side leave gaps between the rows of each, which then crowd a few sets of the caches.
  Reference withAdjacentRows(const Reference& rows, int last) {
    const Ints axes = rows.map.dims();
    if (axes.size() >= 2 && std::ranges::is_permutation(subrange(axes, count(axes) - 2), Ints{kKey, last})) return rows;
    Ints loops = subrange(iota(count(extents_)), kFirstBatch);
    std::erase_if(loops, [&](int64_t loop) { return !rows.uses(static_cast<int>(loop)); });
    // Heads that share their rows also share the copy.
    Indices extents = extents_;
    AffineMap toShared = AffineMap::identity(count(extents));
    AffineMap toFirst = toShared;
    for (const int64_t loop : loops) {
      const int64_t period = rows.periodIn(static_cast<int>(loop), extents[loop].extent());
      extents[loop] = extents[loop].floorDiv(period);
      toShared.results[loop] = AffineExpr::binary(AffineKind::FloorDiv, AffineExpr::dim(loop), period);
      toFirst.results[loop] = AffineExpr::dim(loop) * period;
    }
    const Reference copy = tabulate(builder_, extents, {{rows.array, rows.map.after(toFirst)}},
                                    loops + Ints{kKey, last}, real_, [](const Values& x) { return x[0]; });
    return {copy.array.named(last == kDepth ? "keys" : "values"), copy.map.after(toShared), kFirstBatch};
  }

  // One loop counts through batches and tiles, so that threads share whichever there are many of.
  Values buildTiles(Value destination, int64_t length) {
    const bool packs = length > 1 && mostOf(extents_[kQuery]) > kShortLoop * length;
    keys_ = packs ? withAdjacentRows(attention_.keys, kDepth) : attention_.keys;
    values_ = packs ? withAdjacentRows(attention_.values, kFeature) : attention_.values;
    const Indices trips = subrange(extents_, kFirstBatch) + Indices{extents_[kQuery].ceilDiv(length)};
    const auto body = [&](const Values& variables, const Values& outs) {
      Indices origin(extents_.size(), 0);
      Index rest = variables[0].named("tile");
      for (int at = count(trips) - 1; at >= 0; --at) {
        const Index trip = at == 0 ? rest : rest.mod(trips[at]);
        if (at + 1 == count(trips)) origin[kQuery] = named(builder_, trip * length, "first_query");
        if (at + 1 < count(trips) && trips[at] != 1)
          origin[kFirstBatch + at] = named(builder_, trip, at + 2 == count(trips) ? "head" : "batch");
        rest = rest.floorDiv(trips[at]);
      }
      return Values{buildTile(TileBuilder(builder_, origin, extents_), origin[kQuery], length, outs[0])};
    };
    const Loop loop = buildTiledLoop(builder_, {{0, productOf(trips)}}, {destination}, {true}, {}, body);
    loop.op()->setAttr(kNote,
                       builder_.stringAttr(str("{} = attention, {} at a time", attention_.result.array.nameOr("result"),
                                               length == 1 ? "one query" : str("{} queries", length))));
    return loop.op()->results();
  }

  // The last tile moves back to be whole, and stores only its own queries.
  Value buildTile(const TileBuilder& batch, const Index& first, int64_t length, Value destination) {
    const Range tiles{0, extents_[kQuery], length};
    const Index start = tileAt(builder_, tiles, first, Tail::ShiftBack, "query0").first;
    TileBuilder tile = batch.narrowed(kQuery, start, length);
    const Pieces state = buildBlocks(tile, packQueries(tile), kScoresInBlock / roundUp(length, 8) / 12 * 12);

    const Index own = tileAt(builder_, tiles, first, Tail::Shorten, "num_queries").length;
    const TileBuilder within = tile.narrowed(kQuery, Index(length) - own, own);
    const Pieces inputs = mapped(Pieces{state[2], shareOf(tile, state[1])}, [&](const Piece& piece) {
      return within.read({piece.array, AffineMap::projection(count(extents_), piece.loops), kFirstBatch});
    });
    const TileBuilder stored = batch.narrowed(kQuery, first, own);
    const Reference target{destination, attention_.result.map, kFirstBatch};
    const Piece result = stored.update(stored.read(target), inputs, [&](const Values& x) {
      const Value product = make("arith.mulf", {x[0], x[1]});
      if (!attention_.zeroesNan) return product;
      return make("arith.select", {compare(builder_, "oeq", x[1], x[1]), product, number(0)});
    });
    return insertSlice(builder_, result.array, destination, stored.sliceOf(target));
  }

  // A total is at least 1, unless its row is fully masked or has a NaN. Both give NaN, as in the plain computation.
  Piece shareOf(const TileBuilder& tile, const Piece& total) {
    return tile.update(tile.empty({kQuery}, real_, "share"), {total}, [&](const Values& x) {
      const Value share = make("arith.divf", {number(1), x[0]});
      const Value isPositive = compare(builder_, "ogt", x[0], number(0));
      return make("arith.select", {isPositive, share, number(NAN)});
    });
  }

  Piece packQueries(TileBuilder& tile) {
    Piece queries = tile.read(attention_.queries);
    for (const AttentionStep& factor : attention_.factors)
      queries = tile.recompute(factor.result, {kDepth, kQuery}, factor.input, queries);
    return tile.update(tile.empty({kDepth, kQuery}, real_, "queries"), {queries}, [](const Values& x) { return x[0]; });
  }

  // Gives the maximum, the total and the weighted values. The first starts finite, so that a block which is masked for
  // one query subtracts no infinities. Without any keys, the result is 0 / 1.
  Pieces buildBlocks(const TileBuilder& tile, const Piece& queries, int64_t length) {
    const Range blocks{0, extents_[kKey],
                       mostOf(extents_[kKey]) <= 2 * length ? std::max<int64_t>(1, mostOf(extents_[kKey])) : length};
    const Value lowest = number(-infoOf(real_.dtype()).format.largest);
    const Value hasNoKeys = compareIndices(builder_, "eq", extents_[kKey], 0);
    const Value start = builder_.make("arith.uitofp", {hasNoKeys}, real_);
    const Pieces inits = {tile.filled({kQuery}, lowest, "largest"), tile.filled({kQuery}, start, "total"),
                          tile.filled({kFeature, kQuery}, number(0), "mixed")};
    const auto asState = [&](const Values& arrays) {
      return mapped(iota(count(inits)), [&](int64_t at) {
        return Piece{arrays[at].namedAfter(inits[at].array), inits[at].loops};
      });
    };
    const auto body = [&](const Values& first, const Values& carried) {
      TileBuilder block =
          tile.narrowed(kKey, first[0], tileAt(builder_, blocks, first[0], Tail::Shorten, "num_keys").length);
      const Pieces state = asState(carried);
      const Value isSeen = mostOf(blocks.trips()) > 1 ? isVisible(block, state[0]) : Value();
      const auto step = [&] { return buildBlock(block, queries, state); };
      return isSeen ? version(builder_, isSeen, step, [&] { return carried; }) : step();
    };
    const Values arrays = mapped(inits, [](const Piece& piece) { return piece.array; });
    return asState(buildFor(builder_, blocks, "key0", arrays, body).op()->results());
  }

  // What the last additions and selections make of a score of 0 is the mask. It hides a block if all of it is far below
  // every maximum so far, so a row that a finite mask covers whole still gets its weights. Null without a mask.
  Value isVisible(TileBuilder& block, const Piece& largest) {
    const auto isNoMask = [](const AttentionStep& step) {
      const Op* scalar = scalarOpBehind(step.result.array);
      return !scalar || !(scalar->is("arith.addf") || (scalar->is("arith.select") && step.input > 0));
    };
    const std::vector<AttentionStep>& steps = attention_.steps;
    Piece mask{number(0)};
    for (auto step = std::find_if(steps.rbegin(), steps.rend(), isNoMask).base(); step != steps.end(); ++step) {
      const std::vector<Reference> inputs = step->result.inputsOfProducer().value();
      mask = mask.array.constant() && inputs.size() == 2 ? block.readOrRecompute(inputs[1 - step->input], kScores)
                                                         : block.recompute(step->result, kScores, step->input, mask);
    }
    if (!contains(mask.loops, kKey)) return {};
    const Piece none = block.filled(contains(mask.loops, kQuery) ? Ints{kQuery} : Ints(), number(-HUGE_VAL), "mildest");
    const Piece mildest = block.update(none, {mask}, [&](const Values& x) {
      return make("arith.maximumf", {x[1], x[0]});
    });
    const Piece seen = block.update(block.filled({}, number(0), "seen"), {mildest, largest}, [&](const Values& x) {
      const Value half = make("arith.mulf", {x[0], number(0.5)});
      const Value isHidden = compare(builder_, "olt", half, make("weft.smaller", {number(kHidden), x[1]}));
      return make("arith.addf", {x[2], make("arith.select", {isHidden, number(0), number(1)})});
    });
    return compare(builder_, "ogt", make("tensor.extract", {seen.array}), number(0)).named("is_visible");
  }

  Values buildBlock(TileBuilder& block, const Piece& queries, const Pieces& state) {
    const auto copy = [](const Values& x) { return x[0]; };
    const auto rescale = [&](const Values& x) { return make("arith.mulf", {x[1], x[0]}); };
    const auto expOfGap = [&](const Values& x) { return make("math.exp", {make("arith.subf", {x[0], x[1]})}); };
    const auto sumOfProducts = [&](const Values& x) { return addProduct(x); };
    const Piece zeros = block.filled(kScores, number(0), "scores");
    Piece scores = block.update(zeros, {block.read(keys_), queries}, sumOfProducts);
    for (const AttentionStep& step : attention_.steps)
      scores = block.recompute(step.result, kScores, step.input, scores);
    const Piece earlier = block.update(block.empty({kQuery}, real_, "new_largest"), {state[0]}, copy);
    const Piece largest = block.update(earlier, {scores}, [&](const Values& x) {
      return make("weft.larger", {x[1], x[0]});
    });
    const Piece powers = block.update(block.empty(kScores, real_, "powers"), {scores, largest}, expOfGap);
    const Piece decay = block.update(block.empty({kQuery}, real_, "decay"), {state[0], largest}, expOfGap);
    const Piece total = block.update(block.update(state[1], {decay}, rescale), {powers}, [&](const Values& x) {
      return make("arith.addf", {x[1], x[0]});
    });
    const Piece decayed = block.update(state[2], {decay}, rescale);
    const Piece mixed = block.update(decayed, {block.read(values_), powers}, sumOfProducts);
    return {block.update(state[0], {largest}, copy).array, total.array, mixed.array};
  }

  Builder& builder_;
  const Attention& attention_;
  Indices extents_;
  Reference keys_ = {};
  Reference values_ = {};
  Type real_;
};

Outcome runInBlocks(const Structured& op, Rewriter& rewriter) {
  const auto attention = Attention::match(op);
  if (!attention) return Outcome::Skipped;
  if (dependsOnConstantsAlone(attention->keys.array) || dependsOnConstantsAlone(attention->values.array))
    return rewriter.skip("its keys or values are weights, which are better packed");
  // Generated code names the whole pattern, which takes the place of its last product.
  SourceOp source = op.op()->location().sourceOp() ? *op.op()->location().sourceOp() : SourceOp();
  source.kind = "attention";
  op.op()->location().record(source);
  op.op()->context().observer().decided(op.op()->location(), "attention runs a block of keys at a time",
                                        "nothing else reads its scores, so they need not be stored");
  return rewriter.replace(attention->result.array.definingOp(), AttentionBuilder(rewriter, *attention).run());
}

}  // namespace

void blockAttention(Op* module, const PassOptions& /*options*/) {
  if (applyOnce(module, {structuredPattern("block-attention", runInBlocks)}) > 0) applyGreedily(module, {});
}

}  // namespace weft
