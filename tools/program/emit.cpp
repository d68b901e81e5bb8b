// `emit` and `build`.
#include "runtime/compilation.h"
#include "runtime/host_compiler.h"
#include "tools/program/progress.h"
#include "tools/program/verbs.h"

namespace weft {

namespace {

Options optionsForCode(const Invocation& invocation) {
  Options options = invocation.options();
  if (options.threads > 1)
    fail("generated code asks OpenMP for the number of threads, so --threads can only be 1 here");
  return options;
}

}  // namespace

void emitVerb(const Invocation& invocation) {
  const Source source = emit(invocation.readInput(), optionsForCode(invocation));
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), source.header);
  if (invocation.has("--weights")) files.add(invocation.text("--weights"), source.weights);
  files.add(invocation.text("-o", "-"), source.cpp);
  files.commit();
}

void buildVerb(const Invocation& invocation) {
  const std::string path = invocation.required("-o");
  const Options options = optionsForCode(invocation);
  if (options.target == "wasm32")
    fail("there is no shared library for wasm32; emit its source, and build that with your program");
  const GeneratedCode code = [&] {
    Compilation compilation(options, invocation.readInput());
    compilation.lower(false);
    return compilation.generate();
  }();
  const HostCompiler compiler({}, {}, options.target, true);
  showProgress("building with the host compiler");
  const ScratchFolder folder;
  const std::string library = readFile(compiler.build(code.source, code.weights, folder));
  OutputFiles files;
  if (invocation.has("--header")) files.add(invocation.text("--header"), code.header);
  files.add(path, library, true);
  files.commit();
}

}  // namespace weft
