#pragma once

#include <map>

#include "../context.h"
#include "scanner.h"

namespace weft {

/// Reads types, attributes and affine expressions, and holds the file's aliases for them.
class AttributeParser : public Scanner {
 public:
  AttributeParser(Context& context, const SourceFile& file) : Scanner(file), context_(context) {}

  Context& context() const { return context_; }

  Type type();
  /// `type, type, ...`
  Types types();
  /// One type, or any number in parentheses.
  Types resultTypes();

  Attr attribute();
  /// `dense<...>` for a type that is known from elsewhere.
  Attr denseElements(Type type);
  /// `{name = attribute, ...}`
  NamedAttrs dictionary();
  AffineMap affineMap();
  /// `affine_set<...>` as a map whose results must all be at least 0. An equality gives two.
  AffineMap affineSet();
  /// `leaf` reads a dimension or a symbol.
  AffineExpr affineExpr(FunctionRef<AffineExpr()> leaf);

  /// Reads `#name = attribute` or `!name = type`, if one comes next.
  bool acceptAlias();
  /// Skips `loc(...)` if it comes next, and returns where its bracket opens.
  Location skipLocation();
  /// The place that such a bracket names, if any, for the op at `mention`. The aliases in it must have been read.
  Location resolveLocation(Location written, Location mention);
  /// Finds the blobs in the file's trailer, `{-# ... #-}`, and leaves the position as it was.
  void findResources(size_t trailer);
  /// Skips that trailer, if it comes next.
  bool acceptResources();

 private:
  Type builtinType(Location start, std::string_view name);
  Type shapedType(Location start, std::string_view name);
  std::optional<Layout> layout(const Shape& shape);
  Layout stridedLayout();
  int64_t integerOrDynamic();

  Location locationBody(Location mention);
  Location lineAndColumn(const std::string& file, Location mention);

  Attr keywordAttribute();
  Attr numberAttribute();
  Attr denseAttribute();
  Attr intArrayAttribute();
  Attr foreignAttribute(Location start);
  Scalar literal(Type type);
  void denseList(Type type, int axis, std::string& bytes);
  std::string hexElements(Type type);

  AffineMap affineMapBody(bool isSet = false);
  void resourceEntries();
  std::string resourceElements(Type type);
  std::string hexBytes();
  AffineExpr affineProduct(FunctionRef<AffineExpr()> leaf);
  AffineExpr affineOperand(FunctionRef<AffineExpr()> leaf);

  struct Alias {
    Attr value;
    size_t length;  // of its text, with the aliases in that written out
  };

  /// What an alias stands for; null where the name is a dialect's own attribute or type.
  Attr aliased(char sigil);
  Attr use(const Alias& alias, Location where);
  /// The text since `start` with its aliases written out, since the printer defines none.
  std::string foreignSpelling(Location start);

  struct LocationAlias {
    Location written;  // until it is resolved
    Location place;
  };

  Context& context_;
  std::map<std::string, LocationAlias> locationAliases_;
  std::map<std::string, Alias> aliases_;
  size_t aliasedLength_ = 0;
  /// Where the text of each blob starts.
  std::map<std::string, Location> resources_;
};

}  // namespace weft
