#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft {

/// A hash table that forgets its newest entries when a scope ends. It takes about 20 bytes an entry, which
/// decides the peak memory of parsing, printing and CSE on large functions.
template <class Item>
class ScopedTable {
 public:
  /// The newest item with this hash that `matches`, among the entries from `floor` on.
  template <class Predicate>
  const Item* find(size_t hash, Predicate matches, size_t floor = 0) const {
    for (uint32_t link = buckets_[hash & (buckets_.size() - 1)]; link > floor; link = entries_[link - 1].older) {
      const Entry& entry = entries_[link - 1];
      if (entry.hash == static_cast<uint32_t>(hash) && matches(entry.item)) return &entry.item;
    }
    return nullptr;
  }

  void insert(size_t hash, Item item) {
    entries_.push_back({item, static_cast<uint32_t>(hash), 0});
    if (entries_.size() <= buckets_.size()) return link(entries_.size() - 1);
    buckets_.assign(buckets_.size() * 4, 0);
    for (size_t index = 0; index < entries_.size(); ++index) link(index);
  }

  size_t size() const { return entries_.size(); }
  const Item& operator[](size_t index) const { return entries_[index].item; }

  void truncate(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) bucketOf(entries_.back()) = entries_.back().older;
  }

 private:
  struct Entry {
    Item item;
    uint32_t hash;
    uint32_t older;  // one more than the index of the next entry in the bucket, or 0
  };

  uint32_t& bucketOf(const Entry& entry) { return buckets_[entry.hash & (buckets_.size() - 1)]; }

  void link(size_t index) {
    entries_[index].older = bucketOf(entries_[index]);
    bucketOf(entries_[index]) = static_cast<uint32_t>(index + 1);
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> buckets_ = std::vector<uint32_t>(64);
};

}  // namespace weft
