// A small language for audio filters. Each line names a signal, and the last one is the output:
//
//   echo = 0.5 * delay(input, 3)
//   output = input + echo
#pragma once

#include <weft/ir.h>
#include <weft/weft.h>

namespace filter {

/// Registers `filter.delay` and `filter.gain`.
void addOps(weft::Context& context);
/// A module with one function from samples to samples. Throws a `weft::Error` at the place of a mistake.
weft::Op* parse(weft::Context& context, const std::string& text, const std::string& fileName);

/// Leaves at most one gain behind one delay in each chain of them.
weft::Patterns simplifications();
/// Turns both ops into weft's.
weft::Patterns lowerings();

weft::Kernel compile(const std::string& text, const std::string& fileName, const weft::Options& options = {});

}  // namespace filter
