// weft in a C++ program: compile text or C++ expressions, and call the result. Included as <weft/weft.h>.
#pragma once

#include <tuple>

#include "tensor.h"

namespace weft {

namespace detail {

template <class Results>
Tensors listOf(const Results& results) {
  if constexpr (requires { Tensors{results}; }) {
    return Tensors{results};
  } else {
    return std::apply([](const auto&... result) { return Tensors{result...}; }, results);
  }
}

/// Calls `function` with the first `kCount` tensors as its arguments.
template <size_t kCount, class Function>
auto spread(const Function& function, const Tensors& tensors) {
  return [&]<size_t... kAt>(std::index_sequence<kAt...>) { return function(tensors[kAt]...); }
  (std::make_index_sequence<kCount>());
}

inline constexpr auto kTupleOf = [](auto... tensors) { return std::tuple(tensors...); };

}  // namespace detail

/// Runs `body(step, carried)` for each `step`, an i64, from 0 up to `trips`. It gives what the next trip gets, with the
/// types and extents of the `inits`.
Tensors loopList(const Operand& trips, const std::vector<Operand>& inits,
                 const std::function<Tensors(Tensor, const Tensors&)>& body);

/// `x = loop(n, x, [](auto step, auto x) { return ...; })`
template <class Body>
Tensor loop(const Operand& trips, const Operand& init, const Body& body) {
  return loopList(trips, {init},
                  [&](Tensor step, const Tensors& carried) { return detail::listOf(body(step, carried[0])); })[0];
}

/// `auto [x, v] = loop(n, {x0, v0}, [](auto step, auto x, auto v) { return std::tuple(..., ...); })`
template <size_t kCount, class Body>
auto loop(const Operand& trips, const Operand (&inits)[kCount], const Body& body) requires(kCount > 1) {
  const auto trip = [&](Tensor step, Tensors carried) {
    carried.insert(carried.begin(), step);
    return detail::listOf(detail::spread<kCount + 1>(body, carried));
  };
  return detail::spread<kCount>(detail::kTupleOf, loopList(trips, {inits, inits + kCount}, trip));
}

/// Runs just one of two functions, which give results of the same ranks and element types. The condition is an i1.
Tensors condList(const Operand& condition, const std::function<Tensors()>& then,
                 const std::function<Tensors()>& otherwise);

/// The same for functions that return a Tensor, or a tuple of them.
template <class Then, class Otherwise>
auto cond(const Operand& condition, const Then& then, const Otherwise& otherwise) {
  const Tensors results = condList(
      condition, [&] { return detail::listOf(then()); }, [&] { return detail::listOf(otherwise()); });
  if constexpr (std::is_convertible_v<decltype(then()), Tensor>) {
    return results[0];
  } else {
    return detail::spread<std::tuple_size_v<decltype(then())>>(detail::kTupleOf, results);
  }
}

/// Compiles what `build` computes from a Tensor for each of the specs. `options.entry` names the function.
Kernel jitList(const std::vector<Spec>& specs, const std::function<Tensors(const Tensors&)>& build,
               const Options& options = {}, CallSite site = {});

/// The same for a function with a parameter for each spec, which returns a Tensor, or a tuple or vector of them.
template <size_t kCount, class Build>
Kernel jit(const Spec (&specs)[kCount], const Build& build, const Options& options = {}, CallSite site = {}) {
  return jitList(
      {specs, specs + kCount},
      [&](const Tensors& inputs) { return detail::listOf(detail::spread<kCount>(build, inputs)); }, options, site);
}

}  // namespace weft
