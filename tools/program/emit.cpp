// `emit` and `build`.
#include "runtime/compilation.h"
#include "runtime/host_compiler.h"
#include "tools/program/progress.h"
#include "tools/program/verbs.h"

namespace weft {

void emitVerb(const Invocation& invocation) {
  const Source source = emit(invocation.readInput(), invocation.options());
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), source.header);
  if (invocation.has("--weights")) files.add(invocation.text("--weights"), source.weights);
  files.add(invocation.text("-o", "-"), source.cpp);
  files.commit();
}

void buildVerb(const Invocation& invocation) {
  const std::string path = invocation.required("-o");
  Compilation compilation(invocation.options(), invocation.readInput());
  compilation.lower(false);
  const GeneratedCode code = compilation.generate();
  HostCompiler compiler({}, {}, compilation.options().target);
  compiler.keepLoaded();
  showProgress("building with the host compiler");
  const std::string library = compiler.build(code.source, code.weights, ScratchFolder());
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), code.header);
  files.add(path, library, true);
  files.commit();
}

}  // namespace weft
