// The storage behind a Context, for the files of ir/ that allocate or intern.
#pragma once

#include <array>
#include <deque>
#include <memory_resource>

#include "ir/context.h"

namespace weft {

struct Attr::Storage {
  AttrKind kind;
  Type type = {};
  Scalar scalar = {};
  std::string text = {};
  Attrs items = {};
  Ints ints = {};
  NamedAttrs entries = {};
  AffineMap map = {};
};

struct ContextTables {
  std::pmr::monotonic_buffer_resource arena;
  std::deque<Region> regions;
  uint32_t numValues = 0;

  std::unordered_map<std::string, Type::Storage> types;
  std::array<Type, std::size(kElementTypes)> scalarTypes;
  Type indexType;
  std::unordered_map<std::string, Attr::Storage> attributes;
  std::vector<Attr::Storage*> largeConstants;

  std::deque<OpDef> defs;
  std::unordered_map<std::string_view, const OpDef*> defsByName;
  std::deque<SourceFile> sources;
  std::unordered_multimap<std::string_view, SourceFile*> sourcesByName;
  Observer idleObserver;
};

}  // namespace weft
