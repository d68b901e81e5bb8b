// Two channels of audio, each with its own state and thread, as in a plug-in. No call allocates.
#include <array>
#include <cstddef>
#include <iostream>
#include <thread>

#include "smooth.h"

namespace {

thread_local int numAllocations = 0;

class Channel {
 public:
  Channel() { weft_smooth_reset(state_.data()); }

  bool process(const float* block, int64_t length, float* means) {
    return weft_smooth(workspace_.data(), sizeof workspace_, state_.data(), block, length, means) == WEFT_OK;
  }

 private:
  alignas(std::max_align_t) std::array<std::byte, WEFT_SMOOTH_STATE_BYTES> state_;
  std::array<std::byte, WEFT_SMOOTH_WORKSPACE_BYTES> workspace_;
};

// The mean of four steps of a ramp is the ramp one and a half steps earlier, across the borders of blocks too.
void follow(float slope, bool& isRight, int& allocations) {
  Channel channel;
  std::array<float, WEFT_SMOOTH_BLOCK_DIM0_MAX> block{}, means{};
  for (int start = 0, length = 1; length <= WEFT_SMOOTH_BLOCK_DIM0_MAX; start += length, length *= 2) {
    for (int at = 0; at < length; ++at) block[at] = slope * static_cast<float>(start + at);
    isRight = isRight && channel.process(block.data(), length, means.data());
    for (int at = 0; at < length; ++at) isRight = isRight && (start + at < 3 || means[at] == block[at] - 1.5F * slope);
  }
  allocations = numAllocations;
}

}  // namespace

// The linker sends the calls of this program's objects, the kernel among them, through here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) { return ++numAllocations, __real_malloc(bytes); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int main() {
  std::array<bool, 2> isRight = {true, true};
  std::array<int, 2> allocations{};
  std::thread left([&] { follow(1, isRight[0], allocations[0]); });
  std::thread right([&] { follow(-4, isRight[1], allocations[1]); });
  left.join();
  right.join();
  std::cout << (isRight[0] && isRight[1] ? "right" : "wrong") << ", with " << allocations[0] + allocations[1]
            << " calls of malloc\n";
}
