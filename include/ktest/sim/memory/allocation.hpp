// One allocation: a range of global addresses that kernels can reach.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::memory {

using numeric::round_up;

/// The compiler may widen a load beyond the bytes that it uses, so every region is followed by this much padding.
inline constexpr std::uint64_t widest_access = 32;

enum class memory_kind {
  device,
  managed,
  pinned,
  registered,  // the program's own memory
  variable,
  constant,
  heap,  // from malloc in a kernel
};

/// The host faults on a pointer to any other kind, as it does with a GPU.
[[nodiscard]] constexpr bool host_can_reach(memory_kind kind) {
  return kind == memory_kind::managed || kind == memory_kind::pinned || kind == memory_kind::registered;
}

/// A range of device addresses, and the host memory that backs it.
struct region {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::byte* bytes = nullptr;

  [[nodiscard]] bool holds(std::uint64_t first, std::uint64_t count) const {
    return count <= size && first - address <= size - count;
  }
  [[nodiscard]] std::byte* at(std::uint64_t place) const { return bytes + (place - address); }

  /// 0 for an address inside, 1 for the byte just before or after, and so on.
  [[nodiscard]] std::uint64_t distance_to(std::uint64_t place) const {
    if (place < address) return address - place;
    return place - address < size ? 0 : place - address - size + 1;
  }
};

struct allocation {
  memory_kind kind;
  std::string name;  // for findings: "cudaMalloc's allocation 3", "the variable counter"
  region whole;
  region usable;       // the part that kernels may touch, which leaves out ktest's guard bytes
  unsigned flags = 0;  // as the program passed them to the runtime
  bool is_read_only = false;
  bool is_freed = false;
  bool is_exempt = false;           // it holds ktest's own bookkeeping, which tools should ignore
  std::uint32_t slot = 0;           // a small index that no other live allocation has, for tools' own tables
  std::uint64_t serial = 0;         // from 1; tells apart the allocations that have had one slot
  std::uint64_t element_bytes = 0;  // for findings; 0 if the type is unknown
  // A tensor's `usable` part consists of rows. Kernels may not touch the padding between them.
  std::uint64_t row_bytes = 0;
  std::uint64_t pitch = 0;

  /// The bytes must lie in `usable`.
  [[nodiscard]] bool touches_padding(std::uint64_t first, std::uint64_t count) const {
    return pitch != row_bytes && (first - usable.address) % pitch + count > row_bytes;
  }
};

}  // namespace ktest::detail::sim::memory
