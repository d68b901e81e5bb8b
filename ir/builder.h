#pragma once

#include "context.h"

namespace weft {

/// Creates ops at an insertion point, and gives them a location.
class Builder {
 public:
  /// Inserts in front of the op, with its location.
  explicit Builder(Op* before) : Builder(before->context(), *before->parent(), before->location()) { before_ = before; }
  /// Inserts at the end of the region.
  Builder(Context& context, Region& region, Location location)
      : context_(&context), region_(&region), location_(location) {}
  Builder(const Builder&) = default;
  Builder& operator=(const Builder&) = default;
  virtual ~Builder() = default;

  Context& context() const { return *context_; }
  Location location() const { return location_; }
  void setLocation(Location location) { location_ = location; }
  /// The op in front of which new ones go; null at the end of a region.
  Op* insertionPoint() const { return before_; }
  Region& insertionRegion() const { return *region_; }
  void insertBefore(Op* op);
  void insertAfter(Op* op);
  void insertAtStart(Region& region);
  void insertAtEnd(Region& region);
  /// Runs `build`, and then goes back to the present insertion point and location.
  void excursion(FunctionRef<void()> build);

  Op* create(const OpState& state);
  Op* create(std::string_view name, const Values& operands = {}, const Types& resultTypes = kNoTypes,
             const NamedAttrs& attrs = kNoAttrs, const std::vector<Region*>& regions = kNoRegions);
  /// The only result of such an op, or what it folds to. Without a type, the op's definition infers one.
  Value make(std::string_view name, const Values& operands, Type type = {}, const NamedAttrs& attrs = kNoAttrs);
  Value make(std::string_view name, std::initializer_list<Value> operands, Type type = {},
             const NamedAttrs& attrs = kNoAttrs);
  Op* clone(const Op* op, Mapping& mapping);
  /// Moves an op to the insertion point.
  Op* adopt(Op* op);
  /// Copies a region's ops but its terminator, and returns what stands for the terminator's operands.
  Values cloneBody(const Region& region, Mapping& mapping);
  /// The same, with these values in place of the region's arguments.
  Values cloneBody(const Region& region, const Values& arguments);
  /// A new region. `build` fills it, given its arguments, and returns the operands of its terminator.
  Region* region(const Types& argumentTypes, std::string_view terminator, FunctionRef<Values(const Values&)> build);

  Value constant(Attr value);
  /// The number in this type, which may be a float, a tensor or a vector.
  Value constant(Type type, int64_t value);
  Value index(int64_t value) { return constant(indexType(), value); }

  Type indexType() const { return Type::index(*context_); }
  Type type(DType type) const { return Type::of(*context_, type); }
  Attr integerAttr(int64_t value) const { return Attr::integer(*context_, value); }
  Attr stringAttr(std::string_view text) const { return Attr::string(*context_, text); }

 protected:
  virtual void notifyCreated(Op* /*op*/) {}

 private:
  // As defaults, these spare each of many calls a temporary.
  static const Types kNoTypes;
  static const NamedAttrs kNoAttrs;
  static const std::vector<Region*> kNoRegions;

  const OpDef& definitionOf(std::string_view name) const;

  Context* context_;
  Region* region_;
  Op* before_ = nullptr;
  Location location_;
};

}  // namespace weft
