// Rewrites the IR on the standard input with one pattern. It links to `weft::ir` alone.
#include <weft/ir.h>

#include <iostream>
#include <iterator>

using namespace weft;
using namespace weft::matchers;

namespace {

// x - (-y) -> x + y
Outcome addInstead(Op* op, Rewriter& rewriter) {
  Value x, y;
  if (!match(op, is("array.sub", any(x), is("array.neg", any(y))))) return rewriter.skip("nothing is negated");
  return rewriter.replace(op, rewriter.make("array.add", {x, y}));
}

}  // namespace

int main() try {
  Context context;
  Op* module = parse(context, {std::istreambuf_iterator<char>(std::cin), {}}, "<stdin>");
  applyGreedily(module, {{"add-instead", "array.sub", addInstead}});
  std::cout << print(module);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
