#include "runtime/interpreter/machine.h"

#include "ir/limits.h"

namespace weft {
namespace {

// The elements as they lie, without any check.
Array contentsOf(const Strided& view) {
  Strided unchecked = view;
  unchecked.buffer = Memory::wrap(view.buffer->storage).buffer;
  Meter meter([](int64_t) {});
  return Memory(false, meter).toArray(view.buffer->allocation, unchecked);
}

}  // namespace

Machine::Machine(const Interpreter& program, const RunOptions& options)
    : program_(program),
      options_(options),
      entry_(blockOf(program.entry_.body())),
      firstValue_(program.firstValue_),
      meter_([this](int64_t work) {
        if (options_.onProgress) options_.onProgress({work, numDone_, count(entry_.steps)});
      }),
      memory_(options.isChecked, meter_),
      slots_(program.numValues_ - program.firstValue_) {}

Arrays Machine::runEntry(const Arrays& arguments) {
  const Region& body = program_.entry_.body();
  calls_ = {program_.entry_.op()};
  const Data results = run(body, mapped(body.arguments(), [&](Value argument) -> Datum {
                             const Array& array = arguments.at(argument.position());
                             return argument.type().isScalar() ? Datum(Element{array.at(0)}) : Memory::wrap(array);
                           }));
  for (const auto& [value, held] : traced_) options_.trace->emplace_back(value, contentsOf(held));
  return mapped(body.back()->uses(), [&](const Use& use) {
    const Datum& result = results[use.position()];
    return result.view ? memory_.toArray(body.back(), *result.view)
                       : Array::scalar(use.value().type().dtype(), result.row.requireWritten().numbers[0]);
  });
}

std::span<const Row* const> Machine::rows(const Values& values) {
  rows_.clear();
  for (Value value : values) rows_.push_back(&row(value));
  return rows_;
}

Ints Machine::integers(const Values& values) {
  return mapped(values, [this](Value value) { return integer(value); });
}

Ints Machine::mixed(const Op* op, std::string_view attr, int& next) {
  return mapped(op->attr(attr).ints(),
                [&](int64_t number) { return number == dynamic ? integer(op->operand(next++)) : number; });
}

Shape Machine::shapeFor(const Op* op, int firstSize) {
  return mapped(op->type().shape(), [&](int64_t given) {
    const int64_t extent = given == dynamic ? integer(op->operand(firstSize++)) : given;
    require(extent >= 0, op, "cannot have a negative extent: {}", extent);
    return extent;
  });
}

Strided Machine::asArray(const Op* op, Value value) {
  if (value.type().isArray()) return view(value);
  Strided holder = memory_.allocate(op, value.type().dtype(), {});
  memory_.store(op, holder, Places(), row(value));
  return holder;
}

Datum Machine::take(const Use& operand) {
  return program_.lastUses_.contains(&operand) ? std::move((*this)[operand.value()]) : (*this)[operand.value()];
}

Data Machine::take(const Op* op, int first) {
  return mapped(op->uses().subspan(first), [this](const Use& operand) { return take(operand); });
}

bool Machine::isSpent(const Use& operand) {
  const std::shared_ptr<const Strided>& held = (*this)[operand.value()].view;
  return program_.lastUses_.contains(&operand) && held.use_count() == 1 && held->buffer.use_count() == 1 &&
         held->buffer->allocation && held->isDense();
}

Strided Machine::takeCopy(const Use& operand) {
  return isSpent(operand) ? *take(operand).view : memory_.copyOf(operand.user(), *take(operand).view);
}

void Machine::set(const Values& values, Data data) {
  for (size_t at = 0; at < values.size(); ++at) (*this)[values[at]] = std::move(data[at]);
}

void Machine::run(const Block& block) {
  if (++depth_ > limits::kInterpretedDepth) fail("calls and regions nest more than {} deep", limits::kInterpretedDepth);
  meter_.add(count(block.steps) + 1);
  auto step = block.steps.begin();
  try {
    for (; step != block.steps.end() && !isExiting; ++step) {
      step->action(*this);
      if (depth_ == 1) finishEntryStep(step->op);
      for (Value array : step->dying) (*this)[array].view.reset();
    }
  } catch (const Error& error) {
    if (!error.file().empty()) throw;
    throw Error(error.message(), step->op->location());
  }
  --depth_;
}

void Machine::finishEntryStep(const Op* op) {
  ++numDone_;
  for (Value result : options_.trace ? op->results() : Values()) {
    const bool isOwnMemory = !result.type().isMemRef() || op->has(kAllocates);
    if (isOwnMemory && !result.type().isVector()) traced_.emplace_back(result, asArray(op, result));
  }
}

void Machine::collect(const Block& block, int position, Datum& into) {
  const auto& [value, isDone] = block.yielded[position];
  Datum& source = (*this)[value];
  if (!isDone) return void(into = source);
  into.row.swap(source.row);
  into.view = std::move(source.view);
}

Data Machine::run(const Region& region, Data arguments) {
  const Block& block = blockOf(region);
  set(region.arguments(), std::move(arguments));
  run(block);
  Data results(block.yielded.size());
  for (int at = 0; at < count(results); ++at) collect(block, at, results[at]);
  return results;
}

// A recursive call overwrites the slots of the calls around it, so they are put aside.
Data Machine::call(const Op* user, Data arguments) {
  Op* callee = program_.symbols_.at(user);
  Values all;
  for (const Op* op : contains(calls_, callee) ? callee->collect() : Ops()) {
    append(all, op->results());
    for (const Region* region : op->regions()) append(all, region->arguments());
  }
  Data saved = mapped(all, [this](Value value) { return (*this)[value]; });
  calls_.push_back(callee);
  Data results = run(callee->body(), std::move(arguments));
  calls_.pop_back();
  set(all, std::move(saved));
  return results;
}

const Strided& Machine::global(const Op* user) {
  const Op* definition = program_.symbols_.at(user);
  const auto [entry, isNew] = globals_.try_emplace(definition);
  if (!isNew) return entry->second;
  const Attr initial = definition->attr("initial_value");
  if (definition->attr("constant") && initial.is(AttrKind::Dense) && !initial.isSplat())
    return entry->second = viewOf(initial);
  const bool lasts = !options_.isChecked && !definition->attr("constant");
  return entry->second =
             Memory::wrap(lasts ? program_.globals_.at(definition) : initialValueOf(definition, user->type()));
}

void requireShape(const Op* op, const Shape& shape, Type type) {
  if (!compatible(shape, type.shape()))
    fail(op->location(), "the extents are [{}], which {} does not allow", join(shape), type);
}

void requireSameExtent(const Op* op, int64_t left, int64_t right) {
  require(left == right, op, "has operands whose extents {} and {} must be equal", left, right);
}

Strided viewOf(Attr constant) {
  const Shape& shape = constant.type().shape();
  const Array bytes = Array::view(constant.text().data(), {static_cast<int64_t>(constant.text().size())});
  return {Memory::wrap(bytes).buffer, constant.type().dtype(), 0, shape,
          constant.isSplat() ? Ints(shape.size(), 0) : Layout::rowMajor(shape).strides};
}

Array initialValueOf(const Op* global, Type type) {
  const Attr value = global->attr("initial_value");
  return value.is(AttrKind::Dense) ? contentsOf(viewOf(value)) : Array(type.dtype(), type.shape());
}

}  // namespace weft
