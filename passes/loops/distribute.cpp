// Distribution: the pattern that gives a tiled loop one processor's share, and the pass that runs such loops on
// OpenMP's threads.
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/loops/passes.h"

namespace weft {
namespace {

// The dimensions that have one of the names. Throws an Error if one of them cannot be distributed.
template <class Names>
Ints dimensionsNamed(Loop loop, const Names& names) {
  Ints dims;
  for (int dim = 0; dim < loop.rank(); ++dim) {
    const std::string name = loop.distribution(dim);
    if (name == "none" || !names.contains(name)) continue;
    require(loop.isParallel(dim), loop.op(),
            "cannot distribute its reduction loop {} over '{}': only parallel loops can be", dim, name);
    for (int64_t other : dims) {
      require(loop.distribution(static_cast<int>(other)) != name, loop.op(),
              "has the distribution name '{}' on two loops, {} and {}", name, other, dim);
    }
    dims.push_back(dim);
  }
  return dims;
}

void requireStrideFits(Loop loop, int dim, int64_t processors) {
  const int64_t step = loop.step(dim).constantInt().value_or(1);
  const auto stride = checkedMultiply(step, processors);
  require(stride && checkedAdd(*stride, loop.upper(dim).constantInt().value_or(0)), loop.op(),
          "cannot be spread over {} processors: its step {} would overflow", processors, step);
}

Range shareOf(Builder& builder, const Range& range, const Processor& processor, DistributionMethod method) {
  const Index id = processor.id;
  if (method != DistributionMethod::Block)
    return {range.lower + id * range.step, range.upper, range.step * processor.count};
  const Index span = named(builder, range.trips().ceilDiv(processor.count) * range.step, "share");
  const Index first = named(builder, range.lower + id * span, "first");
  return {first, minOf(builder, {range.upper, first + span}, "last"), range.step};
}

DistributionMethod methodFor(const Op* loop, const DistributionOptions& options) {
  return loop->attr(kInBlocks) ? DistributionMethod::Block : options.method;
}

struct Method {
  std::string_view name;
  DistributionMethod method;
  /// For the loop's comment.
  std::string_view words;
};

constexpr Method kMethods[] = {{"cyclic", DistributionMethod::Cyclic, "cyclic"},
                               {"block", DistributionMethod::Block, "in blocks"},
                               {"dynamic", DistributionMethod::Dynamic, "dynamic"}};

enum class Count : uint8_t { Fixed, Threads, AsNeeded, Callers };

struct Processors {
  Count kind;
  int64_t number;
  /// Where `procs` lists it.
  int position;
};

using Grid = std::map<std::string, Processors>;

Grid parseGrid(const Strings& entries) {
  const std::map<std::string, Count> keywords = {
      {"threads", Count::Threads}, {"auto", Count::AsNeeded}, {"spmd", Count::Callers}};
  Grid grid;
  for (const std::string& entry : entries) {
    const size_t colon = entry.rfind(':');
    if (colon == std::string::npos || colon == 0) fail("'procs' needs name:count, not '{}'", entry);
    const auto [name, text] = std::pair(entry.substr(0, colon), entry.substr(colon + 1));
    const int64_t number = keywords.contains(text) ? 1 : parseInteger(text).value_or(0);
    if (number < 1 || number > limits::kProcessors)
      fail("the count of '{}' must be from 1 to {}, 'threads', 'auto' or 'spmd', not '{}'", name, limits::kProcessors,
           text);
    if (!grid.emplace(name, Processors{keywords.contains(text) ? keywords.at(text) : Count::Fixed, number, count(grid)})
             .second)
      fail("'procs' lists '{}' twice", name);
  }
  if (grid.empty()) fail("'distribute' needs processors, as in procs=x:4");
  return grid;
}

Function spmdFunctionAround(Op* op) {
  Op* function = op->enclosing("func.func");
  require(function && function->attr(kSpmd), op, "can be spread over callers only after --spmd");
  return Function(function);
}

// `auto` dimensions share OpenMP's threads, and take no more than they have trips. The first in `procs` chooses first.
Values countsFor(Builder& builder, Loop loop, const Ints& dims, const Grid& grid) {
  Values counts(dims.size());
  std::optional<Index> left;
  std::vector<std::pair<std::string, Processors>> entries(grid.begin(), grid.end());
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.second.position; });
  for (const auto& [name, processors] : entries) {
    const int at = indexOf(mapped(dims, [&](int64_t dim) { return loop.distribution(static_cast<int>(dim)); }), name);
    if (at < 0) continue;
    Index number = processors.kind == Count::Fixed ? Index(processors.number) : builder.make("weft.num_threads", {});
    if (processors.kind == Count::AsNeeded || processors.kind == Count::Callers) {
      Index trips = loop.range(static_cast<int>(dims[at])).trips();
      if (processors.kind == Count::Callers) trips = trips.ceilDiv(spmdFunctionAround(loop.op()).body().argument(1));
      const Index available = left.value_or(number);
      const std::string label = processors.kind == Count::Callers ? "num_threads" : str("num_{}s", name);
      const bool hasTrips = trips.constant().value_or(0) > 0;
      number = minOf(builder, {available, hasTrips ? trips : maxOf(builder, {1, trips})}, label);
      left = available.floorDiv(number);
    }
    counts[at] = number.materialize(builder);
  }
  return counts;
}

void wrapInGrid(Rewriter& rewriter, Loop loop, const Strings& names, const Values& counts) {
  Op* op = loop.op();
  const Values inits = loop.inits();
  Region* region = Region::create(rewriter.context(), typesOf(inits));
  const Op* grid = rewriter.create("weft.on_processors", counts + inits, typesOf(inits),
                                   {{"names", Attr::strings(rewriter.context(), names)}}, {region});
  for (Value result : op->results()) rewriter.replaceUses(result, grid->result(result.position()).namedAfter(result));
  const std::vector<Use*> uses = loop.initUses();
  for (int at = 0; at < count(uses); ++at) uses[at]->set(region->argument(at));
  rewriter.insertAtEnd(*region);
  rewriter.adopt(op);
  rewriter.create("weft.yield", op->results());
}

Processor processorOfGrid(Builder& builder, const std::string& name, Count kind) {
  const auto [grid, position] = findGrid(builder.insertionPoint(), name);
  const Processor thread{queryProcessor(builder, "weft.proc_id", name).named(kind == Count::Callers ? "thread" : name),
                         grid->operand(position)};
  if (kind != Count::Callers) return thread;
  // Tile t goes to caller t mod num_procs however many threads each caller has.
  const Values caller = spmdFunctionAround(grid).body().arguments();
  return {(Index(caller[0]) + Index(caller[1]) * thread.id).materialize(builder),
          (Index(caller[1]) * thread.count).materialize(builder)};
}

}  // namespace

Pattern distributionPattern(DistributionOptions options) {
  return {"distribute", "linalg.tiled_loop", [options = std::move(options)](Op* op, Rewriter& rewriter) {
            if (!options.filter.accepts(op)) return rewriter.skip("its marker does not match");
            const Loop loop(op);
            const Ints dims = dimensionsNamed(loop, options.processors);
            if (dims.empty()) return rewriter.skip("it has none of the distribution names");
            const auto processors = mapped(dims, [&](int64_t dim) {
              return options.processors.at(loop.distribution(static_cast<int>(dim)))(rewriter);
            });
            for (int at = 0; at < count(dims); ++at) {
              const auto& [id, number] = processors[at];
              require(id && number && id.type().isIndex() && number.type().isIndex(), op,
                      "needs a processor's id and count to be indices");
              require(number.constantInt().value_or(1) >= 1, op, "needs at least one processor for '{}'",
                      loop.distribution(static_cast<int>(dims[at])));
              requireStrideFits(loop, static_cast<int>(dims[at]), number.constantInt().value_or(1));
            }
            return rewriter.update(op, [&] {
              for (int at = 0; at < count(dims); ++at) {
                const auto dim = static_cast<int>(dims[at]);
                loop.setRange(rewriter, dim,
                              shareOf(rewriter, loop.range(dim), processors[at], methodFor(op, options)));
              }
              if (methodFor(op, options) == DistributionMethod::Dynamic)
                op->setAttr(kDynamic, Attr::unit(op->context()));
              options.filter.mark(op);
            });
          }};
}

void distribute(Op* module, const PassOptions& options) {
  const Grid grid = parseGrid(options.list("procs"));
  const std::string wanted = options.text("method", "cyclic");
  const Method* method = findNamed(kMethods, wanted);
  if (!method) fail("the method must be 'cyclic', 'block' or 'dynamic', not '{}'", wanted);
  if (method->method == DistributionMethod::Dynamic &&
      anyOf(grid, [](const auto& entry) { return entry.second.kind == Count::Callers; }))
    fail("callers share no counter, so 'spmd' processors cannot take trips by the method 'dynamic'");
  DistributionOptions settings{{}, method->method};
  for (const auto& entry : grid) {
    settings.processors[entry.first] = [&entry](Builder& builder) {
      return processorOfGrid(builder, entry.first, entry.second.kind);
    };
  }

  std::vector<std::pair<Loop, Ints>> loops;
  for (Op* op : module->collect("linalg.tiled_loop")) {
    const Loop loop(op);
    const Ints dims = settings.filter.accepts(op) ? dimensionsNamed(loop, grid) : Ints();
    int64_t total = 1;
    for (int64_t dim : dims) {
      const Processors& processors = grid.at(loop.distribution(static_cast<int>(dim)));
      if (processors.kind == Count::Callers) spmdFunctionAround(op);
      requireStrideFits(loop, static_cast<int>(dim), processors.number);
      total *= processors.number;
      require(total <= limits::kProcessors, op, "would have more than {} processors", limits::kProcessors);
    }
    if (!dims.empty()) loops.emplace_back(loop, dims);
  }
  for (const auto& entry : loops) {
    const Loop loop = entry.first;
    Rewriter rewriter(loop.op());
    const Strings names = mapped(entry.second, [&](int64_t dim) { return loop.distribution(static_cast<int>(dim)); });
    wrapInGrid(rewriter, loop, names, countsFor(rewriter, loop, entry.second, grid));
    const bool reachesCallers =
        anyOf(names, [&](const std::string& name) { return grid.at(name).kind == Count::Callers; });
    const Method* own = std::ranges::find(kMethods, methodFor(loop.op(), settings), &Method::method);
    const std::string how = str("{} over {}threads", own->words, reachesCallers ? "callers and " : "");
    loop.op()->parentOp()->setAttr(kNote, noteWith(loop.op(), how, ", "));
    loop.op()->setAttr(kNote, {});
  }
  applyOnce(module, {distributionPattern(settings)});
}

}  // namespace weft
