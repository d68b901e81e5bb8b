#pragma once

#include "ir/context.h"

namespace weft {

/// Passes on all that it hears, so that an observer can listen in front of another.
class ForwardingObserver : public Observer {
 public:
  explicit ForwardingObserver(Observer* next) : next_(next ? next : &idle_) {}

  void patternApplied(std::string_view pattern, const Op* op) override { next_->patternApplied(pattern, op); }
  void patternSkipped(std::string_view pattern, const Op* op, std::string_view reason) override {
    next_->patternSkipped(pattern, op, reason);
  }
  void remark(Location location, std::string_view message) override { next_->remark(location, message); }
  void decided(Location location, std::string_view choice, std::string_view reason) override {
    next_->decided(location, choice, reason);
  }
  void merged(Location gone, Location kept) override { next_->merged(gone, kept); }
  void passStarting(std::string_view pass, Op* module) override { next_->passStarting(pass, module); }
  void passFinished(std::string_view pass, Op* module, bool changed) override {
    next_->passFinished(pass, module, changed);
  }

 private:
  Observer idle_;
  Observer* next_;
};

}  // namespace weft
