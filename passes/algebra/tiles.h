// Builds structured ops on one tile of a loop nest, with operands that name the loops which their axes run along.
#pragma once

#include "passes/algebra/reference.h"

namespace weft {

/// A tensor with an axis for each of these loops, or a scalar with none.
struct Piece {
  Value array;
  Ints loops = {};
};

using Pieces = std::vector<Piece>;

class TileBuilder {
 public:
  /// For each loop, where the tile starts and how many trips it has.
  TileBuilder(Builder& builder, Indices origin, Indices sizes)
      : builder_(builder), origin_(std::move(origin)), sizes_(std::move(sizes)) {}

  /// The same tile, but for these trips of one loop.
  TileBuilder narrowed(int loop, const Index& first, const Index& length) const;

  Slice sliceOf(const Reference& reference) const;
  Piece read(const Reference& reference) const;
  Piece empty(const Ints& loops, Type element, std::string_view name) const;
  Piece filled(const Ints& loops, Value number, std::string_view name) const;
  /// Runs the body on the elements of the inputs and of the output. Loops that the output lacks are reductions.
  Piece update(const Piece& output, const Pieces& inputs, FunctionRef<Value(const Values&)> body) const;

  /// Repeats the elementwise op that gives the array, on the tiles of its inputs. `replaced` stands for one of them.
  Piece recompute(const Reference& result, const Ints& order, int input = -1, const Piece& replaced = {});
  /// An array that spans all loops of `order` is too large to store, and is computed again if that is cheap.
  Piece readOrRecompute(const Reference& given, const Ints& order);

 private:
  Builder& builder_;
  Indices origin_;
  Indices sizes_;
  std::vector<std::pair<Reference, Piece>> known_;
};

}  // namespace weft
