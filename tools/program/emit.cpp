// `emit` and `build`.
#include "runtime/host_compiler.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

void save(const Invocation& invocation, const std::string& path, std::string_view product, bool isLibrary,
          const Source& source) {
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), source.header);
  files.add(path, product, isLibrary);
  files.commit();
}

}  // namespace

void emitVerb(const Invocation& invocation) {
  const Source source = emit(invocation.readInput(), invocation.options());
  save(invocation, invocation.text("-o", "-"), source.cpp, false, source);
}

void buildVerb(const Invocation& invocation) {
  const std::string path = invocation.required("-o");
  const Options options = invocation.options();
  const Source source = emit(invocation.readInput(), options);
  HostCompiler compiler({}, {}, options.target);
  compiler.keepLoaded();
  save(invocation, path, compiler.build(source.cpp, ScratchFolder()), true, source);
}

}  // namespace weft
