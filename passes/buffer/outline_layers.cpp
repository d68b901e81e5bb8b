// Layers of one form become one function, which each calls with its own weights. A layer is a run of loop nests that
// the next few repeat. The later passes and the host compiler then see it once, and its temporaries are its own.
#include "ir/ranges.h"
#include "ir/support.h"
#include "passes/analysis/aliasing.h"
#include "passes/analysis/equivalence.h"
#include "passes/buffer/passes.h"
#include "passes/transform/extraction.h"

namespace weft {
namespace {

/// `times` runs of `period` ops each, one behind the other.
struct Repeat {
  int first = 0;
  int period = 0;
  int times = 0;

  int saved() const { return (times - 1) * period; }
  int end() const { return first + times * period; }
};

Repeat findLongestRepeat(const std::vector<size_t>& forms, int first, int end) {
  Repeat best;
  for (int period = 1; 2 * period <= end - first && end - first - period > best.saved(); ++period) {
    for (int at = first, matched = 0; at + period < end; ++at) {
      matched = forms[at] == forms[at + period] ? matched + 1 : 0;
      if (const Repeat found{at + 1 - matched, period, matched / period + 1}; found.saved() > best.saved())
        best = found;
    }
  }
  return best;
}

// Index arithmetic, views and allocations go with the ops that use them, and checks of extents stay where they are.
bool isWork(const Op* op) {
  return !op->has(kTerminator) && !op->has(kAllocates) && op->effect() >= Effect::Reads &&
         op->def().effect != Effect::Checks;
}

class Layer {
 public:
  Layer(Function caller, Ops ops) : caller_(caller), ops_(std::move(ops)), members_(ops_.begin(), ops_.end()) {}

  // Nothing if a number that it computes is used elsewhere, or its arrays may overlap.
  std::optional<Extraction> extract() const {
    const auto isClosed = [&](Op* op) {
      return canExtract(op, /*mayAllocate=*/true) &&
             allOf(op->results(), [&](Value result) { return !result.type().isMemRef() && staysWithin(result); });
    };
    if (!allOf(ops_, isClosed)) return std::nullopt;
    const Extraction extraction = Extraction::of(caller_, ops_, [&](Value value) { return isRebuilt(value); });
    for (const Value parameter : extraction.callee.body().arguments()) {
      const int at = parameter.position();
      if (parameter.type().isMemRef() && !extraction.callee.argumentAttr(at, kNoAlias)) {
        extraction.callee.op()->erase();
        return std::nullopt;
      }
      if (isGlobalReference(extraction.arguments[at].definingOp())) parameter.named("weights");
      extraction.callee.setArgumentAttr(at, kAxes, axesOf(extraction.arguments[at]));
    }
    return extraction;
  }

  void replace(const Extraction& extraction, Function function) const {
    Op* call = extraction.call(function, ops_.back());
    Strings names;
    for (const Op* op : ops_) {
      const std::string& note = op->attr(kNote).text();
      if (const size_t end = note.find(" = "); end < note.find_first_of(";,")) names.push_back(note.substr(0, end));
    }
    if (!names.empty()) call->setAttr(kNote, Attr::string(call->context(), str("{} to {}", names[0], names.back())));
    for (Op *op = call->next(), *previous = nullptr; !ops_.front()->isErased(); op = previous) {
      previous = op->previous();
      if (members_.contains(op) || op->isDead()) op->erase();
    }
  }

 private:
  bool isPure(const Op* op) const {
    return op->effect() == Effect::None && op->regions().empty() && !op->has(kTerminator);
  }

  bool staysWithin(Value value) const {
    return value.allUses([&](const Use& use) {
      const Op* user = use.user()->ancestorIn(&caller_.body());
      return members_.contains(user) || (isPure(user) && user->isBefore(ops_.back()) &&
                                         allOf(user->results(), [&](Value result) { return staysWithin(result); }));
    });
  }

  bool isRebuilt(Value value) const {
    const Op* op = value.definingOp();
    if (!op || isLiteral(value)) return op != nullptr;
    if (op->is("memref.alloc")) return staysWithin(value);
    return isPure(op) && !op->has(kGivesExtent) && !isGlobalReference(op);
  }

  // What the caller knows of the extents, which the callee's schedules and its memory depend on.
  static Attr axesOf(Value argument) {
    const Type type = argument.type();
    if (type.isIndex()) return isNeverNegative(argument) ? Facts::of(argument).asAxes(type.context()) : Attr();
    if (!type.isMemRef() || type.isStatic()) return {};
    return Facts::asAxes(type.context(),
                         mapped(iota(type.rank()), [&](int axis) { return Facts::ofExtent(argument, axis); }));
  }

  Function caller_;
  Ops ops_;
  std::unordered_set<const Op*> members_;
};

class LayerOutliner {
 public:
  LayerOutliner(Function function, SymbolNamer& names) : function_(function), names_(names) {
    for (Op* op : function.body()) {
      if (isWork(op)) work_.push_back(op);
    }
    forms_ = mapped(work_, hashOfForm);
  }

  void run() {
    for (std::vector pending = {std::pair(0, count(work_))}; !pending.empty();) {
      const auto [first, end] = pending.back();
      pending.pop_back();
      const Repeat repeat = findLongestRepeat(forms_, first, end);
      if (repeat.saved() <= kMostNests) continue;
      // A shorter run is no longer than the arguments of its call, and `outline` still shares its nests.
      if (repeat.period > kMostNests) share(repeat);
      append(pending, {{repeat.end(), end}, {first, repeat.first}});
    }
    eraseDeadOps(function_.body());
  }

 private:
  // Equal hashes are only a hint. A layer that no other one equals stays where it is.
  void share(const Repeat& repeat) {
    std::vector<std::vector<std::pair<Layer, Extraction>>> kinds;
    for (int first = repeat.first; first < repeat.end(); first += repeat.period) {
      const Layer layer(function_, subrange(work_, first, repeat.period));
      const auto extraction = layer.extract();
      if (!extraction) continue;
      auto kind = std::ranges::find_if(
          kinds, [&](const auto& known) { return haveSameForm(known[0].second.callee, extraction->callee); });
      (kind == kinds.end() ? kinds.emplace_back() : *kind).emplace_back(layer, *extraction);
    }
    for (const auto& kind : kinds) {
      const Function shared = kind[0].second.callee;
      Context& context = shared.op()->context();
      if (kind.size() > 1) {
        shared.op()->setAttr("sym_name", Attr::string(context, names_.claim(function_.op()->parentOp(), "layer")));
        shared.op()->setAttr(kLayer, Attr::unit(context));
        for (const auto& [layer, extraction] : kind) layer.replace(extraction, shared);
      }
      for (int at = kind.size() > 1 ? 1 : 0; at < count(kind); ++at) kind[at].second.callee.op()->erase();
    }
  }

  Function function_;
  SymbolNamer& names_;
  Ops work_;
  std::vector<size_t> forms_;
};

}  // namespace

void outlineLayers(Op* module, const PassOptions& /*options*/) {
  SymbolNamer names;
  for (Function function : functionsIn(module)) {
    if (function.isPublic() && !function.op()->attr(kSpmd)) LayerOutliner(function, names).run();
  }
}

}  // namespace weft
