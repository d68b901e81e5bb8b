// Records a compilation, and writes it as JSON into the page that shows it.
#include <chrono>
#include <set>

#include "ir/text/text.h"
#include "runtime/compilation.h"
#include "runtime/files.h"
#include "runtime/forwarding_observer.h"
#include "tools/program/explain/page.h"
#include "tools/program/explain/tile_picture.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

constexpr int64_t kPicturedProcessors = 4;

// Also hides `<`, so that no text can end the script element that holds it.
std::string jsonString(std::string_view text) {
  std::string json = "\"";
  for (char byte : text) {
    const bool isSpecial = static_cast<unsigned char>(byte) < ' ' || byte == '"' || byte == '\\' || byte == '<';
    json += byte == '\n' ? "\\n" : isSpecial ? str("\\u{:04x}", byte) : std::string(1, byte);
  }
  return json + '"';
}

std::string listing(std::string_view text, const std::vector<int>& sourceLines) {
  return str(R"({{"text":{},"from":[{}]}})", jsonString(text), join(Ints(sourceLines.begin(), sourceLines.end()), ","));
}

std::string listing(Op* module) {
  std::vector<int> sourceLines;
  const std::string text = print(module, {.sourceLines = &sourceLines});
  return listing(text, sourceLines);
}

std::string tally(const std::map<std::string, int64_t>& counts) {
  return str(
      "{{{}}}",
      join(mapped(counts, [](const auto& entry) { return str("{}:{}", jsonString(entry.first), entry.second); })));
}

class Recorder final : public ForwardingObserver {
 public:
  Recorder(Observer* next, Estimate estimate) : ForwardingObserver(next), estimate_(std::move(estimate)) {}

  void patternApplied(std::string_view pattern, const Op* /*op*/) override { ++patterns_[std::string(pattern)]; }

  void decided(Location location, std::string_view choice, std::string_view reason) override {
    decisions_.push_back(str(R"({{"line":{},"pass":{},"choice":{},"reason":{}}})", location.line(), jsonString(pass_),
                             jsonString(choice), jsonString(reason)));
  }

  void passStarting(std::string_view pass, Op* module) override {
    pass_ = pass;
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
    passes_.push_back(str(R"({{"name":{},"ms":{:.3f},"ops":{},"patterns":{},"ir":{}}})", jsonString(pass), time.count(),
                          tally(ops), tally(std::exchange(patterns_, {})), changed ? listing(module) : "null"));
    if (changed) drawLoops(pass, module);
  }

  std::string json() const {
    const Strings pictures = mapped(pictures_, [](const TilePicture& picture) {
      return str(R"({{"line":{},"caption":{},"svg":{}}})", picture.line(), jsonString(picture.caption()),
                 jsonString(picture.svg()));
    });
    return str(R"("passes":[{}],"decisions":[{}],"pictures":[{}],"extent":{},"threads":{})", join(passes_, ",\n"),
               join(decisions_, ",\n"), join(pictures, ",\n"), estimate_.unknown, estimate_.numThreads);
  }

 private:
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
      const bool tilesOp =
          op->is("linalg.tiled_loop") && !isDistributed(op) && (pass == "linalg-tile" || passes_.size() == 1);
      if (tilesParallel || tilesOp) add({Loop(op), estimateIn(op)});
    });
  }

  void add(const TilePicture& picture) {
    const auto same =
        std::ranges::find_if(pictures_, [&](const TilePicture& other) { return other.showsSameTiles(picture); });
    if (same == pictures_.end()) return pictures_.push_back(picture);
    if (picture.isDistributed()) *same = picture;
  }

  Estimate estimate_;
  std::string pass_;
  std::chrono::steady_clock::time_point started_;
  std::map<std::string, int64_t> patterns_;
  std::vector<std::pair<Op*, TilePicture>> undistributed_;
  std::set<Op*> parallelBefore_;
  Strings passes_;
  Strings decisions_;
  std::vector<TilePicture> pictures_;
};

}  // namespace

void explainVerb(const Invocation& invocation) {
  const std::string path = invocation.required("-o");
  Options options = invocation.options();
  Recorder recorder(options.observer,
                    {assumedExtent(invocation), options.threads > 0 ? options.threads : kPicturedProcessors});
  options.observer = &recorder;
  const std::string text = invocation.readInput();
  Compilation compilation(options, text);
  recorder.passStarting("as read", compilation.module());
  recorder.passFinished("as read", compilation.module(), true);
  compilation.lower(false);
  const GeneratedCode code = compilation.generate();

  const std::string data = str(R"({{"file":{},"input":{},"cpp":{},{}}})", jsonString(options.fileName),
                               jsonString(compilation.module()->location().file->text()),
                               listing(code.source, code.sourceLines), recorder.json());
  const std::string page =
      replaceAll(replaceAll(std::string(kPageHtml), "/*STYLE*/", kPageStyle), "/*SCRIPT*/", kPageScript);
  OutputFiles files;
  files.add(path, replaceAll(page, "/*DATA*/", data));
  files.commit();
}

}  // namespace weft
