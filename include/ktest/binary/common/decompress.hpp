// Decompresses device code with the system's zstd, LZ4 or zlib library. They are loaded at run time, so a test program
// needs no extra linker flag.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::binary {
inline namespace common {

enum class compression { none, lz4, zstd, zlib };

struct packed_bytes {
  compression method;
  std::string_view payload{};
  std::uint64_t size = 0;  // the stated size after decompression
};

inline constexpr std::uint64_t size_limit = std::uint64_t{2} << 30;  // LZ4 counts in an int
inline constexpr std::size_t needs_more_room = -std::size_t{70};     // ZSTD_error_dstSize_tooSmall

[[nodiscard]] inline const char* library_for(compression method) {
  return method == compression::zstd ? "libzstd.so.1" : method == compression::zlib ? "libz.so.1" : "liblz4.so.1";
}

/// Returns null if the library is not installed. The library stays loaded.
template <class Function>
[[nodiscard]] Function* load_function(compression method, const char* name) {
  void* const library = ::dlopen(library_for(method), RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, name)) : nullptr;
}

/// Returns the number of bytes written, which exceeds the size of `into` on an error, or nothing if the library is
/// missing.
[[nodiscard]] inline std::optional<std::size_t> decode(compression method, std::string_view from, std::string& into) {
  if (method == compression::zstd) {
    using signature = std::size_t(void*, std::size_t, const void*, std::size_t);
    static signature* const zstd = load_function<signature>(method, "ZSTD_decompress");
    if (zstd == nullptr) return std::nullopt;
    return zstd(into.data(), into.size(), from.data(), from.size());
  }
  if (method == compression::zlib) {
    using signature = int(char*, unsigned long*, const char*, unsigned long);
    static signature* const zlib = load_function<signature>(method, "uncompress");
    if (zlib == nullptr) return std::nullopt;
    constexpr int buffer_error = -5;
    unsigned long written = into.size();
    const int error = zlib(into.data(), &written, from.data(), from.size());
    return error == 0 ? written : error == buffer_error ? needs_more_room : SIZE_MAX;
  }
  using signature = int(const char*, char*, int, int);
  static signature* const lz4 = load_function<signature>(method, "LZ4_decompress_safe");
  if (lz4 == nullptr) return std::nullopt;
  return static_cast<std::size_t>(
      lz4(from.data(), into.data(), static_cast<int>(from.size()), static_cast<int>(into.size())));
}

/// Finds the end of compressed data. zstd rejects trailing bytes, whereas zlib ignores them.
[[nodiscard]] inline std::string_view first_frame(compression method, std::string_view bytes) {
  if (method != compression::zstd) return bytes;
  auto* const measure = load_function<std::size_t(const void*, std::size_t)>(method, "ZSTD_findFrameCompressedSize");
  return measure != nullptr ? bytes.substr(0, measure(bytes.data(), bytes.size())) : bytes;
}

/// Returns nothing if `library_for(stored.method)` is missing. Throws `malformed`, naming the data as `what`.
[[nodiscard]] inline std::optional<std::string> decompress(const packed_bytes& stored, const std::string& what) {
  if (stored.method == compression::none) return std::string(stored.payload);

  // The stated size may be damaged, so it is not allocated at once. Code compresses 5 to 50 times. For a table of equal
  // values, which compresses further, the buffer grows in steps up to the format's greatest ratio.
  const std::size_t greatest_ratio = stored.method == compression::lz4 ? 255 : 32768;
  const std::size_t packed = stored.payload.size();
  if (stored.size <= packed * greatest_ratio) {
    if (std::max(stored.size, packed) >= size_limit) {
      throw malformed(what + " is past the limit of " + support::size_text(size_limit) + ": it states " +
                      std::to_string(stored.size) + " bytes; divide its source file");
    }
    std::string content;
    for (std::size_t room = packed * 256;; room *= 4) {
      content.resize(std::min(room, stored.size));
      const std::optional<std::size_t> written = decode(stored.method, stored.payload, content);
      if (!written) return std::nullopt;
      if (*written == stored.size) return content;
      if (*written != needs_more_room || content.size() == stored.size) break;
    }
  }
  throw malformed(what + " is damaged: its " + std::to_string(packed) + " bytes do not give the " +
                  std::to_string(stored.size) + " that its header states");
}

}  // namespace common
}  // namespace ktest::detail::binary
