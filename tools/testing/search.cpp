#include "tools/testing/search.h"

#include <set>

#include "tools/testing/inputs.h"

namespace weft::testing {
namespace {

// Odd inputs may keep a program busy for ever, and a wrong pass may too.
constexpr int64_t kMostWork = int64_t{1} << 24;
constexpr int64_t kWorkOfEndlessLoop = int64_t{1} << 28;
constexpr int64_t kMostGrowthOfWork = 1000;
// Each kind of input is drawn this often, unless it has had this many elements by then.
constexpr int kRounds = 40;
constexpr int64_t kEnoughElements = 20'000;
constexpr int64_t kLargestTile = 4096;
constexpr size_t kMostTiles = 4;
constexpr size_t kMostOpenExtents = 12;
// The kind of `randomArguments`.
constexpr int kUniform = -1;

struct OutOfPatience {};

struct Trial {
  /// One for each group of `?`s.
  Ints extents;
  int kind;
  uint64_t seed;
  /// Whether the program itself has to work on these inputs.
  bool isRequired = false;
};

class Search {
 public:
  Search(const Stages& stages, const Trials& trials)
      : stages_(stages),
        original_(stages.all().front()),
        trials_(trials),
        parameters_(Signature::of(original_.entry).parameters),
        inputs_(original_.entry),
        isFree_(trials.extents == Trials().extents) {
    for (const Parameter& parameter : parameters_)
      groups_.resize(groups_.size() + std::ranges::count(parameter.shape, dynamic));
  }

  std::string run() {
    for (int64_t extent : groups_.empty() ? Ints{0} : trials_.extents) {
      const Trial trial = {{extent}, kUniform, trials_.seed, true};
      if (!problemOf(trial).empty()) return report(trial);
    }
    if (!groups_.empty() && trials_.extents.empty()) return "";
    const std::vector<Ints> choices = chooseExtents(findGroups());
    for (int kind = kUniform; kind < Inputs::numKinds(); ++kind) {
      numElements_ = 0;
      isOutOfPatience_ = false;
      for (int round = 0;
           !isOutOfPatience_ && (round < count(choices) || (round < kRounds && numElements_ < kEnoughElements));
           ++round) {
        const Trial trial = {choices[round % count(choices)], kind, trials_.seed + round};
        if (!problemOf(trial).empty()) return report(trial);
        if (kind == kUniform) isOutOfPatience_ = false;
      }
    }
    return "";
  }

 private:
  Arrays argumentsOf(const Trial& trial) const {
    Parameters fixed = parameters_;
    auto group = groups_.begin();
    for (Parameter& parameter : fixed) {
      for (int64_t& extent : parameter.shape) extent = extent == dynamic ? trial.extents[*group++] : extent;
      if (!trial.isRequired && product(parameter.shape) > kMostWork) throw OutOfPatience();
    }
    return trial.kind == kUniform ? randomArguments(fixed, 0, trial.seed) : inputs_.draw(fixed, trial.kind, trial.seed);
  }

  /// The error of the program itself, if it has one. `work` becomes about how long it ran.
  std::optional<Error> runOriginal(const Arrays& arguments, bool isRequired, int64_t& work) const {
    try {
      Stages::run(original_, arguments, {.onProgress = [&](Progress progress) {
                    if ((work = progress.work) > kMostWork && !isRequired) throw OutOfPatience();
                  }});
    } catch (const Error& error) {
      return error;
    }
    return std::nullopt;
  }

  // Passes may drop a fault with the op that has it, but not one that the program asks for.
  std::string findLostAssertion(const Error& error, const Arrays& arguments, const RunOptions& options) const {
    const auto isAssertion = [&](const Op* op) {
      return (op->is("cf.assert") || op->is("weft.check")) && op->location().line() == error.line();
    };
    if (!anyOf(original_.entry.op()->parentOp()->collect(), isAssertion)) return "";
    for (const Stages::Stage& stage : stages_.all()) {
      if (failsWith([&] { Stages::run(stage, arguments, options); }, "")) continue;
      return str("after the pass '{}', the program no longer fails with\n{}", stage.pass, error.what());
    }
    return "";
  }

  std::string problemOf(const Trial& trial) try {
    const Arrays arguments = argumentsOf(trial);
    for (const Array& argument : arguments) numElements_ += argument.size();
    int64_t work = 0;
    RunOptions options = {.onProgress = [&](Progress progress) {
      if (progress.work > kWorkOfEndlessLoop + kMostGrowthOfWork * work) fail("it does not seem to end");
    }};
    if (const auto error = runOriginal(arguments, trial.isRequired, work))
      return trial.isRequired ? error->what() : findLostAssertion(*error, arguments, options);
    stages_.compare(arguments, options);
    options.isSecondCall = original_.interpreter.hasState();
    if (options.isSecondCall && failsWith([&] { Stages::run(original_, arguments, options); }, "")) return "";
    if (options.isSecondCall) stages_.compare(arguments, options);
    return "";
  } catch (const Error& error) {
    return error.what();
  } catch (const OutOfPatience&) {
    isOutOfPatience_ = true;
    return "";
  }

  bool allows(const Trial& trial) const try {
    int64_t work = 0;
    return !runOriginal(argumentsOf(trial), false, work);
  } catch (const OutOfPatience&) {
    return false;
  }

  // Each group is a smallest set of `?`s that the program lets differ from all others. Returns their number.
  int64_t findGroups() {
    const Ints pair = isFree_ ? Ints{9, 10} : Ints{trials_.extents.back(), trials_.extents.front()};
    if (groups_.size() < 2 || groups_.size() > kMostOpenExtents) return 1;
    Ints sets = subrange(iota(int64_t{1} << groups_.size()), 1);
    std::ranges::stable_sort(sets, {}, [](int64_t set) { return std::popcount<uint64_t>(set); });
    Ints found(groups_.size(), 0);
    int64_t taken = 0;
    int64_t numGroups = 0;
    for (const int64_t set : sets) {
      if ((set & taken) != 0) continue;
      groups_ = mapped(iota(count(found)), [&](int64_t at) { return set >> at & 1; });
      if ((set | taken) != sets.back() && !allows({pair, kUniform, trials_.seed})) continue;
      for (size_t at = 0; at < found.size(); ++at) found[at] += groups_[at] * numGroups;
      taken |= set;
      ++numGroups;
    }
    groups_ = found;
    return numGroups;
  }

  // The steps and sizes of tiles are among the constants that the passes leave.
  Ints onePastTiles() const {
    std::set<int64_t, std::greater<>> extents;
    for (const Op* op : stages_.all().back().entry.op()->collect("arith.constant")) {
      const int64_t size = op->type().isIndex() ? op->attr("value").scalar().asInt() : 0;
      if (size > 1 && size <= kLargestTile) extents.insert(size + 1);
    }
    return {extents.begin(), std::next(extents.begin(), std::min(extents.size(), kMostTiles))};
  }

  // Each group in turn takes each extent, while the others have small ones that differ.
  std::vector<Ints> chooseExtents(int64_t numGroups) const {
    if (groups_.empty()) return {{0}};
    const Ints& given = trials_.extents;
    std::vector<Ints> choices;
    for (const int64_t extent : isFree_ ? Ints{3, 0, 1, 2, 37} + onePastTiles() : given) {
      for (int64_t chosen = 0; chosen < numGroups; ++chosen) {
        choices.push_back(mapped(iota(numGroups), [&](int64_t group) {
          return group == chosen ? extent
                 : isFree_       ? 4 + group
                                 : given[(indexOf(given, extent) + 1 + group % 2) % given.size()];
        }));
      }
    }
    return choices;
  }

  // Smaller arrays have fewer chances to hold the numbers that matter, so each size is tried on several seeds.
  std::optional<Trial> failingWith(Trial trial, int64_t group, int64_t extent) {
    trial.extents[group] = extent;
    for (int attempt = 0; attempt < (trial.isRequired ? 1 : kRounds / 4); ++attempt, ++trial.seed) {
      if (!problemOf(trial).empty()) return trial;
    }
    return std::nullopt;
  }

  Trial shrunk(Trial trial) {
    if (trial.isRequired && !allows(trial)) return trial;
    if (trial.isRequired) trial = {Ints(findGroups(), trial.extents[0]), trial.kind, trial.seed};
    for (Ints before; std::exchange(before, trial.extents) != trial.extents;) {
      for (int group = 0; group < count(trial.extents); ++group) {
        const int64_t now = trial.extents[group];
        for (const int64_t extent :
             isFree_ ? iota(std::min<int64_t>(now, 40)) + Ints{now / 2, now - 1} : trials_.extents) {
          const auto smaller = extent >= 0 && extent < now ? failingWith(trial, group, extent) : std::nullopt;
          trial = smaller.value_or(trial);
          if (smaller) break;
        }
      }
    }
    return trial;
  }

  std::string report(const Trial& first) {
    const Trial trial = groups_.empty() ? first : shrunk(first);
    const Arrays arguments = argumentsOf(trial);
    std::string text = str("with seed {}, on {}", trials_.seed,
                           trial.kind == kUniform ? "random numbers" : Inputs::nameOf(trial.kind));
    if (!groups_.empty() && allOf(trial.extents, [&](int64_t extent) { return extent == trial.extents[0]; }))
      text += str(", with each ? as {}", trial.extents[0]);
    text += ": " + problemOf(trial);
    for (size_t at = 0; at < arguments.size(); ++at) {
      const Array& array = arguments[at];
      text += str("\n%{}: {}", parameters_[at].name, array.typeName());
      if (array.size() <= 16) text += " = " + replaceAll(array.str(), "\n", "");
    }
    return text;
  }

  const Stages& stages_;
  const Stages::Stage& original_;
  const Trials& trials_;
  Parameters parameters_;
  Inputs inputs_;
  /// A test that lists its extents gets no others, since its pass may be meant for just those.
  bool isFree_;
  /// For each `?` in order, its group.
  Ints groups_;
  int64_t numElements_ = 0;
  bool isOutOfPatience_ = false;
};

}  // namespace

std::string findCounterexample(const Stages& stages, const Trials& trials) { return Search(stages, trials).run(); }

}  // namespace weft::testing
