#include "tools/program/profile.h"

#include <chrono>
#include "target/target.h"

#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"
#include "runtime/compilation.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

// The columns of the counters. The first row holds the last reading of the clock.
enum Counter : uint8_t { kNanoseconds, kOperations, kBytes, kNumCounters };
constexpr int64_t kMostNests = 1 << 14;
constexpr size_t kLongestName = 90;

// Two for each step of a sum of products, as BLAS figures count them.
Index operationsOf(Builder& builder, const Structured& op) {
  return sumsProducts(op) ? productOf(op.extents(builder)) * 2 : 0;
}

// Of the arrays that pass into the nest and out of it.
Index bytesOf(Builder& builder, const std::vector<Op*>& ops) {
  Values arrays = ops.back()->has(kStructured) ? Structured(ops.back()).outputs() : Values();
  for (Op* op : ops) {
    for (Value input : op->has(kStructured) ? Structured(op).inputs() : Values()) {
      if (!contains(ops, input.definingOp()) && !contains(arrays, input) && !isUninitialized(input))
        arrays.push_back(input);
    }
  }
  Index bytes = 0;
  for (Value array : arrays) bytes = bytes + productOf(extentsOf(builder, array)) * byteSize(array.type().dtype());
  return bytes;
}

// The op that goes on with this one's work in the same loop nest, or null.
Op* continuationOf(Op* op) {
  if (op->numResults() != 1 || op->attr(kTiles)) return nullptr;
  for (const Use* use : op->result().uses()) {
    Op* user = use->user();
    user = user->ancestorIn(op->parent());
    if (op->attr(kFused) && (user->attr(kFused) || user->attr(kTiles))) return user;
    if (user->has(kStructured) && !user->attr(kTiles) && !user->attr(kFused) &&
        contains(Structured(user).outputs(), op->result()))
      return user;
  }
  return nullptr;
}

bool holdsLayers(Op* op) {
  return (op->has(kBranches) || op->has(kSequential)) && anyOf(op->collect(), [](Op* inner) {
           return inner->attr(kTiles) || (inner->has(kStructured) && !Structured(inner).reductionLoops().empty());
         });
}

std::string nameOf(const std::vector<Op*>& ops) {
  Strings notes = mapped(ops, [](const Op* op) { return op->attr(kNote).text(); });
  std::erase(notes, "");
  const std::string name =
      notes.empty() ? str("the loop at line {}", ops.back()->location().line()) : join(notes, "; ");
  return name.size() > kLongestName
             ? name.substr(0, kLongestName / 2 - 3) + " ... " + name.substr(name.size() - kLongestName / 2 + 2)
             : name;
}

}  // namespace

bool sumsProducts(const Structured& op) {
  const auto sum = op.reductionLoops().empty() ? std::nullopt : op.accumulation();
  return sum && (sum->second.definedBy("arith.mulf") || sum->second.definedBy("arith.muli"));
}

Profile::Profile(const std::string& text, Options options) {
  options.passes = pipelineFor(forKernel(options));
  options.pipeline = "none";
  options.observer = nullptr;  // the remarks are printed already
  options.target = Target::named(options.target).name;
  const auto isPastSchedule = [](const std::string& pass) {
    return pass == "--linalg-tile=scheduled" || pass == "--bufferize";
  };
  options.passes.insert(std::ranges::find_if(options.passes, isPastSchedule), "--profile");
  options.extend = [this, extend = options.extend](Context& context, PassRegistry& registry) {
    if (extend) extend(context, registry);
    registry.add({"profile", "", [this](Op* module, const PassOptions&) { instrument(module); }});
  };
  kernel_ = compile(text, options);
}

void Profile::instrument(Op* module) {
  const Function entry = findEntry(module);
  Builder builder(entry.body().front());
  const Type table = Type::memref({kMostNests, kNumCounters}, builder.indexType());
  counters_ = entry.insertArgument(entry.body().numArguments(), table).named("counters");
  builder.create("memref.store", {builder.make("weft.clock", {}), counters_, builder.index(0), builder.index(0)});
  instrument(entry.body());
}

void Profile::instrument(Region& region) {
  std::unordered_map<Op*, std::vector<Op*>> nests;
  for (Op* op : region) {
    if (holdsLayers(op)) {
      for (Region* inner : op->regions()) instrument(*inner);
    } else if (op->has(kStructured) || op->has(kLoop) || op->attr(kFused) || op->attr(kTiles)) {
      const std::vector<Op*> ops = nests[op] + std::vector{op};
      Op* next = continuationOf(op);
      Builder builder(op->next());
      next ? append(nests[next], ops) : addLap(builder, ops);
    }
  }
}

void Profile::addLap(Builder& builder, const std::vector<Op*>& ops) {
  if (count(names_) + 1 >= kMostNests) fail("--profile can tell at most {} loop nests apart", kMostNests - 1);
  names_.push_back(nameOf(ops));
  const auto add = [&](int64_t row, Counter column, Value amount) {
    const Values place = {counters_, builder.index(row), builder.index(column)};
    builder.create("memref.store",
                   Values{builder.make("arith.addi", {builder.make("memref.load", place), amount})} + place);
  };
  const Value last = builder.make("memref.load", {counters_, builder.index(0), builder.index(0)});
  const Value lap = builder.make("arith.subi", {builder.make("weft.clock", {}), last});
  add(0, kNanoseconds, lap);
  add(count(names_), kNanoseconds, lap);
  Index operations = 0;
  for (Op* op : ops) operations = operations + (op->has(kStructured) ? operationsOf(builder, Structured(op)) : 0);
  add(count(names_), kOperations, operations.materialize(builder));
  add(count(names_), kBytes, bytesOf(builder, ops).materialize(builder));
}

std::string Profile::measure(Arrays arguments, double seconds) const {
  if (kernel_->parameters()[0].isState) arguments[0] = kernel_->newState();
  const Array counters = arguments.emplace_back(DType::I64, Shape{kMostNests, kNumCounters});
  const Arguments given(arguments.begin(), arguments.end());
  const Arrays outputs = kernel_->call(given, kNoCallSite);
  std::ranges::fill(counters.elements<int64_t>(), 0);
  double calls = 0;
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
       std::chrono::steady_clock::now() < end; ++calls)
    callAnew(*kernel_, {outputs.begin(), outputs.end()}, given, arguments);

  const auto counted = [&](int64_t nest, Counter column) {
    return static_cast<double>(counters.at((nest + 1) * kNumCounters + column).asInt());
  };
  Ints nests = iota(count(names_));
  std::erase_if(nests, [&](int64_t nest) { return counted(nest, kNanoseconds) == 0; });
  std::ranges::stable_sort(nests, std::greater(), [&](int64_t nest) { return counted(nest, kNanoseconds); });
  double total = 0;
  for (int64_t nest : nests) total += counted(nest, kNanoseconds);
  std::string table = "\n share    us a call  GFLOP/s     GB/s\n";
  for (int64_t nest : nests) {
    const double time = counted(nest, kNanoseconds);
    const auto rate = [&](Counter column) {
      return counted(nest, column) > 0 ? str("{:.1f}", counted(nest, column) / time) : "";
    };
    table += str("{:5.1f}% {:12.2f} {:>8} {:>8}  {}\n", 100 * time / total, time / calls / 1e3, rate(kOperations),
                 rate(kBytes), names_[nest]);
  }
  return table;
}

}  // namespace weft
