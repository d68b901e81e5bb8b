#include "tools/program/progress.h"

#include <cstdio>

#include "ir/support.h"
#include "os/os.h"

namespace weft {
namespace {

bool isShowing = false;

}  // namespace

void showProgress(std::string_view activity) {
  isShowing = os::isErrorStreamTerminal();
  // A line that wrapped could not be erased.
  if (isShowing) std::fputs(str("\r{:.79}\033[K", activity).c_str(), stderr);
}

void clearProgress() {
  if (std::exchange(isShowing, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace weft
