// Values, ops and regions. A region has one block, so dominance is a matter of ancestry and order.
// Everything lives in its context's arena: pointers stay valid, even to erased ops, until the context ends.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "attribute.h"
#include "error.h"
#include "op_def.h"

namespace weft {

class Op;
class Region;
class Use;

/// A handle to an op's result or a region's argument.
class Value {
 public:
  struct Storage {
    Type type;
    Use* firstUse = nullptr;
    void* owner = nullptr;
    const char* name = "";
    uint32_t id = 0;
    uint32_t position : 31 = 0;
    uint32_t isArgument : 1 = 0;
  };

  Value() = default;
  explicit Value(Storage* storage) : storage_(storage) {}

  explicit operator bool() const { return storage_ != nullptr; }
  bool operator==(const Value&) const = default;

  Type type() const { return storage_->type; }
  void setType(Type type) const;
  /// The name without its `%`, or nothing.
  std::string_view name() const { return storage_->name; }
  /// Whether the name says something, as `%price` does and `%3` does not.
  bool isNamed() const { return storage_->name[0] != '\0' && (storage_->name[0] < '0' || storage_->name[0] > '9'); }
  std::string_view nameOr(std::string_view otherwise) const { return isNamed() ? name() : otherwise; }
  Value named(std::string_view name) const;
  /// Takes the other value's name, if that says something.
  Value namedAfter(Value other) const { return other.isNamed() ? named(other.name()) : *this; }
  /// A small number, unique in the context, that grows with the time of creation.
  uint32_t id() const { return storage_->id; }
  /// Which result or argument this is.
  int position() const { return static_cast<int>(storage_->position); }

  /// The op that gives this result; null for an argument.
  Op* definingOp() const { return storage_->isArgument ? nullptr : static_cast<Op*>(storage_->owner); }
  Op* definedBy(std::string_view opName) const noexcept;
  /// The region that has this argument, or holds the defining op.
  Region* region() const noexcept;
  /// The attribute of the constant op that gives this value, if one does.
  Attr constant() const noexcept;
  std::optional<int64_t> constantInt() const noexcept;

  bool isUsed() const { return storage_->firstUse != nullptr; }
  bool hasOneUse() const noexcept;
  /// The op that has its one use, or null.
  Op* onlyUser() const noexcept;
  std::vector<Use*> uses() const;
  bool allUses(FunctionRef<bool(const Use&)> predicate) const;
  void replaceUsesWith(Value replacement) const;

 private:
  friend class Use;
  friend class Region;
  Storage* storage_ = nullptr;
};

using Values = std::vector<Value>;
using Ops = std::vector<Op*>;
Types typesOf(const Values& values);

/// What an op folds to: a value, a constant, or neither.
struct Folded {
  Folded() = default;
  Folded(Value result) : value(result) {}
  Folded(Attr result) : constant(result) {}
  explicit operator bool() const { return value || constant; }

  Value value;
  Attr constant;
};

struct ValueHash {
  size_t operator()(Value value) const { return value.id(); }
};

template <class Item>
using ValueMap = std::unordered_map<Value, Item, ValueHash>;
using ValueSet = std::unordered_set<Value, ValueHash>;

/// What stands for each value in a copy. A value without an entry stands for itself.
class Mapping {
 public:
  void map(Value from, Value to) { values_[from] = to; }
  void map(const Values& from, const Values& to);
  Value operator()(Value value) const;
  Values operator()(const Values& values) const;

 private:
  ValueMap<Value> values_;
};

/// One operand of an op, linked into the list of its value's uses.
class Use {
 public:
  Value value() const { return value_; }
  Op* user() const { return user_; }
  int position() const;
  void set(Value value);

 private:
  friend class Op;
  friend class Value;
  Value value_;
  Op* user_ = nullptr;
  Use* next_ = nullptr;
  Use** back_ = nullptr;
};

/// Everything that an op is made from.
struct OpState {
  const OpDef* def = nullptr;
  Location location = {};
  Values operands = {};
  Types resultTypes = {};
  NamedAttrs attrs = {};
  std::vector<Region*> regions = {};

  Attr attr(std::string_view name) const;
  void setAttr(std::string_view name, Attr value);
};

class Op {
 public:
  /// An op that is in no region yet. Builder::create is the usual way.
  static Op* create(const OpState& state);

  const OpDef& def() const { return *def_; }
  std::string_view name() const { return def_->name; }
  bool is(std::string_view name) const { return def_->name == name; }
  bool has(Trait trait) const { return (def_->traits & trait) != 0; }
  Context& context() const { return *def_->context; }
  Location location() const { return {file_, offset_}; }
  void setLocation(Location location) { file_ = location.file, offset_ = location.offset; }
  /// The strongest effect of the op and of what it holds.
  Effect effect() const noexcept;
  /// Whether removing the op would change nothing.
  bool isDead() const;

  int numOperands() const { return static_cast<int>(numOperands_); }
  Value operand(int position) const { return operands_[position].value(); }
  /// `length` operands from `first` on; by default all that are left.
  Values operands(int first = 0, int length = -1) const;
  std::span<Use> uses() const { return {operands_, numOperands_}; }
  void setOperand(int position, Value value) { operands_[position].set(value); }
  void setOperands(const Values& values);

  int numResults() const { return static_cast<int>(numResults_); }
  Value result(int position = 0) const { return Value(resultStorage() + position); }
  Values results() const;
  /// The type of the first result.
  Type type() const { return result().type(); }

  /// All attributes, as one dictionary.
  Attr attrs() const { return attrs_; }
  Attr attr(std::string_view name) const { return attrs_.get(name); }
  /// These throw an Error at the op where the attribute is missing or of another kind.
  Attr attr(std::string_view name, AttrKind kind) const;
  int64_t intAttr(std::string_view name) const;
  const Ints& intsAttr(std::string_view name) const;
  /// A null value removes the attribute.
  void setAttr(std::string_view name, Attr value);

  std::span<Region*> regions() const {
    return {reinterpret_cast<Region**>(resultStorage() + numResults_), numRegions_};
  }
  Region& body(int position = 0) const { return *regions()[position]; }

  Region* parent() const { return parent_; }
  Op* parentOp() const noexcept;
  /// The nearest op of this name around this one, or null.
  Op* enclosing(std::string_view name) const noexcept;
  /// Whether `other` is this op or lies within it.
  bool contains(const Op* other) const noexcept;
  bool defines(Value value) const noexcept;
  Op* previous() const { return previous_; }
  Op* next() const { return next_; }
  /// For two ops of one region.
  bool isBefore(const Op* other) const noexcept;
  /// This op or the one around it that stands directly in the region; null if it lies outside.
  Op* ancestorIn(const Region* region) const noexcept;

  /// Moves the op in front of `before`, or with null to the end of the region.
  void moveTo(Region& region, Op* before = nullptr);
  void moveBefore(Op* other) { moveTo(*other->parent(), other); }
  /// Removes the op and all that it holds. Its results must be unused.
  void erase();
  bool isErased() const { return isErased_; }
  /// A copy that is in no region yet. The mapping gains the copied values.
  Op* clone(Mapping& mapping) const;
  /// What the op was made from, without its regions.
  OpState state() const;

  /// Visits the op and then all within it, in order. `visit` may erase the op that it is given.
  void walk(FunctionRef<void(Op*)> visit);
  /// The ops that `walk` visits, or those of them with this name.
  Ops collect(std::string_view name = {});

  /// Whether a rewrite driver has the op in its worklist.
  bool isQueued() const { return isQueued_; }
  void setQueued(bool queued) { isQueued_ = queued; }

 private:
  friend class Region;
  Op() = default;
  Value::Storage* resultStorage() const { return reinterpret_cast<Value::Storage*>(const_cast<Op*>(this) + 1); }
  void unlink();

  const OpDef* def_ = nullptr;
  const SourceFile* file_ = nullptr;
  Region* parent_ = nullptr;
  Op* previous_ = nullptr;
  Op* next_ = nullptr;
  Use* operands_ = nullptr;
  Attr attrs_;
  uint32_t offset_ = 0;
  mutable uint32_t order_ = 0;
  uint32_t numOperands_ = 0;
  uint16_t numResults_ = 0;
  uint16_t numRegions_ : 14 = 0;
  uint16_t isErased_ : 1 = 0;
  uint16_t isQueued_ : 1 = 0;
};

/// Arguments and a list of ops.
class Region {
 public:
  static Region* create(Context& context, const Types& argumentTypes = {});

  Op* parentOp() const { return parentOp_; }
  const Values& arguments() const { return arguments_; }
  Value argument(int position) const { return arguments_[position]; }
  int numArguments() const { return static_cast<int>(arguments_.size()); }
  Value addArgument(Type type);
  /// Drops and reorders arguments. Those that are left out must be unused.
  void setArguments(const Values& arguments);

  bool empty() const { return first_ == nullptr; }
  Op* front() const { return first_; }
  /// The last op, which is the terminator where the region has one.
  Op* back() const { return last_; }
  /// Stays valid when the op that it points to is erased or moved.
  class Iterator {
   public:
    explicit Iterator(Op* op) : op_(op), next_(op ? op->next() : nullptr) {}
    Op* operator*() const { return op_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return op_ == other.op_; }

   private:
    Op* op_;
    Op* next_;
  };

  Iterator begin() const { return Iterator(first_); }
  static Iterator end() { return Iterator(nullptr); }

 private:
  friend class Op;
  Op* parentOp_ = nullptr;
  Op* first_ = nullptr;
  Op* last_ = nullptr;
  Values arguments_;
  bool isOrdered_ = false;
};

/// Checks the op and all within it, and throws an Error at the first fault.
void verify(Op* op);

}  // namespace weft
