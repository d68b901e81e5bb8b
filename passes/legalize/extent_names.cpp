// Behind a stride, a layer's extents are quotients such as `(height - 1) floordiv 4 + 1`, which the normal form repeats
// in every index. Here each gets one variable, `height_by4`, and all indices are restated in those.
#include "passes/legalize/extent_names.h"

#include <map>

#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

/// The extent `quotient + offset`.
struct Quotient {
  Index quotient;
  int64_t offset;
  std::string name;
  Value variable = {};
};

class ExtentNamer {
 public:
  explicit ExtentNamer(Function function) : function_(function) {}

  ValueSet run() {
    std::vector<std::pair<Value, int>> axes;
    function_.op()->walk([&](const Op* op) {
      const bool isTemporary = (op->is("memref.view") || op->is("memref.alloc")) && op->type().rank() > 0;
      if (!isTemporary || op->enclosing("scf.parallel") || isScratch(op->result())) return;
      for (int axis = 0; axis < op->type().rank(); ++axis) axes.emplace_back(op->result(), axis);
    });
    for (const auto& [array, axis] : axes) addQuotient(findExtent(array, axis).value());
    for (Op* op : function_.op()->collect()) {
      if (isAffineArithmetic(op) && !quotients_.empty()) restate(op);
    }
    ValueSet named;
    std::map<std::string, int> taken;
    // An array that has just this extent gives a better name than one that is padded or scaled.
    for (const bool isExact : {true, false}) {
      for (const auto& [array, axis] : axes) {
        const Index extent = findExtent(array, axis).value();
        for (Value value : extent.operands()) {
          if ((extent == value) != isExact || !named.insert(value).second || !nameInSource(value).empty()) continue;
          const std::string name = str("{:.20}_{}{}", nameInSource(array), isExact ? "dim" : "size", axis);
          value.named(++taken[name] == 1 ? name : str("{}_{}", name, taken[name]));
        }
      }
    }
    for (const Quotient& known : quotients_) {
      if (known.variable) named.insert(known.variable);
    }
    return named;
  }

 private:
  // Of the extents with one quotient, the least is the layer's own, and the others are padded.
  void addQuotient(const Index& extent) {
    if (extent.expr().terms().size() != 1) return;
    const AffineTerm& term = extent.expr().terms()[0];
    const Values operands = extent.operands();
    const bool divides = term.kind == AffineKind::FloorDiv || term.kind == AffineKind::CeilDiv;
    if (!divides || !term.operands[1].asConstant() || operands.size() != 1 || operands[0].region() != &function_.body())
      return;
    const int64_t offset = floorDiv(extent.expr().constant(), term.coefficient);
    if (Quotient* known = find(extent.factorOf(term))) {
      known->offset = std::min(known->offset, offset);
      return;
    }
    const std::string dividend = nameInSource(operands[0]);
    quotients_.push_back({extent.factorOf(term), offset,
                          str("{}_by{}", dividend.empty() ? "extent" : dividend, term.operands[1].constant())});
  }

  Quotient* find(const Index& quotient) {
    const auto found = std::ranges::find(quotients_, quotient, &Quotient::quotient);
    return found == quotients_.end() ? nullptr : &*found;
  }

  // A variable is defined in front of its first use, and so behind the checks that keep it from overflowing.
  Index restated(const Index& index, Op* user) {
    Index sum = index.expr().constant();
    for (const AffineTerm& term : index.expr().terms()) {
      Index factor = index.factorOf(term);
      if (Quotient* known = find(factor)) {
        Builder builder(user->ancestorIn(&function_.body()));
        if (!known->variable)
          known->variable = named(builder, factor + known->offset, known->name).materialize(builder);
        factor = Index(known->variable) - known->offset;
      } else if (!term.isLeaf()) {
        const Index left = restated(index.with(term.operands[0]), user);
        factor = left.binary(term.kind, restated(index.with(term.operands[1]), user));
      }
      sum = sum + factor * term.coefficient;
    }
    return sum;
  }

  void restate(Op* op) {
    const Indices results = Index::resultsOf(op);
    const Indices renamed = mapped(results, [&](const Index& result) { return restated(result, op); });
    if (renamed == results) return;
    const auto [map, operands] = Index::toMap(renamed);
    op->setOperands(operands);
    op->setAttr("map", Attr::of(op->context(), map));
  }

  Function function_;
  std::vector<Quotient> quotients_;
};

}  // namespace

ValueSet nameExtents(Function function) { return ExtentNamer(function).run(); }

}  // namespace weft
