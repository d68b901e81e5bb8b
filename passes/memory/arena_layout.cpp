#include "passes/memory/arena_layout.h"

#include <map>

#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "ir/ranges.h"
#include "ir/support.h"
#include "target/target.h"

namespace weft {
namespace {

/// A number of bytes in a normal form: a constant times indices that are never negative.
struct Size {
  int64_t constant;
  Indices factors = {};
  /// That of a buffer of this size.
  std::string name = {};
  /// Whether one of the factors counts whole cache lines.
  bool isAligned = false;

  bool isAtMost(const Size& other) const {
    return constant <= other.constant && std::ranges::is_permutation(factors, other.factors);
  }
};

Value namedOnce(Value size, std::string_view name) {
  return size.isNamed() || size.constant() ? size : size.named(name);
}

class ArenaLayout {
 public:
  explicit ArenaLayout(Builder& builder) : builder_(builder) {}

  // Buffers whose lifetimes do not meet share a slot, which is as large as the largest of them. Under strict aliasing
  // a compiler may reorder accesses of two types, so a slot keeps to one.
  Value layOut(std::vector<Temporary>& buffers, std::string_view stem) {
    struct Slot {
      int64_t freeAfter;
      Types elements;
      std::vector<Size> sizes;
      std::vector<Temporary*> buffers;
    };
    std::vector<Slot> slots;
    for (Temporary& buffer : buffers) {
      const Size size = sizeOf(buffer);
      report(buffer, size);
      const Types elements = elementsOf(buffer);
      const auto waste = [&](const Slot& slot) {
        if (slot.freeAfter >= buffer.first || elements.size() > 1 || slot.elements != elements) return INT64_MAX;
        int64_t least = INT64_MAX - 1;
        for (const Size& held : slot.sizes) {
          if (held.isAtMost(size) || size.isAtMost(held)) least = std::abs(held.constant - size.constant);
        }
        return least;
      };
      auto slot = std::ranges::min_element(slots, {}, waste);
      if (slot == slots.end() || waste(*slot) == INT64_MAX) slot = slots.emplace(slots.end());
      slot->freeAfter = buffer.last;
      slot->elements = elements;
      if (!anyOf(slot->sizes, [&](const Size& held) { return size.isAtMost(held); })) {
        std::erase_if(slot->sizes, [&](const Size& held) { return held.isAtMost(size); });
        slot->sizes.push_back(size);
      }
      slot->buffers.push_back(&buffer);
    }
    Value total = builder_.index(0);
    for (int number = 0; const Slot& slot : slots) {
      // The second slot starts where the first ends.
      const Value bytes = roomFor(slot.sizes, number == 0 ? str("{}1", stem) : str("{}{}_bytes", stem, number));
      namedOnce(total, str("{}{}", stem, number++));
      for (Temporary* buffer : slot.buffers) std::tie(buffer->offset, buffer->room) = std::pair(total, bytes);
      total = combine("weft.add_sizes", total, bytes);
    }
    return total;
  }

 private:
  // Equal arithmetic gives one value, so that the sizes of equal layers compare equal.
  Index once(std::string_view name, const Indices& operands, FunctionRef<Index()> build) {
    std::string key(name);
    for (const Index& operand : operands)
      key += "," + operand.expr().str([](AffineKind, int64_t id) { return str("%{}", id); });
    if (!built_.contains(key)) built_.emplace(key, build());
    return built_.at(key);
  }

  Value combine(std::string_view name, Value left, Value right) {
    const int64_t neutral = name == "weft.mul_sizes" ? 1 : 0;
    return left.constantInt() == neutral    ? right
           : right.constantInt() == neutral ? left
                                            : once(name, {left, right}, [&] {
                                                return builder_.make(name, {left, right});
                                              }).materialize(builder_);
  }

  Size sizeOf(Temporary& buffer) {
    Size size{1, {}, "bytes_for_threads", true};
    Indices factors = buffer.factors;
    if (buffer.inner.empty()) {
      size = {byteSize(buffer.op->type().dtype()), {}, str("{}_bytes", buffer.op->result().nameOr("temporary"))};
    } else {
      // A prefetcher runs on past the end of a thread's part, and would take cache lines from the next thread.
      buffer.bytesEach = combine("weft.add_sizes", layOut(buffer.inner, "part"), builder_.index(kPageBytes));
      namedOnce(buffer.bytesEach, "bytes_per_thread");
      factors.emplace_back(buffer.bytesEach);
    }
    for (const Region* guard : buffer.guards) factors.push_back(isTaken(guard));
    // Within a loop that makes no trip, an extent such as `n - 1` may be negative.
    const bool isAlwaysReached = buffer.inner.empty() && buffer.op->parentOp()->has(kIsolated);
    for (const Index& factor : factors) {
      const bool isSafe =
          isAlwaysReached || isNeverNegative(factor) || (buffer.bytesEach && factor == buffer.bytesEach);
      const Index extent = isSafe ? factor : greatestOf({0, factor});
      const int64_t known = extent.constant().value_or(-1);
      if (known >= 0 && checkedMultiply(size.constant, known).value_or(INT64_MAX) <= limits::kElements) {
        size.constant *= known;
      } else {
        size.factors.push_back(extent);
      }
    }
    return size;
  }

  Index greatestOf(const Indices& indices) {
    return once("max", indices, [&] { return maxOf(builder_, indices); });
  }

  // 1 or 0.
  Index isTaken(const Region* branch) {
    const Op* op = branch->parentOp();
    const int64_t whenTrue = branch == &op->body() ? 1 : 0;
    return once(str("select %{}", op->operand(0).id()), {whenTrue}, [&] {
      return builder_.make("arith.select", {op->operand(0), builder_.index(whenTrue), builder_.index(1 - whenTrue)});
    });
  }

  Value bytesOf(const Size& size) {
    if (size.factors.empty()) return builder_.index(roundUp(size.constant, kCacheLine));
    Value bytes = builder_.index(size.constant);
    for (const Index& factor : size.factors) bytes = combine("weft.mul_sizes", bytes, factor.materialize(builder_));
    return bytes.definedBy("weft.mul_sizes") ? namedOnce(bytes, size.name) : bytes;
  }

  // In whole cache lines.
  Value roomFor(const std::vector<Size>& sizes, const std::string& name) {
    const Index most = greatestOf(mapped(sizes, [this](const Size& size) { return Index(bytesOf(size)); }));
    const bool isAligned = allOf(sizes, [](const Size& size) {
      return size.isAligned || size.factors.empty() || size.constant % kCacheLine == 0;
    });
    const auto roundedUp = [&] { return named(builder_, most.ceilDiv(kCacheLine) * kCacheLine, name); };
    return namedOnce((isAligned ? most : once("round", {most}, roundedUp)).materialize(builder_), name);
  }

  void report(const Temporary& buffer, const Size& size) const {
    if (!buffer.inner.empty()) return;
    const std::string bytes = size.factors.empty() ? str("{} bytes of ", roundUp(size.constant, kCacheLine)) : "";
    builder_.context().observer().decided(buffer.op->location(),
                                          str("{} takes {}scratch memory", describe(buffer.op->result()), bytes),
                                          "it is a temporary that is too large for the stack, or of no constant size");
  }

  static Types elementsOf(const Temporary& buffer) {
    Types elements = buffer.inner.empty() ? Types{buffer.op->type().element()} : Types();
    for (const Temporary& inner : buffer.inner) {
      for (Type element : elementsOf(inner)) {
        if (!contains(elements, element)) elements.push_back(element);
      }
    }
    return elements;
  }

  Builder& builder_;
  std::map<std::string, Index> built_;
};

}  // namespace

Value layOut(Builder& builder, std::vector<Temporary>& buffers) { return ArenaLayout(builder).layOut(buffers, "slot"); }

}  // namespace weft
