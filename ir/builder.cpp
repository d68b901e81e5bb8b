#include "ir/builder.h"

#include "ir/support.h"

namespace weft {

void Builder::insertBefore(Op* op) {
  region_ = op->parent();
  before_ = op;
}

void Builder::insertAfter(Op* op) {
  region_ = op->parent();
  before_ = op->next();
}

void Builder::insertAtStart(Region& region) {
  region_ = &region;
  before_ = region.front();
}

void Builder::insertAtEnd(Region& region) {
  region_ = &region;
  before_ = nullptr;
}

void Builder::excursion(FunctionRef<void()> build) {
  const auto saved = std::tuple(region_, before_, location_);
  build();
  std::tie(region_, before_, location_) = saved;
}

const OpDef& Builder::definitionOf(std::string_view name) const {
  const OpDef* def = context_->findOp(name);
  if (!def) {
    const Strings known = mapped(context_->registeredOps(), [](const OpDef* each) { return each->name; });
    fail(location_, "there is no op '{}'{}", name, suggest(name, known));
  }
  return *def;
}

Op* Builder::adopt(Op* op) {
  op->moveTo(*region_, before_);
  notifyCreated(op);
  return op;
}

const Types Builder::kNoTypes;
const NamedAttrs Builder::kNoAttrs;
const std::vector<Region*> Builder::kNoRegions;

Op* Builder::create(const OpState& state) { return adopt(Op::create(state)); }

Op* Builder::create(std::string_view name, const Values& operands, const Types& resultTypes, const NamedAttrs& attrs,
                    const std::vector<Region*>& regions) {
  return create({&definitionOf(name), location_, operands, resultTypes, attrs, regions});
}

Value Builder::make(std::string_view name, std::initializer_list<Value> operands, Type type, const NamedAttrs& attrs) {
  return make(name, Values(operands), type, attrs);
}

Value Builder::make(std::string_view name, const Values& operands, Type type, const NamedAttrs& attrs) {
  OpState state{&definitionOf(name), location_, operands, {type}, attrs};
  const Arity arity = state.def->operands;
  if (count(operands) < arity.least || count(operands) > arity.most || contains(operands, Value()))
    fail(location_, "'{}' cannot have {}", name,
         contains(operands, Value()) ? "a null operand" : counted(count(operands), "operand"));
  if (!type && !state.def->infer) fail(location_, "'{}' cannot infer its result type, so it needs one", name);
  if (!type) withLocation(location_, [&] { state.resultTypes[0] = state.def->infer(state); });
  Op* op = Op::create(state);
  const Folded folded = state.def->fold ? state.def->fold(op) : Folded();
  if (!folded) return adopt(op)->result();
  op->erase();
  return folded.value ? folded.value : constant(folded.constant);
}

Op* Builder::clone(const Op* op, Mapping& mapping) {
  Op* copy = op->clone(mapping);
  copy->moveTo(*region_, before_);
  copy->walk([this](Op* inner) { notifyCreated(inner); });
  return copy;
}

Values Builder::cloneBody(const Region& region, Mapping& mapping) {
  for (const Op* op : region) {
    if (op->has(kTerminator)) return mapping(op->operands());
    clone(op, mapping);
  }
  return {};
}

Values Builder::cloneBody(const Region& region, const Values& arguments) {
  Mapping mapping;
  mapping.map(region.arguments(), arguments);
  return cloneBody(region, mapping);
}

Region* Builder::region(const Types& argumentTypes, std::string_view terminator,
                        FunctionRef<Values(const Values&)> build) {
  Region* created = Region::create(*context_, argumentTypes);
  excursion([&] {
    insertAtEnd(*created);
    const Values yielded = build(Values(created->arguments()));
    insertAtEnd(*created);
    create(terminator, yielded);
  });
  return created;
}

Value Builder::constant(Attr value) {
  return create("arith.constant", {}, {value.type()}, {{"value", value}})->result();
}

Value Builder::constant(Type type, int64_t value) {
  return constant(Attr::splat(type, Scalar::of(value, type.dtype())));
}

}  // namespace weft
