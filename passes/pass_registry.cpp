// Reading pass flags and running them.
#include "passes/pass.h"

namespace weft {
namespace {

std::pair<std::string_view, std::string_view> splitAtEquals(std::string_view text) {
  const size_t equals = text.find('=');
  return {text.substr(0, equals), equals == std::string_view::npos ? "" : text.substr(equals + 1)};
}

std::string_view nameIn(std::string_view flag) {
  return splitAtEquals(flag.substr(std::min(flag.find_first_not_of('-'), flag.size()))).first;
}

PassOptions optionsIn(std::string_view flag, const PassDef& pass) {
  std::string_view text = splitAtEquals(flag).second;
  // Quotes are still there when the flag did not pass through a shell.
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') text = text.substr(1, text.size() - 2);
  try {
    return {text, pass.options};
  } catch (const Error& error) {
    fail("--{}: {}", pass.name, error.message());
  }
}

void runPass(Op* module, const PassDef& pass, const PassOptions& options) {
  const uint64_t before = module->context().numChanges();
  try {
    pass.run(module, options);
  } catch (const InternalError& error) {
    throw InternalError(str("in the pass '{}': {}", pass.name, error.what()));
  }
  try {
    if (module->context().numChanges() != before) verify(module);
  } catch (const ValueFault&) {
    throw;
  } catch (const Error& error) {
    throw InternalError(str("the pass '{}' left IR that is not valid:\n{}", pass.name, error.what()));
  }
}

}  // namespace

PassOptions::PassOptions(std::string_view text, std::string_view known) {
  const Strings names = split(replaceAll(std::string(known), "=", ""), ' ');
  for (const std::string& word : split(replaceAll(std::string(text), ", ", ","), ' ')) {
    const auto [name, value] = splitAtEquals(word);
    if (!contains(names, name)) {
      fail("there is no option '{}' ({}){}", name, names.empty() ? "it takes none" : "it takes " + join(names),
           suggest(name, names));
    }
    const bool takesValue = !contains(split(known, ' '), name);
    if (takesValue && value.empty()) fail("the option '{}' needs a value", name);
    if (!takesValue && !contains(Strings{"", "true", "false", "1", "0"}, value))
      fail("'{}' is true or false, not '{}'", name, value);
    values_[std::string(name)] = value;
  }
}

bool PassOptions::flag(const std::string& name) const { return !contains(Strings{"false", "0"}, text(name, "false")); }

std::string PassOptions::text(const std::string& name, const std::string& otherwise) const {
  const auto found = values_.find(name);
  return found == values_.end() ? otherwise : found->second;
}

Strings PassOptions::list(const std::string& name) const {
  const std::string items = text(name);
  return split(items.starts_with('{') && items.ends_with('}') ? items.substr(1, items.size() - 2) : items, ',');
}

Ints PassOptions::ints(const std::string& name) const {
  return mapped(list(name), [&](const std::string& word) {
    const auto number = parseInteger(word);
    if (!number) fail("the option '{}' needs integers, not '{}'", name, word);
    return *number;
  });
}

void PassRegistry::add(PassDef pass) {
  if (find(pass.name)) fail("the pass '{}' is registered already", pass.name);
  passes_.push_back(std::move(pass));
}

const PassDef* PassRegistry::find(std::string_view flag) const { return findNamed(passes_, nameIn(flag)); }

void PassRegistry::run(Op* module, const Pipeline& pipeline) const {
  const auto steps = mapped(pipeline, [&](const std::string& flag) {
    const PassDef* pass = find(flag);
    if (!pass) fail("there is no pass '{}'{}", nameIn(flag), suggest(nameIn(flag), namesOf(passes_)));
    return std::pair(pass, optionsIn(flag, *pass));
  });
  Context& context = module->context();
  for (const auto& [pass, options] : steps) {
    context.observer().passStarting(pass->name, module);
    const uint64_t before = context.numChanges();
    runPass(module, *pass, options);
    context.observer().passFinished(pass->name, module, context.numChanges() != before);
  }
}

Pattern structuredPattern(std::string name, std::function<Outcome(const Structured&, Rewriter&)> apply) {
  return {std::move(name), "", [apply = std::move(apply)](Op* op, Rewriter& rewriter) {
            return op->has(kStructured) ? apply(Structured(op), rewriter) : Outcome::Skipped;
          }};
}

}  // namespace weft
