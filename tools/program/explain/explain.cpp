// Records a compilation, and writes it as JSON into the page that shows it.
#include <chrono>
#include <set>

#include "runtime/compilation.h"
#include "runtime/files.h"
#include "runtime/forwarding_observer.h"
#include "tools/program/explain/fates.h"
#include "tools/program/explain/json.h"
#include "tools/program/explain/layers.h"
#include "tools/program/explain/listings.h"
#include "tools/program/explain/page.h"
#include "tools/program/explain/tile_picture.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

constexpr int64_t kPicturedProcessors = 4;
// A larger page is slow to open and to send.
constexpr size_t kMostListedBytes = 8'000'000;

std::string tally(const std::map<std::string, int64_t>& counts) {
  return str(
      "{{{}}}",
      join(mapped(counts, [](const auto& entry) { return str("{}:{}", jsonString(entry.first), entry.second); })));
}

class Recorder final : public ForwardingObserver {
 public:
  Recorder(Observer* next, const Target& target, Estimate estimate)
      : ForwardingObserver(next), target_(target), estimate_(std::move(estimate)) {}

  void patternApplied(std::string_view pattern, const Op* /*op*/) override { ++patterns_[std::string(pattern)]; }

  void decided(Location location, std::string_view choice, std::string_view reason) override {
    ForwardingObserver::decided(location, choice, reason);
    record(location, choice, reason);
  }

  void record(Location location, std::string_view choice, std::string_view reason) {
    const std::string place =
        location.lineOfText() == location.line() ? "" : str("{}:{}: ", location.file->name(), location.line());
    const std::string decision = str(R"({{"line":{},"pass":{},"choice":{},"reason":{}}})", location.lineOfText(),
                                     jsonString(pass_), jsonString(place + std::string(choice)), jsonString(reason));
    if (said_.insert(decision).second) decisions_.push_back(decision);
  }

  void remark(Location location, std::string_view message) override {
    ForwardingObserver::remark(location, message);
    record(location, message, "");
  }

  void merged(Location gone, Location kept) override {
    if (gone.lineOfText() != kept.lineOfText())
      merges_.insert(str("[{},{},{}]", gone.lineOfText(), kept.lineOfText(), passes_.size()));
  }

  void passStarting(std::string_view pass, Op* module) override {
    pass_ = pass;
    if (!layers_) fates_.findLines(module);
    if (!layers_) layers_.emplace(module);
    if (pass == "describe-ops") fates_.findWork(module, target_, estimate_);
    if (pass == "outline") fates_.findCode(module, estimate_);
    undistributed_.clear();
    for (Op* loop : module->collect("linalg.tiled_loop")) {
      if (!isDistributed(loop)) undistributed_.emplace_back(loop, TilePicture(Loop(loop), estimateIn(loop)));
    }
    const std::vector<Op*> parallel = module->collect("scf.parallel");
    parallelBefore_ = {parallel.begin(), parallel.end()};
    started_ = std::chrono::steady_clock::now();
  }

  void passFinished(std::string_view pass, Op* module, bool changed) override {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - started_;
    std::map<std::string, int64_t> ops;
    module->walk([&](Op* op) { ++ops[std::string(op->name())]; });
    passes_.push_back({str(R"("name":{},"ms":{:.3f},"changed":{},"ops":{},"patterns":{})", jsonString(pass),
                           time.count(), changed, tally(ops), tally(std::exchange(patterns_, {})))});
    if (!changed) return;
    passes_.back().ir = Listing::of(module, !layers_->empty());
    drawLoops(pass, module);
  }

  // Where there is no room for the IR after every pass, the last one comes first.
  std::string json(const SourceFile& input, const GeneratedCode& code) const {
    LinePool pool;
    const std::string texts =
        str(R"("input":{},"cpp":{})", pool.add(Listing::of(input)), pool.add(Listing::of(code, !layers_->empty())));
    Ints listed = iota(count(passes_));
    std::erase_if(listed, [&](int64_t at) { return passes_[at].ir.text.empty(); });
    Strings listings(passes_.size(), "null");
    listings[listed.back()] = pool.add(passes_[listed.back()].ir);
    for (int64_t at : subrange(listed, 0, count(listed) - 1))
      listings[at] = pool.addWithin(passes_[at].ir, kMostListedBytes);
    const Strings passes = mapped(
        iota(count(passes_)), [&](int64_t at) { return str(R"({{{},"ir":{}}})", passes_[at].facts, listings[at]); });
    const Strings pictures = mapped(pictures_, [](const TilePicture& picture) {
      return str(R"({{"line":{},"caption":{},"svg":{}}})", picture.line(), jsonString(picture.caption()),
                 jsonString(picture.svg()));
    });
    return str(R"({{"file":{},{},"layers":{},"passes":[{}],"decisions":[{}],"pictures":[{}],"extent":{},"threads":{},)"
               R"("fates":{},"arena":{},"merges":[{}],"lines":{}}})",
               jsonString(input.name()), texts, layers_->json(), join(passes, ",\n"), join(decisions_, ",\n"),
               join(pictures, ",\n"), estimate_.unknown, estimate_.numThreads, fates_.json(), fates_.arenaBytes(),
               join(Strings(merges_.begin(), merges_.end()), ","), pool.json());
  }

 private:
  struct Pass {
    std::string facts;
    /// Empty if the pass changed nothing.
    Listing ir = {};
  };

  static bool isDistributed(const Op* loop) {
    return MarkerFilter{{DistributionOptions().filter.replacement}}.accepts(loop);
  }

  // An SPMD function is drawn as its only caller.
  Estimate estimateIn(const Op* op) const {
    Estimate estimate = estimate_;
    Op* function = op->enclosing("func.func");
    if (function && function->attr(kSpmd))
      estimate.numbers = {{function->body().argument(0), 0}, {function->body().argument(1), 1}};
    return estimate;
  }

  void drawLoops(std::string_view pass, Op* module) {
    for (auto& [loop, picture] : undistributed_) {
      if (loop->isErased() || !isDistributed(loop)) continue;
      picture.addProcessors(Loop(loop), estimateIn(loop));
      add(picture);
    }
    module->walk([&](Op* op) {
      const bool tilesParallel = pass == "scf-parallel-loop-tiling" && !parallelBefore_.contains(op) &&
                                 op->is("scf.parallel") && op->collect("scf.parallel").size() > 1;
      const bool tilesOp = op->is("linalg.tiled_loop") && !isDistributed(op) &&
                           (pass == "linalg-tile" || passes_.size() == 1 || op->attr(kSkew));
      if (tilesParallel || tilesOp) add({Loop(op), estimateIn(op)});
    });
  }

  void add(const TilePicture& picture) {
    const auto same =
        std::ranges::find_if(pictures_, [&](const TilePicture& other) { return other.showsSameTiles(picture); });
    if (same == pictures_.end()) return pictures_.push_back(picture);
    if (picture.isDistributed()) *same = picture;
  }

  Target target_;
  Estimate estimate_;
  std::string pass_;
  std::chrono::steady_clock::time_point started_;
  std::map<std::string, int64_t> patterns_;
  std::vector<std::pair<Op*, TilePicture>> undistributed_;
  std::set<Op*> parallelBefore_;
  std::optional<Layers> layers_;
  std::vector<Pass> passes_;
  std::set<std::string> said_;
  Fates fates_;
  /// The line that is gone, the one that does its work, and the pass that merged them.
  std::set<std::string> merges_;
  Strings decisions_;
  std::vector<TilePicture> pictures_;
};

}  // namespace

void explainVerb(const Invocation& invocation) {
  const std::string path = invocation.required("-o");
  Options options = invocation.options();
  Recorder recorder(options.observer, Target::named(options.target),
                    {assumedExtent(invocation), options.threads > 0 ? options.threads : kPicturedProcessors});
  options.observer = &recorder;
  Compilation compilation(options, invocation.readInput());
  recorder.passStarting("as read", compilation.module());
  recorder.passFinished("as read", compilation.module(), true);
  compilation.lower(false);
  const std::string data = recorder.json(*compilation.module()->location().file, compilation.generate());
  const std::string page =
      replaceAll(replaceAll(std::string(kPageHtml), "/*STYLE*/", kPageStyle), "/*SCRIPT*/", kPageScript);
  OutputFiles files;
  files.add(path, replaceAll(page, "/*DATA*/", data));
  files.commit();
}

}  // namespace weft
