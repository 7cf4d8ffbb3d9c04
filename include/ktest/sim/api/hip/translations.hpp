// Shares translated modules among the processes of one run, so that a ktest program's workers translate each only once.
//
// They lie in an in-memory file of the first process, which a variable names for its children. Each record is a key, a
// length and the PTX. Nothing outlasts the run.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>

#include <ktest/sim/api/hip/optimiser.hpp>
#include <ktest/support/descriptor.hpp>

namespace ktest::detail::sim::api::hip {

inline constexpr const char* translations_variable = "KTEST_INTERNAL_TRANSLATIONS";
inline constexpr const char* translations_name = "ktest-translations";

/// Not open if there is no such file, or the variable names another.
[[nodiscard]] inline support::descriptor open_translations() {
  const std::string path = binary::variable(translations_variable);
  char target[64] = {};
  const bool is_ours = ::readlink(path.c_str(), target, sizeof target - 1) > 0 &&
                       support::starts_with(target, "/memfd:" + std::string(translations_name));
  return support::descriptor(is_ours ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
}

/// Call it before the program starts any thread.
inline void share_translations() {
  if (open_translations().is_open()) return;
  const int file = ::memfd_create(translations_name, MFD_CLOEXEC);
  const std::string path = "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(file);
  if (file >= 0) ::setenv(translations_variable, path.c_str(), 1);
}

/// A process that finds another one translating waits for it.
[[nodiscard]] inline std::string translation_of(std::string_view bitcode, unsigned wave_size) {
  struct record_header {
    std::uint64_t hash, bitcode_bytes, ptx_bytes;
  };
  const support::descriptor file = open_translations();
  while (file.is_open() && ::flock(file.number(), LOCK_EX) != 0 && errno == EINTR) continue;
  record_header own{std::hash<std::string_view>()(bitcode), bitcode.size(), 0};
  off_t end = 0;
  const auto read = [&](void* into, std::size_t bytes, off_t at) {
    return ::pread(file.number(), into, bytes, at) == static_cast<ssize_t>(bytes);
  };
  // A record's header is written last, so one whose writer was killed has none.
  for (record_header next{}; read(&next, sizeof next, end) && next.ptx_bytes != 0;
       end += static_cast<off_t>(sizeof next + next.ptx_bytes)) {
    if (next.hash != own.hash || next.bitcode_bytes != own.bitcode_bytes) continue;
    std::string ptx(next.ptx_bytes, '\0');
    if (read(ptx.data(), ptx.size(), end + static_cast<off_t>(sizeof next))) return ptx;
  }
  std::string ptx = translate_bitcode(bitcode, wave_size);
  own.ptx_bytes = ptx.size();
  if (::ftruncate(file.number(), end) == 0 &&
      ::pwrite(file.number(), ptx.data(), ptx.size(), end + static_cast<off_t>(sizeof own)) ==
          static_cast<ssize_t>(ptx.size())) {
    [[maybe_unused]] const ssize_t written = ::pwrite(file.number(), &own, sizeof own, end);
  }
  return ptx;
}

}  // namespace ktest::detail::sim::api::hip
