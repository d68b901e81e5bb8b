#include <cstring>

#include "ir/dialects/array.h"
#include "ir/limits.h"
#include "passes/cleanup/shorthand.h"
#include "runtime/interpreter/machine.h"

namespace weft {
namespace {

void (*meaningOf(const Op* op))(Machine&, Op*) {
  for (const auto& table : {controlMeanings(), dataMeanings(), arrayMeanings()}) {
    if (const Meaning* meaning = findNamed(table, op->name())) return meaning->run;
  }
  return op->def().scalar           ? runScalarOp
         : op->def().expand         ? runComposite
         : op->has(kStructured)     ? runStructured
         : isElementwiseArrayOp(op) ? runElementwiseArrayOp
                                    : nullptr;
}

const Region* buildScalarRegion(Op* op) {
  Builder builder(op);
  const Types elements = mapped(op->operands(), [](Value operand) { return signless(operand.type().element()); });
  return builder.region(elements, "linalg.yield",
                        [&](const Values& scalars) { return Values{buildScalarForm(builder, op, scalars)}; });
}

// The function itself, or its twin in a lowered copy of the module.
Function withoutShorthand(Function function) {
  Op* module = function.op()->parentOp();
  if (!module || !anyOf(module->collect(), [](const Op* op) { return op->def().lower; })) return function;
  Mapping values;
  Op* copy = module->clone(values);
  lowerShorthand(copy, "");
  return Function(SymbolTable().find(copy, function.name()));
}

}  // namespace

Interpreter::Interpreter(Function entry) : entry_(withoutShorthand(entry)) {
  SymbolTable symbols;
  std::vector<Op*> functions = {entry_.op()};
  for (size_t at = 0; at < functions.size(); ++at) {
    for (Op* op : Function(functions[at]).body()) op->walk([&](Op* inner) { prepare(inner, symbols, functions); });
  }
  numValues_ = entry.op()->context().numValues();
  firstValue_ = std::min(firstValue_, numValues_);
}

void Interpreter::prepare(Op* op, SymbolTable& symbols, std::vector<Op*>& functions) {
  for (Value value : op->parent()->arguments() + op->results()) firstValue_ = std::min(firstValue_, value.id());
  const auto index = static_cast<size_t>(op->def().index);
  handlers_.resize(std::max(handlers_.size(), index + 1));
  if (!handlers_[index]) handlers_[index] = meaningOf(op);
  bool isSupported = (handlers_[index] || op->has(kTerminator)) && allOf(typesOf(op->results()), [](Type type) {
                       return type.kind() <= TypeKind::Vector && type.element().isScalar();
                     });
  if (!op->def().symbol.empty()) {
    Op* target = symbols_[op] = symbols.resolve(op);
    isSupported = isSupported && (isCall(op) ? !target->body().empty() : !!target->attr("initial_value"));
    if (isCall(op) && !contains(functions, target)) functions.push_back(target);
    if (isSupported && isGlobalReference(op) && !globals_.contains(target)) {
      const Attr value = target->attr("initial_value");
      globals_[target] = value.is(AttrKind::Dense) ? arrayOf(value) : Array(op->type().dtype(), op->type().shape());
    }
  }
  if (!isSupported && !unsupported_) unsupported_ = op;
  if (!op->def().expand && !isElementwiseArrayOp(op)) return;
  for (Op* inner : *(definitions_[op] = op->def().expand ? expansionOf(op->state()) : buildScalarRegion(op)))
    inner->walk([&](Op* nested) { prepare(nested, symbols, functions); });
}

Arrays Interpreter::run(const Arrays& arguments, bool isChecked) const {
  if (unsupported_)
    require(false, unsupported_, "cannot be interpreted: weft does not know it, its type, or what it refers to");
  Machine machine(*this, isChecked);
  const Data inputs = mapped(entry_.body().arguments(), [&](Value argument) -> Datum {
    const Array& array = arguments.at(argument.position());
    return argument.type().isScalar() ? Datum(Element{array.at(0)}) : machine.memory().wrap(array);
  });
  const Data outputs = machine.run(entry_.body(), inputs);
  const Op* last = entry_.body().back();
  return mapped(last->uses(), [&](const Use& use) {
    const Datum& result = outputs[use.position()];
    return result.view ? machine.memory().toArray(last, *result.view)
                       : Array::scalar(use.value().type().dtype(), requireWritten(result.element));
  });
}

Data Machine::get(const Values& values) {
  return mapped(values, [this](Value value) { return (*this)[value]; });
}

void Machine::set(const Values& values, const Data& data) {
  for (size_t at = 0; at < values.size(); ++at) (*this)[values[at]] = data[at];
}

Ints Machine::integers(const Values& values) {
  return mapped(values, [this](Value value) { return integer(value); });
}

Shape Machine::shapeFor(const Op* op, int firstSize) {
  return mapped(op->type().shape(), [&](int64_t given) {
    const int64_t extent = given == dynamic ? integer(op->operand(firstSize++)) : given;
    require(extent >= 0, op, "cannot have a negative extent: {}", extent);
    return extent;
  });
}

Ints Machine::mixed(const Op* op, std::string_view attr, int& next) {
  return mapped(op->attr(attr).ints(),
                [&](int64_t number) { return number == dynamic ? integer(op->operand(next++)) : number; });
}

Data Machine::run(const Region& region, const Data& arguments) {
  if (++depth_ > limits::kInterpretedDepth) fail("calls and regions nest more than {} deep", limits::kInterpretedDepth);
  set(region.arguments(), arguments);
  Op* op = region.front();
  for (; op && !op->has(kTerminator) && !isExiting; op = op->next())
    withLocation(op->location(), [&] { program_.handlers_[op->def().index](*this, op); });
  --depth_;
  return op && !isExiting ? get(op->operands()) : Data();
}

// A recursive call overwrites the slots of the calls around it, so they are put aside.
Data Machine::call(const Op* user, const Data& arguments) {
  Op* callee = program_.symbols_.at(user);
  Values all;
  callee->walk([&](const Op* op) {
    append(all, op->results());
    for (const Region* region : op->regions()) append(all, region->arguments());
  });
  const Data saved = get(all);
  Data results = run(callee->body(), arguments);
  set(all, saved);
  return results;
}

const Strided& Machine::global(const Op* user) {
  const Op* definition = program_.symbols_.at(user);
  const auto [entry, isNew] = globals_.try_emplace(definition);
  if (isNew) entry->second = memory_.wrap(program_.globals_.at(definition));
  return entry->second;
}

Strided Machine::tabulate(const Op* op, const Shape& shape, FunctionRef<Element(const Ints&)> element) {
  requireShape(op, shape, op->type());
  Strided result = memory_.allocate(op, op->type().dtype(), shape);
  forEachIndex(shape, [&](const Ints& index) { memory_.store(op, result, index, element(index)); });
  return result;
}

Element Machine::elementOf(const Op* op, Value value, const Ints& index) {
  const Datum& datum = (*this)[value];
  return datum.view ? memory_.load(op, *datum.view, index) : datum.element;
}

void requireShape(const Op* op, const Shape& shape, Type type) {
  if (!compatible(shape, type.shape()))
    fail(op->location(), "the extents are [{}], which {} does not allow", join(shape), type);
}

void requireSameExtent(const Op* op, int64_t left, int64_t right) {
  require(left == right, op, "has operands whose extents {} and {} must be equal", left, right);
}

Array arrayOf(Attr constant) {
  Array array(constant.type().dtype(), constant.type().shape());
  if (array.size() > 0 && static_cast<int64_t>(constant.text().size()) == array.numBytes()) {
    std::memcpy(array.data(), constant.text().data(), array.numBytes());
    return array;
  }
  for (int64_t at = 0; at < array.size(); ++at) array.set(at, constant.element(at));
  return array;
}

}  // namespace weft
