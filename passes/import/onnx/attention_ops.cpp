// Attention and rotary embeddings, in ONNX's form and in ONNX Runtime's. Within this file, queries, keys and values
// have the axes [batch, heads, sequence, head size], and scores the axes [batch, heads, queries, keys].
#include <cmath>

#include "ir/dialects/weft.h"
#include "passes/import/onnx/node.h"

namespace weft::onnx {
namespace {

// What ONNX Runtime's ops add to the score of a masked key, unless the node says otherwise.
constexpr double kMaskedScore = -10000;

int64_t numHeads(const Node& node, Name attribute) {
  require(node.integer(attribute) >= 1, node.op(), "needs '{}' to be positive", attribute);
  return node.integer(attribute);
}

// From [batch, sequence, heads * head size]. An array with four axes has its heads already.
Expr splitHeads(const Node& node, Expr x, Name attribute) {
  require(x.rank() == 3 || x.rank() == 4, node.op(), "needs inputs with 3 or 4 axes, not {}", x.type());
  if (x.rank() == 4) return x;
  const int64_t heads = numHeads(node, attribute);
  return transpose(reshape(x, Indices{x.extent(0), x.extent(1), heads, x.extent(2).floorDiv(heads)}), {0, 2, 1, 3});
}

Expr joinHeads(Expr x) {
  return reshape(transpose(x, {0, 2, 1, 3}), Indices{x.extent(0), x.extent(2), x.extent(1) * x.extent(3)});
}

// The product of each head of `x` with the head of keys or values that its group shares.
Expr productByGroups(const Node& node, Expr x, Expr shared) {
  if (x.extent(1) == shared.extent(1)) return matmul(x, shared);
  const int64_t groups = shared.extent(1).extent();
  require(groups >= 1, node.op(), "needs a fixed number of heads of keys and values");
  const Indices last = subrange(shared.extents(), 2);
  const Expr repeated = reindex(shared, AffineMap::projection(5, {0, 1, 3, 4}),
                                Indices{shared.extent(0), groups, x.extent(1).floorDiv(groups)} + last);
  return matmul(x, reshape(repeated, Indices{shared.extent(0), x.extent(1)} + last));
}

Expr scoresOf(const Node& node, Expr queries, Expr keys) {
  const Expr products = productByGroups(node, queries, transpose(keys, {0, 1, 3, 2}));
  if (node.real("scale", 0) != 0) return (products * node.real("scale", 0)).named("scores");
  return (products * (1.0 / sqrt(cast(node.scope().index(queries.extent(3)), queries.element())))).named("scores");
}

Expr softcapped(const Node& node, Expr scores) {
  const double cap = node.real("softcap", 0);
  return cap > 0 ? tanh(scores / cap) * cap : scores;
}

Expr addedTo(const Node& node, Expr scores, Expr bias) {
  return node.unstretched(broadcasting("add", {scores, bias}), scores);
}

Expr placesAlong(Expr scores, int axis) { return positions(scores.scope(), scores.extent(axis), axis, 4); }
Expr forEachBatch(Expr numbers) { return alignAt(cast(numbers, numbers.builder().indexType()), 0, 4); }
// Whether the key comes after the query, with `past` keys before the first query.
Expr isInFuture(Expr scores, Expr past) { return placesAlong(scores, 3) > placesAlong(scores, 2) + past; }

Expr penalty(Expr isMasked, double amount, Type element) {
  return where(isMasked, isMasked.scope().number(amount, element), 0.0);
}

Expr behindPast(Expr past, Expr x) { return past ? concat({past, x}, 2) : x; }

Results attention(const Node& node, Name /*name*/) {
  const Expr queries = splitHeads(node, node[0], "q_num_heads");
  const Expr keys = behindPast(node.inputOr(4, {}), splitHeads(node, node[1], "kv_num_heads"));
  const Expr values = behindPast(node.inputOr(5, {}), splitHeads(node, node[2], "kv_num_heads"));
  const Type real = queries.element();
  Scope& scope = node.scope();
  const Expr scores = scoresOf(node, queries, keys);
  Expr masked = scores;
  if (node.has(3)) {
    const Expr mask =
        node[3].element().isBool() ? penalty(apply("not", {node[3]}), -HUGE_VAL, real) : cast(node[3], real);
    // A mask may stop short of the last keys.
    const Indices none(mask.rank(), 0);
    const Indices missing = subrange(none, 1) + Indices{keys.extent(2) - mask.extent(-1)};
    masked = addedTo(node, masked,
                     missing == none ? mask : pad(mask, none, missing, "constant", scope.number(-HUGE_VAL, real)));
  }
  if (node.flag("is_causal"))
    masked = masked + penalty(isInFuture(scores, scope.index(node.has(4) ? node[4].extent(2) : 0)), -HUGE_VAL, real);
  if (node.has(6))
    masked =
        masked + penalty(placesAlong(scores, 3) >= forEachBatch(node.shaped(6, {scores.extent(0)})), -HUGE_VAL, real);
  const Expr capped = softcapped(node, masked);
  const Expr weights = cast(softmax(cast(capped, node.element("softmax_precision", real)), {3}), real);
  const Expr result = productByGroups(node, weights, values);
  const Exprs stages = {scores, masked, capped, weights};
  return Exprs{node[0].rank() == 3 ? joinHeads(result) : result, keys, values,
               stages[node.integer("qk_matmul_output_mode", 0)]};
}

// ONNX Runtime's masks: a length for each batch, or a flag for each key, or for each query and key.
Expr isPadding(const Node& node, int slot, Expr scores) {
  const Indices extents = scores.extents();
  switch (node[slot].rank()) {
    case 1: return placesAlong(scores, 3) >= forEachBatch(node.shaped(slot, {extents[0]}));
    case 2: return reshape(node.shaped(slot, {extents[0], extents[3]}) < 1.0, Indices{extents[0], 1, 1, extents[3]});
    default:
      return reshape(node.shaped(slot, {extents[0], extents[2], extents[3]}) < 1.0,
                     Indices{extents[0], 1, extents[2], extents[3]});
  }
}

struct Heads {
  Expr queries;
  Expr keys;
  Expr values;
  /// How many of the keys are from earlier calls.
  Index past;
};

Expr attendWithPadding(const Node& node, const Heads& heads, int maskSlot, int biasSlot) {
  Expr scores = scoresOf(node, heads.queries, heads.keys);
  if (node.has(biasSlot)) scores = addedTo(node, scores, node[biasSlot]);
  if (node.has(maskSlot))
    scores = scores +
             penalty(isPadding(node, maskSlot, scores), node.real("mask_filter_value", kMaskedScore), scores.element());
  // A single query sees all keys.
  if (node.flag("unidirectional")) {
    const Expr hasSeveral = node.scope().index(scores.extent(2)) > 1.0;
    scores = where(isInFuture(scores, node.scope().index(heads.past)) & hasSeveral, -HUGE_VAL, scores);
  }
  return joinHeads(productByGroups(node, softmax(scores, {3}), heads.values));
}

Expr columnsOf(Expr x, const Index& first, const Index& number) {
  x.scope().checkAtMost(first + number, x.extent(-1), "queries, keys and values need {} columns, but there are {}",
                        {first + number, x.extent(-1)});
  return slice(x, -1, {.start = first, .stop = first + number, .isInRange = true});
}

// One product gives the queries, keys and values. The past holds keys and values, one above the other.
Results projectedAttention(const Node& node, Name /*name*/) {
  require(node[0].rank() == 3 && node[1].rank() == 2 && !node.has(6), node.op(),
          "needs an input with 3 axes and weights with 2");
  const Ints given = node.integers("qkv_hidden_sizes");
  require(given.empty() || (given.size() == 3 && std::ranges::min(given) >= 1 && std::ranges::max(given) <= INT32_MAX),
          node.op(), "needs three 'qkv_hidden_sizes'");
  const Indices sizes = given.empty() ? Indices(3, node[1].extent(1).floorDiv(3)) : Indices(given.begin(), given.end());
  const auto projected = [&](const Index& first, const Index& size) {
    const Expr product = matmul(node[0], columnsOf(node[1], first, size));
    return splitHeads(node,
                      node.has(2) ? product + columnsOf(node.shaped(2, {node[1].extent(1)}), first, size) : product,
                      "num_heads");
  };
  const auto past = [&](int64_t which) {
    return node.has(4) ? slice(node[4], 0, {.start = which, .isIndex = true}) : Expr();
  };
  const Heads heads{projected(0, sizes[0]), behindPast(past(0), projected(sizes[0], sizes[1])),
                    behindPast(past(1), projected(sizes[0] + sizes[1], sizes[2])), node.has(4) ? node[4].extent(3) : 0};
  const bool givesPresent = node.op()->numResults() > 1 && node.op()->result(1).isUsed();
  return Exprs{attendWithPadding(node, heads, 3, 5),
               givesPresent ? concat({alignAt(heads.keys, 1, 5), alignAt(heads.values, 1, 5)}, 0) : Expr()};
}

// One bias runs along the queries, keys and values. Keys and values that come in heads have theirs already.
Results multiHeadAttention(const Node& node, Name /*name*/) {
  require(node[0].rank() == 3 && !node.has(8) && !node.has(9), node.op(),
          "with packed inputs or a shared buffer is not supported");
  const auto part = [&](int slot) {
    const Expr x = node[slot];
    const bool isBiased = node.has(3) && x.rank() == 3;
    return splitHeads(node, isBiased ? x + columnsOf(node[3], node[0].extent(2) * slot, x.extent(2)) : x, "num_heads");
  };
  const Heads heads{part(0), behindPast(node.inputOr(6, {}), part(1)), behindPast(node.inputOr(7, {}), part(2)),
                    node.has(6) ? node[6].extent(2) : 0};
  return Exprs{attendWithPadding(node, heads, 4, 5), heads.keys, heads.values};
}

// Turns pairs of the first elements of each head by angles of the shape [batch, sequence, pairs].
Expr rotate(Expr x, Expr cosines, Expr sines, bool isInterleaved) {
  Scope& scope = x.scope();
  const Index pairs = cosines.extent(2);
  scope.checkAtMost(pairs * 2, x.extent(3), "{} elements are to be rotated, but a head has {}",
                    {pairs * 2, x.extent(3)});
  const auto part = [&](const Index& start, const Index& stop, int64_t step) {
    return slice(x, 3, {.start = start, .stop = stop, .step = step, .isInRange = step == 1});
  };
  const Expr first = isInterleaved ? part(0, pairs * 2, 2) : part(0, pairs, 1);
  const Expr second = isInterleaved ? part(1, pairs * 2, 2) : part(pairs, pairs * 2, 1);
  const auto times = [&](Expr half, Expr factors) {
    return broadcasting("mul", {half, reshape(factors, Indices{factors.extent(0), 1, factors.extent(1), pairs})});
  };
  const Exprs halves = {times(first, cosines) - times(second, sines), times(first, sines) + times(second, cosines)};
  const Expr turned = isInterleaved ? reshape(concat({alignAt(halves[0], 0, 5), alignAt(halves[1], 0, 5)}, 4),
                                              subrange(x.extents(), 0, 3) + Indices{pairs * 2})
                                    : concat(halves, 3);
  return pairs * 2 == x.extent(3) ? turned : concat({turned, part(pairs * 2, x.extent(3), 1)}, 3);
}

Expr rotateInput(const Node& node, Expr heads, Expr cosines, Expr sines) {
  require(cosines.rank() == 3 && sines.rank() == 3, node.op(), "needs a cosine and a sine for each position and pair");
  const int64_t stated = node.integer("rotary_embedding_dim", 0);
  checkEqual(node.scope().builder(), cosines.extent(2) * 2, stated == 0 ? heads.extent(3) : stated,
             "the cosines are for {} elements of a head, but {} are to be rotated");
  const Expr turned = node.unstretched(rotate(heads, cosines, sines, node.flag("interleaved")), heads);
  return node[0].rank() == 3 ? joinHeads(turned) : turned;
}

Results rotaryEmbedding(const Node& node, Name /*name*/) {
  const auto angles = [&](int slot) { return node.has(3) ? take(node[slot], node[3], 0) : node[slot]; };
  return rotateInput(node, splitHeads(node, node[0], "num_heads"), angles(1), angles(2));
}

// A single position is that of the first token. Without `num_heads`, the tables are as wide as half a head.
Results rotaryEmbeddingByPosition(const Node& node, Name /*name*/) {
  Expr x = node[0];
  if (x.rank() == 3 && node.integer("num_heads", 0) == 0) {
    const Index size = node[2].extent(-1) * 2;
    x = transpose(reshape(x, std::vector<std::optional<Index>>{x.extent(0), x.extent(1), std::nullopt, size}),
                  {0, 2, 1, 3});
  }
  const Expr heads = splitHeads(node, x, "num_heads");
  const Expr places = node[1].rank() == 2 ? node[1]
                                          : iota(node.scope(), {1, heads.extent(2)}, 1, node[1].element()) +
                                                reshape(node[1], Indices());
  return rotateInput(node, heads, take(node[2], places, 0), take(node[3], places, 0));
}

// Each batch has its own length, so the new keys or values go behind that, and zeros behind them.
Expr appendedAt(Expr past, Expr x, Expr lengths, const Index& total) {
  Scope& scope = x.scope();
  const Expr place = positions(scope, total, 2, 4);
  const auto rowsOf = [&](Expr source, Expr rows) {
    const Expr within = max(min(rows, scope.index(source.extent(2) - 1)), 0.0);
    return gather(source,
                  {positions(scope, x.extent(0), 0, 4), positions(scope, x.extent(1), 1, 4), within,
                   positions(scope, x.extent(3), 3, 4)},
                  true);
  };
  const Expr fresh = where(place < lengths + scope.index(x.extent(2)), rowsOf(x, place - lengths), 0.0);
  return past ? where(place < lengths, rowsOf(past, place), fresh) : fresh;
}

// The queries, keys and values may lie side by side in the first input.
Heads groupedHeads(const Node& node) {
  const Expr all = node[0];
  require(all.rank() == 3, node.op(), "needs queries with 3 axes");
  const auto [heads, groups] = std::pair(numHeads(node, "num_heads"), numHeads(node, "kv_num_heads"));
  require(heads <= INT32_MAX && heads % groups == 0, node.op(), "needs 'num_heads' to be a multiple of 'kv_num_heads'");
  const Index size = all.extent(2).floorDiv(heads + 2 * groups);
  const auto part = [&](int slot, int64_t first, Name attribute) {
    return splitHeads(node, node.has(1) ? node[slot] : columnsOf(all, size * first, size * node.integer(attribute)),
                      attribute);
  };
  return {part(0, 0, "num_heads"), part(1, heads, "kv_num_heads"), part(2, heads + groups, "kv_num_heads"),
          node.has(3) ? node[3].extent(2) : 0};
}

// A length that is read from the data cannot decide a shape, so it has to be the usual one.
Index greatestLength(const Node& node, const Index& usual) {
  const Index given = toIndex(node[6]);
  if (node.knownElements(node[6])) return node.indices(6)[0];
  checkEqual(node.scope().builder(), given, usual,
             "the total sequence length is {}, but the past and the new tokens make {}");
  return usual;
}

// Input 5 has the last position of each batch, and input 6 the greatest length. A first prompt has no past.
Results groupQueryAttention(const Node& node, Name /*name*/) {
  require(!node.has(11), node.op(), "with attention sinks is not supported");
  Scope& scope = node.scope();
  Heads heads = groupedHeads(node);
  const Indices extents = heads.keys.extents();
  const Index longest = greatestLength(node, heads.past + extents[2]);
  const Index total = scope.max(heads.past, longest);
  const Expr last = forEachBatch(
      checkedIndices(reshape(node[5], Indices{extents[0]}), positions(scope, total, 0, 1).named("keys"), 0));
  const Expr sequence = scope.index(extents[2]);
  const Expr lengths = where(equal(scope.index(longest), sequence), 0.0, last + 1.0 - sequence).named("past_lengths");
  if (node.flag("do_rotary")) {
    const Expr places =
        node.inputOr(9, cast(reshape(lengths + positions(scope, extents[2], 2, 4), Indices{extents[0], extents[2]}),
                             node.type(DType::I64)));
    for (Expr* x : {&heads.queries, &heads.keys})
      *x = rotate(*x, take(node[7], places, 0), take(node[8], places, 0), node.flag("rotary_interleaved"));
  }
  const auto present = [&](int slot, Expr x) {
    const Expr past = node.has(3) ? node.shaped(slot, {extents[0], extents[1], heads.past, extents[3]}) : Expr();
    return appendedAt(past, x, lengths, total);
  };
  const Exprs kept = {present(3, heads.keys), present(4, heads.values)};
  Expr scores = softcapped(node, scoresOf(node, heads.queries, kept[0]));
  if (node.has(10)) scores = addedTo(node, scores, node[10]);
  Expr isHidden = isInFuture(scores, lengths);
  if (const int64_t window = node.integer("local_window_size", -1); window >= 0)
    isHidden = isHidden | (placesAlong(scores, 2) + lengths - placesAlong(scores, 3) >= static_cast<double>(window));
  const Expr weights = softmax(where(isHidden, -HUGE_VAL, scores), {3});
  return Exprs{joinHeads(productByGroups(node, weights, kept[1])), kept[0], kept[1]};
}

constexpr Rule kAttentionRules[] = {
    {"Attention",
     {3, 7},
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|1|2|3 scale softcap softmax_precision=TYPE",
     attention},
    {"RotaryEmbedding", {3, 4}, "interleaved num_heads rotary_embedding_dim", rotaryEmbedding},
    {"com.microsoft.Attention",
     {2, 7},
     "do_rotary=0 mask_filter_value num_heads past_present_share_buffer=0 qkv_hidden_sizes scale unidirectional",
     projectedAttention},
    {"com.microsoft.GroupQueryAttention",
     {7, 12},
     "do_rotary kv_num_heads local_window_size num_heads qk_output=0 rotary_interleaved scale smooth_softmax=-1|0 "
     "softcap",
     groupQueryAttention},
    {"com.microsoft.MultiHeadAttention",
     {3, 10},
     "mask_filter_value num_heads scale unidirectional",
     multiHeadAttention},
    {"com.microsoft.RotaryEmbedding", 4, "interleaved is_packed_batching=0 num_heads rotary_embedding_dim",
     rotaryEmbeddingByPosition},
};

}  // namespace

std::span<const Rule> attentionRules() { return kAttentionRules; }

}  // namespace weft::onnx
