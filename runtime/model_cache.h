// Finds the library for a model by the model's bytes and the options, so that no pass has to run again.
#pragma once

#include "runtime/compilation.h"

namespace weft {

/// What calling a model's library takes besides the library.
struct CachedModel {
  /// The library's name within the cache, and its function.
  std::string entry;
  std::string symbol;
  Signature signature;
};

/// Stands for all that decides the library: weft, the host compiler, the options, the model and its external data.
std::string keyOfModel(std::string_view bytes, const Options& options);
std::optional<CachedModel> findModel(const std::string& key, const Options& options);
void recordModel(const std::string& key, const Options& options, const CachedModel& model);

}  // namespace weft
