// matmul, einsum, conv and rfft.
#include "ir/dialects/array.h"
#include "ir/dialects/array/composite.h"
#include "ir/dialects/weft.h"

namespace weft::nd {
namespace {

/// An operand of einsum, with a label for each axis.
struct Factor {
  Expr expr;
  Ints labels;
};

// A letter is its own label. The axes of an ellipsis count from its end, below all letters.
Ints labelsOf(std::string_view term, int numUnnamed) {
  Ints labels;
  for (size_t at = 0; at < term.size(); ++at) {
    if (term.substr(at, 3) == "..." && term.find("...") == at) {
      for (int axis = -numUnnamed; axis < 0; ++axis) labels.push_back(axis);
      at += 2;
    } else if (std::isalpha(static_cast<unsigned char>(term[at])) != 0) {
      labels.push_back(term[at]);
    } else {
      fail("the term '{:.40}' of an einsum may hold only letters and one '...'", term);
    }
  }
  return labels;
}

Ints distinct(const Ints& labels) {
  Ints kept;
  for (int64_t label : labels) {
    if (!contains(kept, label)) kept.push_back(label);
  }
  return kept;
}

Ints positionsIn(const Ints& all, const Ints& labels) {
  return mapped(labels, [&](int64_t label) -> int64_t { return indexOf(all, label); });
}

// Takes the diagonal where a label repeats, and sums the axes that are not `needed` any more.
Factor simplified(Factor factor, const Ints& needed) {
  const Ints labels = distinct(factor.labels);
  const auto extentFor = [&](int64_t label) { return factor.expr.extent(indexOf(factor.labels, label)); };
  for (int axis = 0; axis < factor.expr.rank(); ++axis) {
    checkEqual(factor.expr.builder(), extentFor(factor.labels[axis]), factor.expr.extent(axis),
               str("a diagonal of {} needs equal extents, not {{}} and {{}}", factor.expr.name()));
  }
  const Expr diagonal = reindex(factor.expr, AffineMap::projection(count(labels), positionsIn(labels, factor.labels)),
                                mapped(labels, extentFor));
  Ints summed;
  Ints kept;
  for (int axis = 0; axis < count(labels); ++axis)
    contains(needed, labels[axis]) ? kept.push_back(labels[axis]) : summed.push_back(axis);
  return {summed.empty() ? diagonal : reduce(diagonal, "add", summed), kept};
}

// The loop of each axis. A static 1 stretches where the partner has more.
Ints loopsOf(const Factor& factor, const Factor& partner, const Ints& loops) {
  return mapped(weft::iota(factor.expr.rank()), [&](int64_t axis) -> int64_t {
    const int other = indexOf(partner.labels, factor.labels[axis]);
    const bool stretches =
        factor.expr.type().shape()[axis] == 1 && other >= 0 && partner.expr.type().shape()[other] != 1;
    return stretches ? -1 : indexOf(loops, factor.labels[axis]);
  });
}

Factor multiply(const Factor& a, const Factor& b, const Ints& kept) {
  const Ints loops = distinct(kept + a.labels + b.labels);
  return {contract(a.expr, loopsOf(a, b, loops), b.expr, loopsOf(b, a, loops), count(kept)), kept};
}

// Without `->`, the result has the ellipsis and then the letters that stand once, in the order of the alphabet.
Ints resultLabels(std::string_view spec, const Ints& all) {
  const int numUnnamed = -static_cast<int>(std::min<int64_t>(0, all.empty() ? 0 : std::ranges::min(all)));
  if (const size_t arrow = spec.find("->"); arrow != std::string_view::npos) {
    Ints labels = labelsOf(spec.substr(arrow + 2), numUnnamed);
    if (labels != distinct(labels) || contains(positionsIn(all, labels), -1))
      fail("the result of the einsum '{:.80}' repeats a letter, or has one that no operand has", spec);
    return labels;
  }
  Ints labels = distinct(all);
  std::erase_if(labels, [&](int64_t label) { return label > 0 && std::ranges::count(all, label) > 1; });
  std::ranges::sort(labels);
  return labels;
}

Expr buildConv(const Call& call) {
  const auto amounts = [&](std::string_view attr) {
    const Ints numbers = call.integers(attr, Ints());
    return Indices(numbers.begin(), numbers.end());
  };
  requireSameElements(call.name(), call.tensor(0, Accepts::Numbers).type(), call.tensor(1).type());
  return conv(call[0], call[1],
              {call.integers("strides", Ints()), call.integers("dilations", Ints()), amounts("low"), amounts("high")},
              call.integer("groups", 1), isSet(call.attrs(), "reassoc"));
}

Expr buildMatmul(const Call& call) {
  requireSameElements(call.name(), call.tensor(0, Accepts::Numbers).type(), call.tensor(1).type());
  return matmul(call[0], call[1]);
}

Expr buildEinsum(const Call& call) {
  for (int at = 0; at < call.numOperands(); ++at) requireSameElements(call.name(), call[0].type(), call[at].type());
  return einsum(call.text("spec"), call.operands());
}

constexpr Composite kProductOps[] = {{"array.matmul", 2, "", buildMatmul},
                                     {"array.einsum", atLeast(1), "spec", buildEinsum},
                                     {"array.conv", 2, "strides dilations low high groups reassoc", buildConv},
                                     {"array.rfft", 1, "", [](const Call& call) {
                                        const Expr x = call.tensor(0, Accepts::Floats);
                                        return fft(alignAt(x, 0, x.rank() + 1), false, /*oneSided=*/true);
                                      }}};

}  // namespace

std::span<const Composite> productOps() { return kProductOps; }

Expr matmul(Expr a, Expr b) {
  if (a.rank() == 0 || b.rank() == 0) fail("cannot multiply {} by {}: each needs an axis", a.type(), b.type());
  const auto [depth, inner] = std::pair(a.type().shape().back(), b.type().shape()[std::max(0, b.rank() - 2)]);
  if (!compatible(depth, inner))
    fail("cannot multiply {} by {}: the inner extents {} and {} differ", a.type(), b.type(), depth, inner);
  const Factor left{a, labelsOf(a.rank() > 1 ? "...mk" : "k", a.rank() - 2)};
  const Factor right{b, labelsOf(b.rank() > 1 ? "...kn" : "k", b.rank() - 2)};
  const Ints kept =
      labelsOf(str("...{}{}", a.rank() > 1 ? "m" : "", b.rank() > 1 ? "n" : ""), std::max(a.rank(), b.rank()) - 2);
  const Ints loops = kept + Ints{'k'};
  auto [aLoops, bLoops] = std::pair(loopsOf(left, right, loops), loopsOf(right, left, loops));
  aLoops.back() = bLoops[std::max(0, b.rank() - 2)] = count(kept);  // the inner axis never stretches
  return contract(a, aLoops, b, bLoops, count(kept));
}

Expr einsum(std::string_view spec, const Exprs& operands, bool stretchesOnes) {
  const std::string text = replaceAll(std::string(spec), " ", "");
  const Strings terms = split(" " + replaceAll(text.substr(0, text.find("->")), ",", ", "), ',');
  if (terms.size() != operands.size())
    fail("the einsum '{:.80}' has {}, but {}", spec, counted(count(terms), "term"),
         counted(count(operands), "operand"));
  std::vector<Factor> factors;
  Ints all;
  for (Expr operand : operands) {
    const std::string term = terms[factors.size()].substr(1);
    append(all,
           factors.emplace_back(Factor{operand, labelsOf(term, operand.rank() - count(labelsOf(term, 0)))}).labels);
    if (count(factors.back().labels) != operand.rank()) fail("the term '{:.40}' does not fit {}", term, operand.type());
  }
  const Exprs stretched =
      stretchesOnes ? stretchOnes(operands, mapped(factors, [](const Factor& factor) { return factor.labels; }))
                    : operands;
  for (int at = 0; at < count(factors); ++at) factors[at].expr = stretched[at];
  const Ints result = resultLabels(text, all);
  const auto neededFrom = [&](int next) {
    Ints needed = result;
    for (const Factor& factor : subrange(factors, next)) append(needed, factor.labels);
    return distinct(needed);
  };
  Factor total = simplified(factors[0], neededFrom(1));
  for (int at = 1; at < count(factors); ++at) {
    Ints kept = neededFrom(at + 1);
    const Factor next = simplified(factors[at], kept + total.labels);
    std::erase_if(kept, [&](int64_t label) { return !contains(total.labels + next.labels, label); });
    total = multiply(total, next, kept);
  }
  return transpose(total.expr, positionsIn(total.labels, result));
}

Expr conv(Expr x, Expr w, Sliding sliding, int64_t groups, bool reassoc) {
  const int numAxes = x.rank() - 2;
  if (numAxes < 1 || numAxes > 3 || w.rank() != x.rank())
    fail("a convolution needs an input and filters of one rank, from 3 to 5, not {} and {}", x.type(), w.type());
  if (groups < 1 || groups > INT32_MAX) fail("a convolution cannot have {} groups", groups);
  for (Ints* steps : {&sliding.strides, &sliding.dilations}) *steps = steps->empty() ? Ints(numAxes, 1) : *steps;
  for (Indices* amounts : {&sliding.low, &sliding.high}) {
    if (!amounts->empty() && count(*amounts) != numAxes)
      fail("a convolution along {} axes needs as many amounts of padding", numAxes);
    *amounts = Indices(amounts->empty() ? x.rank() : 2, 0) + *amounts;
  }
  const Index filters = w.extent(0).floorDiv(groups);
  checkEqual(x.builder(), x.extent(1), w.extent(1) * groups,
             str("{} has {{}} channels, but the filters {} take {{}}", x.name(), w.name()));
  checkEqual(x.builder(), w.extent(0), filters * groups,
             str("the {{}} filters of {} do not fall into {} equal groups", w.name(), groups));

  const Ints places = mapped(weft::iota(numAxes), [](int64_t axis) { return axis + 2; });
  const Indices taps = subrange(w.extents(), 2);
  const Expr patches = windows(pad(x, sliding.low, sliding.high, "constant").named("padded"), places, taps,
                               sliding.strides, sliding.dilations);
  // Groups are an axis of their own, and need no axis of filters where each has one.
  const bool splits = groups > 1 && filters != 1;
  const auto [xs, rs] = std::pair(std::string("xyz", numAxes), std::string("rst", numAxes));
  if (groups == 1) {
    const Expr sums = einsum(str("bc{0}{1},fc{1}->bf{0}", xs, rs), {patches, w});
    if (Op* sum = sums.value().definedBy("array.contract"); sum && reassoc)
      sum->setAttr("reassoc", Attr::unit(sum->context()));
    return sums;
  }
  const Indices within = subrange(patches.extents(), 2);
  Expr grouped;
  if (const auto channels = w.extent(1).constant()) {
    AffineMap map = AffineMap::identity(patches.rank() + 1);
    map.results[1] = map.results[1] * *channels + map.results[2];
    map.results.erase(map.results.begin() + 2);
    grouped = reindex(patches, map, Indices{x.extent(0), groups, *channels} + within);
  } else {
    grouped = reshape(patches, Indices{x.extent(0), groups, w.extent(1)} + within);
  }
  if (!splits) return einsum(str("bgc{0}{1},gc{1}->bg{0}", xs, rs), {grouped, w});
  const Expr sums = einsum(str("bgc{0}{1},gfc{1}->bgf{0}", xs, rs),
                           {grouped, reshape(w, Indices{groups, filters} + subrange(w.extents(), 1))});
  return reshape(sums, Indices{x.extent(0), w.extent(0)} + subrange(sums.extents(), 3));
}

}  // namespace weft::nd
