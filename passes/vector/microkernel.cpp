#include "passes/vector/microkernel.h"

#include <map>

#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/ranges.h"
#include "passes/analysis/body.h"
#include "passes/analysis/contiguity.h"
#include "passes/transform/widen.h"

namespace weft {
namespace {

class Microkernel {
 public:
  Microkernel(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place,
              const std::vector<Columns>& vectors)
      : builder_(builder),
        nest_(nest),
        place_(place),
        vectors_(vectors),
        lanes_(nest.schedule.lanes),
        type_(Type::vector(lanes_, nest.op.output().type().element())),
        combiner_(*nest.op.accumulation()->first) {}

  // A sum starts afresh in each block, which keeps it accurate, unless its order matters.
  void run() {
    const bool continues = nest_.op.isOrdered() || (nest_.fill && !nest_.isBlocked());
    Values sums = forEachSum([&](int at) { return continues ? earlier(at) : combiner_.neutralValue(builder_, type_); });
    const auto step = [&](const Indices& point, const Indices& taken, const Values& carried) {
      if (nest_.readsPanels()) prefetchNextBlock(taken);
      if (place_.panel) prefetchNextPanel(point);
      for (int at = 0; at < count(carried); ++at) carried[at].named(nameOf("sum", at));
      return applyToSums(nest_.op, 0, point, taken, carried);
    };
    unroll(forEachStep(builder_, nest_, place_, sums, step));
    // All loads come before any store, since repeated rows share their place.
    if (!continues)
      sums = forEachSum([&](int at) {
        return builder_.make(combiner_.name, {sums[at], earlier(at)}).named(nameOf("total", at));
      });
    if (nest_.epilogue) sums = applyToSums(*nest_.epilogue, nest_.output() + 1, place_.point, {}, sums);
    const Location own = builder_.location();
    if (nest_.epilogue) builder_.setLocation(nest_.epilogue->op()->location());
    for (int at = 0; at < count(sums); ++at)
      storeLanes(builder_, sums[at], corner(), withinCorner(at), columnsOf(at).valid);
    builder_.setLocation(own);
  }

  // Runs the body for one row, of which only what leads to the decoded value is used.
  void decode() {
    const auto step = [&](const Indices& point, const Indices& taken, const Values&) {
      for (int at = 0; at < numVectors(); ++at) {
        Mapping values;
        for (int input = 0; input < nest_.output(); ++input) {
          if (nest_.op.reads(input) && !nest_.hasRows(input))
            values.map(nest_.op.body().argument(input), load(input, point, taken, at));
        }
        for (const Op* inner : nest_.op.body()) {
          const bool isReady =
              !anyOf(values(inner->operands()), [&](Value value) { return nest_.op.op()->defines(value); });
          if (isReady && inner->has(kConstant)) builder_.clone(inner, values);
          if (isReady && inner->def().scalar)
            values.map(inner->result(), applyToLanes(builder_, inner, values(inner->operands()), lanes_));
        }
        storeLanes(builder_, values(nest_.decoded), place_.decoded, inPanels(taken, at), lanes_);
      }
      return Values();
    };
    Values none;
    unroll(forEachStep(builder_, nest_, place_, none, step));
  }

 private:
  int numVectors() const { return count(vectors_); }
  const Columns& columnsOf(int at) const { return vectors_[at % numVectors()]; }
  std::string nameOf(std::string_view stem, int at) const {
    return str("{}{}{}", stem, at / numVectors(), at % numVectors());
  }

  Values forEachSum(FunctionRef<Value(int)> build) const {
    return mapped(iota(count(place_.rows) * numVectors()), [&](int64_t at) { return build(static_cast<int>(at)); });
  }

  Indices indicesOf(int operand, Indices point, int at) const {
    point[nest_.loops.column()] = columnsOf(at).first;
    const Ints rowLoops = nest_.rowLoops();
    for (int loop = 0; loop < count(rowLoops); ++loop) point[rowLoops[loop]] = place_.rows[at / numVectors()][loop];
    return Index::apply(nest_.maps[operand], point);
  }

  // A row that wraps to the image's next line may lie left of the first, so the origin is the start of the line.
  Indices origin() const {
    Indices indices = indicesOf(nest_.output(), place_.point, 0);
    if (nest_.rowLoops().size() > 1) indices[axisWith(nest_.maps[nest_.output()], nest_.loops.row())] = 0;
    return indices;
  }

  // The output from the tile's first element on, which keeps the indices in the source short.
  Value corner() {
    if (corner_) return corner_;
    const Value output = nest_.arrays[nest_.output()];
    Slice slice = Slice::whole(extentsOf(builder_, output));
    slice.offsets = origin();
    for (int axis = 0; axis < count(slice.sizes); ++axis) slice.sizes[axis] = slice.sizes[axis] - slice.offsets[axis];
    const bool isWhole = allOf(slice.offsets, [](const Index& offset) { return offset == 0; });
    return corner_ = isWhole ? output : extractSlice(builder_, output, slice).named("corner");
  }

  Indices withinCorner(int at) const {
    const Indices first = origin();
    const Indices own = indicesOf(nest_.output(), place_.point, at);
    return mapped(iota(count(own)), [&](int64_t axis) { return own[axis] - first[axis]; });
  }

  void unroll(Loop loop) {
    if (nest_.schedule.unroll > 1) loop.op()->setAttr(kUnroll, builder_.integerAttr(nest_.schedule.unroll));
  }

  // An open number of elements gets one cache line.
  void prefetch(Indices first, const Index& numElements) {
    const Value array = nest_.arrays[nest_.streamed()];
    const int64_t perLine = kCacheLine / byteSize(array.type().dtype());
    for (int64_t asked = 0; asked < numElements.constant().value_or(1); asked += perLine) {
      prefetchFar(builder_, array, first);
      first.back() = first.back() + perLine;
    }
  }

  // Each step of each micropanel prefetches its share of the next block, which lies right behind this one.
  void prefetchNextBlock(const Indices& taken) {
    const auto& [micropanel, share] = *place_.micropanel;
    const int64_t panel = nest_.arrays[nest_.streamed()].type().shape().back();
    Index step = micropanel;
    Index blockSize = panel;
    for (int at = 0; at < count(taken); ++at) {
      step = step * place_.steps[nest_.loops.k[at]] + taken[at];
      blockSize = blockSize * place_.steps[nest_.loops.k[at]];
    }
    Indices ahead = indicesOf(nest_.streamed(), place_.point, 0);
    const Index done = step * share;
    ahead.back() = panel == nest_.width()
                       ? blockSize + done
                       : blockSize + done.floorDiv(nest_.width()) * panel + done.mod(nest_.width()) + ahead.back();
    prefetch(ahead, share);
  }

  // Each micropanel prefetches some of the columns of the next panel.
  void prefetchNextPanel(Indices point) {
    point[nest_.loops.k.back()] = point[nest_.loops.k.back()] + place_.stepsToNext;
    Indices ahead = indicesOf(nest_.streamed(), point, 0);
    ahead.back() = ahead.back() + place_.columnsToNext + place_.micropanel->position * place_.micropanel->share;
    prefetch(ahead, place_.micropanel->share);
  }

  // What the output holds before this block.
  Value earlier(int at) {
    const Index valid = columnsOf(at).valid;
    if (!nest_.fill) return loadLanes(builder_, corner(), withinCorner(at), lanes_, valid);
    const Value initial = broadcast(builder_, nest_.fill->operand(0), lanes_);
    if (!place_.resumes) return initial;
    if (valid == lanes_) return loadIf(builder_, place_.resumes, corner(), withinCorner(at), initial);
    const Value length = builder_.make("arith.select", {place_.resumes, valid.materialize(builder_), builder_.index(0)})
                             .named("num_resumed");
    return loadLanes(builder_, corner(), withinCorner(at), lanes_, length, initial);
  }

  Value loadStreamed(const Indices& point, const Indices& taken, int at) {
    const Indices inPanel = taken + Indices{at % numVectors() * lanes_};
    if (!place_.fillsPanel) return loadLanes(builder_, place_.panel, inPanel, lanes_, lanes_);
    const int input = nest_.streamed();
    const Value vector = loadLanes(builder_, nest_.arrays[input], indicesOf(input, point, at), lanes_, lanes_);
    storeLanes(builder_, vector, place_.panel, inPanel, lanes_);
    return vector;
  }

  // All vectors lie in one panel. Names keep the divisions that find it out of the inner loop.
  Indices inPanels(const Indices& taken, int at) {
    const Index first = vectors_[0].first;
    const Index panel = named(builder_, first.floorDiv(nest_.width()), "last_panel");
    const Index lane = named(builder_, first.mod(nest_.width()), "lane");
    return Indices{panel} + taken + Indices{lane + columnsOf(at).first - first};
  }

  // A vector where the operand has columns, and else a number.
  Value load(int operand, const Indices& point, const Indices& taken, int at) {
    const AffineMap& map = nest_.maps[operand];
    const Value packed = place_.packed[operand];
    const Value array = packed ? packed : nest_.arrays[operand];
    if (!array.type().isArray()) return array;
    if (!nest_.loops.hasColumns(map))
      return builder_.make("memref.load", Values{array} + materialize(builder_, indicesOf(operand, point, at)));
    if (place_.panel && operand == nest_.streamed()) return loadStreamed(point, taken, at);
    const Indices indices = packed ? inPanels(taken, at) : indicesOf(operand, point, at);
    const bool isPadded = packed || panelWidth(map, nest_.loops.column()) == array.type().shape().back();
    return loadLanes(builder_, array, indices, lanes_, isPadded ? lanes_ : columnsOf(at).valid);
  }

  // Runs the body for each accumulator. The op's inputs are the nest's operands from `first` on.
  Values applyToSums(const Structured& op, int first, const Indices& point, const Indices& taken, const Values& sums) {
    std::map<std::pair<int, int>, Value> loaded;
    const auto elementOf = [&](int input, int at) {
      const AffineMap& map = nest_.maps[first + input];
      const bool hasColumns = nest_.loops.hasColumns(map);
      const bool hasRows = nest_.hasRows(first + input);
      const auto [row, vector] = std::pair(hasRows ? at / numVectors() : 0, hasColumns ? at % numVectors() : 0);
      Value& element = loaded[{input, row * numVectors() + vector}];
      if (element) return element;
      element = load(first + input, point, taken, row * numVectors() + vector);
      if (hasRows == hasColumns || element.constant() || (hasColumns && place_.rows.size() == 1)) return element;
      const Value origin = underlying(nest_.arrays[first + input]);
      const std::string_view stem = first == 0 ? (hasRows ? "left" : "right") : origin.nameOr("term");
      return element.named(str("{:.24}{}{}", stem, first == 0 ? "" : "_", row + vector));
    };
    const Op* pinned = first == 0 && nest_.schedule.pinsSums ? productOfSum(op) : nullptr;
    return forEachSum([&](int at) {
      Mapping values;
      for (Value argument : op.body().arguments()) {
        const int position = argument.position();
        if (argument.isUsed())
          values.map(argument, op.op()->operand(position) == op.output() ? sums[at] : elementOf(position, at));
      }
      for (const Op* inner : op.body()) {
        if (inner->has(kConstant)) builder_.clone(inner, values);
        if (!inner->def().scalar) continue;
        if (inner->result() == nest_.decoded) {
          Value& weight = loaded[{-1, at % numVectors()}];
          if (!weight)
            weight = loadLanes(builder_, place_.decoded, inPanels(taken, at), lanes_, lanes_).named(str("right{}", at));
          values.map(inner->result(), weight);
          continue;
        }
        if (inner == pinned) {
          const auto inLanes = [&](Value factor) { return widened(builder_, values(factor), lanes_); };
          return builder_.make("weft.add_product", Values{sums[at]} + mapped(inner->operands(), inLanes));
        }
        const Value result = applyToLanes(builder_, inner, values(inner->operands()), lanes_);
        // Epilogue values stay unnamed, or the emitter would write a statement for each op and accumulator.
        if (first > 0 && result.name() == inner->result().name()) result.named("");
        values.map(inner->result(), result);
      }
      return widened(builder_, values(op.yielded()), lanes_);
    });
  }

  Builder& builder_;
  const ContractionNest& nest_;
  const MicrokernelPlace& place_;
  const std::vector<Columns>& vectors_;
  int64_t lanes_;
  Type type_;
  const Combiner& combiner_;
  Value corner_;
};

using StepBody = FunctionRef<Values(const Indices&, const Indices&, const Values&)>;

Values buildSteps(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place, Indices point,
                  const Indices& taken, const Values& carried, StepBody body, Op*& innermost) {
  const Ints& loops = nest.loops.k;
  const int depth = count(taken);
  const bool isLast = depth + 1 >= count(loops);
  const auto step = [&](const Values& variables, const Values& values) {
    if (loops.empty()) return body(point, taken, values);
    point[loops[depth]] = point[loops[depth]] + variables[0];
    const Indices longer = taken + Indices{variables[0]};
    return isLast ? body(point, longer, values)
                  : buildSteps(builder, nest, place, point, longer, values, body, innermost);
  };
  Op* loop =
      buildFor(builder, {0, loops.empty() ? 1 : place.steps[loops[depth]]}, isLast ? "k" : "tap", carried, step).op();
  if (isLast) innermost = loop;
  for (int at = 0; at < count(carried); ++at) Loop(loop).carried()[at].namedAfter(Loop(innermost).carried()[at]);
  return loop->results();
}

}  // namespace

Loop forEachStep(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place, Values& carried,
                 StepBody body) {
  Op* innermost = nullptr;
  carried = buildSteps(builder, nest, place, place.point, {}, carried, body, innermost);
  return Loop(innermost);
}

void buildMicrokernel(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place,
                      const std::vector<Columns>& vectors) {
  Microkernel(builder, nest, place, vectors).run();
}

void buildDecoder(Builder& builder, const ContractionNest& nest, MicrokernelPlace place,
                  const std::vector<Columns>& vectors) {
  place.rows = {Indices(nest.rowLoops().size(), 0)};
  Microkernel(builder, nest, place, vectors).decode();
}

}  // namespace weft
