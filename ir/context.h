#pragma once

#include <memory>

#include "op.h"

namespace weft {

struct ContextTables;

/// Hears what the compiler does. The library itself never prints.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void patternApplied(std::string_view /*pattern*/, const Op* /*op*/) {}
  virtual void patternSkipped(std::string_view /*pattern*/, const Op* /*op*/, std::string_view /*reason*/) {}
  /// Something that the user asked for did not happen.
  virtual void remark(Location /*location*/, std::string_view /*message*/) {}
  /// The cost model made a choice.
  virtual void decided(Location /*location*/, std::string_view /*choice*/, std::string_view /*reason*/) {}
  /// The op at `gone` has no code of its own any more, since that of the op at `kept` does its work too.
  virtual void merged(Location /*gone*/, Location /*kept*/) {}
  virtual void passStarting(std::string_view /*pass*/, Op* /*module*/) {}
  virtual void passFinished(std::string_view /*pass*/, Op* /*module*/, bool /*changed*/) {}
  /// With false, a model that is in the cache runs no pass, and the passes' dead constants are freed.
  virtual bool needsIr() const { return true; }
};

/// Owns the op registry, the interned types and attributes, and all IR. One thread uses a context at a time;
/// two contexts share nothing.
class Context {
 public:
  /// Registers the built-in dialects.
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  void registerOp(OpDef def);
  /// Null for a name that is not registered.
  const OpDef* findOp(std::string_view name) const;
  std::vector<const OpDef*> registeredOps() const;
  /// The definition under which an op of an unknown dialect is kept.
  const OpDef& foreignOp(std::string_view name);

  const SourceFile& addSource(std::string name, std::string text, bool isListing = false);
  /// A place in the source of this name, counted from 1, or no place for a line that cannot be. Messages quote the line
  /// if `addSource` was given the text. `mention` is where IR text names the place.
  Location locate(const std::string& file, int64_t line, int64_t column = 1, Location mention = {});

  /// Frees the elements of each large constant that no op under these roots holds. Its `Attr` must not be used again.
  void freeConstantsBesides(const Ops& roots);

  /// Without one, an observer that does nothing stands in.
  Observer& observer() const;
  void setObserver(Observer* observer) { observer_ = observer; }

  /// Grows with every change to any IR of this context.
  uint64_t numChanges() const { return numChanges_; }
  void noteChange() { ++numChanges_; }
  /// One more than the highest Value::id.
  uint32_t numValues() const;

  ContextTables& tables() const { return *tables_; }

 private:
  std::unique_ptr<ContextTables> tables_;
  Observer* observer_ = nullptr;
  uint64_t numChanges_ = 0;
};

}  // namespace weft
