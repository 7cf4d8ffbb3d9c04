// The content of memory that nothing has written. Zeros would hide a missing initialisation.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/memory/allocation.hpp>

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

inline constexpr std::uint64_t fresh_file_bytes = 4 << 20;

/// A file in memory that is full of `fresh_word`. Negative if the system refuses one.
[[nodiscard]] inline int make_fresh_file() {
  const int file = ::memfd_create("ktest-sim", MFD_CLOEXEC);
  std::uint32_t words[4096];
  fill_fresh(reinterpret_cast<std::byte*>(words), sizeof words);
  for (std::uint64_t done = 0; file >= 0 && done < fresh_file_bytes; done += sizeof words) {
    if (::write(file, words, sizeof words) == sizeof words) continue;
    ::close(file);
    return -1;
  }
  return file;
}

/// The pages that the host can reach must stay anonymous, so that the host's accesses to them can be trapped. Filling
/// them makes them resident, so a huge allocation of that kind keeps its zeros.
[[nodiscard]] inline bool gets_fresh_words(const allocation& fresh) {
  return !host_can_reach(fresh.kind) || (fresh.kind != memory_kind::registered && fresh.whole.size <= 64 << 20);
}

/// A large allocation maps one file over and over, copy-on-write, so it still costs only the pages that are written.
/// Each mapping counts against a limit of the process, so beyond 64 GiB the rest stays zero.
inline void fill_fresh(const allocation& fresh) {
  const std::uint64_t size = std::min(fresh.whole.size, std::uint64_t{64} << 30);
  if (!gets_fresh_words(fresh)) return;
  if (size < least_mapped_bytes || host_can_reach(fresh.kind)) return fill_fresh(fresh.whole.bytes, size);
  static const int file = make_fresh_file();
  for (std::uint64_t done = 0; done < size; done += fresh_file_bytes) {
    if (::mmap(fresh.whole.bytes + done, std::min(fresh_file_bytes, size - done), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED)
      return;
  }
}

}  // namespace ktest::detail::sim::memory
