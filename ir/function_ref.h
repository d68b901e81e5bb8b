#pragma once

#include <type_traits>
#include <utility>

namespace weft {

template <class Signature>
class FunctionRef;

/// A callback parameter that neither copies nor allocates. It must not outlive the call that it is passed to.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable) requires std::is_invocable_r_v<Result, const Callable&, Arguments...>
      : callable_(reinterpret_cast<const void*>(&callable)), call_([](const void* target, Arguments... arguments) {
        auto* typed = reinterpret_cast<const Callable*>(const_cast<void*>(target));
        return static_cast<Result>((*typed)(std::forward<Arguments>(arguments)...));
      }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace weft
