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

/// The reverse of `listOf`.
template <class Results>
auto shapedAs(const Tensors& tensors) {
  if constexpr (std::is_convertible_v<Results, Tensor>) {
    return tensors[0];
  } else {
    return spread<std::tuple_size_v<Results>>(kTupleOf, tensors);
  }
}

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

/// Runs `body` on what it last gave for as long as `test`, which gives an i1, holds for that. The extents of the
/// carried arrays may change. Both functions may be called more than once while the loop is built.
Tensors whileList(const std::vector<Operand>& inits, const std::function<Tensor(const Tensors&)>& test,
                  const std::function<Tensors(const Tensors&)>& body);

/// `x = whileLoop(x, [](auto x) { return ...; }, [](auto x) { return ...; })`
template <class Test, class Body>
Tensor whileLoop(const Operand& init, const Test& test, const Body& body) {
  return whileList(
      {init}, [&](const Tensors& carried) { return test(carried[0]); },
      [&](const Tensors& carried) { return detail::listOf(body(carried[0])); })[0];
}

/// The same with a parameter for each of the `inits`, and a tuple of results.
template <size_t kCount, class Test, class Body>
auto whileLoop(const Operand (&inits)[kCount], const Test& test, const Body& body) requires(kCount > 1) {
  const Tensors results = whileList(
      {inits, inits + kCount}, [&](const Tensors& carried) { return detail::spread<kCount>(test, carried); },
      [&](const Tensors& carried) { return detail::listOf(detail::spread<kCount>(body, carried)); });
  return detail::spread<kCount>(detail::kTupleOf, results);
}

/// Stacks what `body` gives for each index, an i64, from 0 up to `number`. The indices may run on threads. `body` may
/// be called more than once while the loop is built.
Tensors mapList(const Operand& number, const std::function<Tensors(Tensor)>& body);

/// The same for a function that returns a Tensor, or a tuple of them.
template <class Body>
auto mapIndices(const Operand& number, const Body& body) {
  return detail::shapedAs<decltype(body(std::declval<Tensor>()))>(
      mapList(number, [&](Tensor index) { return detail::listOf(body(index)); }));
}

/// Runs just one of two functions, which give results of the same ranks and element types. The condition is an i1.
Tensors condList(const Operand& condition, const std::function<Tensors()>& then,
                 const std::function<Tensors()>& otherwise);

/// The same for functions that return a Tensor, or a tuple of them.
template <class Then, class Otherwise>
auto cond(const Operand& condition, const Then& then, const Otherwise& otherwise) {
  const Tensors results = condList(
      condition, [&] { return detail::listOf(then()); }, [&] { return detail::listOf(otherwise()); });
  return detail::shapedAs<decltype(then())>(results);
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
