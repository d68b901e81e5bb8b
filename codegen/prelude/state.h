// Status codes, and all that holds state. The targets of a list share one copy of these.
#pragma once

#include "compilers.h"

//: kBadExtents
constexpr int kBadExtents = 1;

//: kNoMemory
constexpr int kNoMemory = 2;

//: kBadIndex
constexpr int kBadIndex = 3;

//: kNoTarget
constexpr int kNoTarget = 4;

//: kNoRoom
constexpr int kNoRoom = 5;

//: last_error
thread_local char last_error[512];

//: fail
template <class... Numbers> int fail(int code, const char* format, Numbers... numbers) {
  __builtin_snprintf(last_error, sizeof last_error, format, static_cast<long long>(numbers)..., 0);
  return code;
}

//: allocate_bytes
// Null where the size, with so many more, is beyond this machine's addresses.
void* allocate_bytes(int64_t bytes, uint64_t more) {
  return bytes < 0 || uint64_t(bytes) > SIZE_MAX / 2 - more ? nullptr : __builtin_malloc(uintptr_t(bytes + more));
}

#ifdef WEFT_ISO

//: minus_zero @iso
constexpr float minus_zero = -0.0f;

//: Arena @iso
// A call's temporaries.
class Arena {
 public:
  explicit Arena(int64_t bytes) : block_(static_cast<int8_t*>(allocate_bytes(bytes, 64))) {}
  Arena(const Arena&) = delete;
  ~Arena() { __builtin_free(block_); }
  int8_t* data() const { return block_ ? block_ + (64 - uintptr_t(block_) % 64) : nullptr; }
 private:
  int8_t* block_;
};

#else

//: minus_zero !@iso !@workspace
[[gnu::used]] float minus_zero = -0.0f;  // adding it changes no number, which the compiler cannot know

//: Arena !@iso
// A call's temporaries. A block of up to 256 MB is kept between calls, so that they touch no fresh pages.
class Arena {
 public:
  explicit Arena(int64_t bytes) : block_(exchange_spare(nullptr)) {
    if (block_ && *block_ >= bytes && bytes >= 0 && (*block_ <= 16 << 20 || *block_ / 4 <= bytes)) return;
    __builtin_free(block_);
    block_ = static_cast<int64_t*>(allocate_bytes(bytes, 8 + 4096));
    if (block_) *block_ = bytes;
  }
  Arena(const Arena&) = delete;
  ~Arena() { __builtin_free(block_ && *block_ > 256 << 20 ? block_ : exchange_spare(block_)); }
  // Large arrays tend to start where a page does, and a load waits for stores to the same place in another page.
  int8_t* data() const {
    return block_ ? reinterpret_cast<int8_t*>(block_ + 1) + (1536 - uintptr_t(block_ + 1)) % 4096 : nullptr;
  }
 private:
  static int64_t* exchange_spare(int64_t* block) { return __atomic_exchange_n(&spare_, block, __ATOMIC_ACQ_REL); }
  [[gnu::destructor, gnu::used]] static void unload() { __builtin_free(exchange_spare(nullptr)); }
  static inline int64_t* spare_ = nullptr;
  int64_t* block_;  // starts with its size
};

#endif

//: Heap
// Memory whose size or lifetime is not known on entry. What is left at the end of the call is freed then.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  ~Heap() {
    while (newest_) release(newest_ + 1);
  }
  template <class T> T* allocate(int64_t bytes) {
    auto* block = static_cast<Block*>(allocate_bytes(bytes, sizeof(Block)));
    if (!block) return nullptr;
    block->older = newest_;
    newest_ = block;
    return reinterpret_cast<T*>(block + 1);
  }
  void release(const void* data) {
    Block** link = &newest_;
    while (*link && *link + 1 != data) link = &(*link)->older;
    Block* const block = *link;
    if (block) *link = block->older;
    __builtin_free(block);
  }
 private:
  struct alignas(16) Block {
    Block* older;
  };
  Block* newest_ = nullptr;
};
