// The content of memory that nothing has written. Zeros would hide a missing initialisation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/memory/allocation.hpp>
#include <ktest/sim/memory/repeated_pages.hpp>

namespace ktest::detail::sim::memory {

/// Repeated, it is a NaN as a half, a bfloat16, a float and a double. Its halves differ, so no memset can produce it.
inline constexpr std::uint32_t fresh_word = 0x7FFA7FDB;

/// `bytes` must be aligned to a word.
inline void fill_fresh(std::byte* bytes, std::uint64_t size) {
  std::memcpy(bytes, &fresh_word, std::min<std::uint64_t>(size, sizeof fresh_word));
  for (std::uint64_t done = sizeof fresh_word; done < size; done *= 2)
    std::memcpy(bytes + done, bytes, std::min(done, size - done));
}

/// An allocation of at least this size has pages of its own.
inline constexpr std::uint64_t least_mapped_bytes = 1 << 18;

/// The pages that the host can reach must stay anonymous, so that the host's accesses to them can be trapped. Filling
/// them makes them resident, so a huge allocation of that kind keeps its zeros.
[[nodiscard]] inline bool gets_fresh_words(const allocation& fresh) {
  return !host_can_reach(fresh.kind) || (fresh.kind != memory_kind::registered && fresh.whole.size <= 64 << 20);
}

/// A large allocation still costs only the pages that are written. Each mapping counts against a limit of the process,
/// so beyond 64 GiB the rest stays zero.
inline void fill_fresh(const allocation& fresh) {
  const std::uint64_t size = std::min(fresh.whole.size, std::uint64_t{64} << 30);
  if (!gets_fresh_words(fresh)) return;
  if (size < least_mapped_bytes || host_can_reach(fresh.kind)) return fill_fresh(fresh.whole.bytes, size);
  static const repeated_pages& pages =
      *new repeated_pages({reinterpret_cast<const char*>(&fresh_word), sizeof fresh_word}, 0);
  static_cast<void>(pages.map(fresh.whole.bytes, size));
}

}  // namespace ktest::detail::sim::memory
