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
  const Options options = invocation.options();
  const GeneratedCode code = [&] {
    Compilation compilation(options, invocation.readInput());
    compilation.lower(false);
    return compilation.generate();
  }();
  HostCompiler compiler({}, {}, options.target);
  compiler.keepLoaded();
  showProgress("building with the host compiler");
  const ScratchFolder folder;
  const std::string library = readFile(compiler.build(code.source, code.weights, folder));
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), code.header);
  files.add(path, library, true);
  files.commit();
}

}  // namespace weft
