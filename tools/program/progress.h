// One line on a terminal that says what is going on. Where the error stream is no terminal, nothing is printed.
#pragma once

#include <string_view>

namespace weft {

void showProgress(std::string_view activity);
/// Anything else that is printed comes after this.
void clearProgress();

}  // namespace weft
