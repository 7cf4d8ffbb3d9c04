// The container in which clang embeds one file's HIP code: a code object for each architecture, either plain or
// compressed together. LLVM's ClangOffloadBundler page describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/decompress.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::amd {

struct bundle_entry {
  std::string_view target;   // "gfx90a", or "gfx90a:xnack+" with features; empty for SPIR-V
  std::string_view content;  // a code object

  [[nodiscard]] std::string_view processor() const { return target.substr(0, target.find(':')); }
};

[[nodiscard]] inline bool is_compressed_bundle(std::string_view bytes) { return support::starts_with(bytes, "CCOB"); }

/// Returns the part that decompresses to a plain bundle. `bytes` may extend past its end. Throws `malformed`.
[[nodiscard]] inline packed_bytes read_compressed_bundle(std::string_view bytes) {
  constexpr const char* what = "the compressed offload bundle";
  const auto version = read<std::uint16_t>(bytes, 4, what);
  const auto method = read<std::uint16_t>(bytes, 6, what);
  if (version < 1 || version > 3) throw malformed(what + (" has the unknown version " + std::to_string(version)));
  if (method > 1) throw malformed(what + (" has the unknown method " + std::to_string(method)));

  std::uint64_t offset = 8;
  const auto next_size = [&]() -> std::uint64_t {
    if (version < 3) return read<std::uint32_t>(bytes, (offset += 4) - 4, what);
    return read<std::uint64_t>(bytes, (offset += 8) - 8, what);
  };
  const std::string_view whole = version > 1 ? slice(bytes, 0, next_size(), what) : bytes;
  packed_bytes packed{method == 0 ? compression::zlib : compression::zstd};
  packed.size = next_size();
  constexpr std::uint64_t hash_bytes = 8;
  packed.payload = whole.substr(slice(whole, 0, offset + hash_bytes, what).size());
  if (version == 1) packed.payload = first_frame(packed.method, packed.payload);
  return packed;
}

/// The entries of a plain bundle, without the host's empty one. They point into `bytes`, which may extend past the
/// bundle's end. Throws `malformed`.
[[nodiscard]] inline std::vector<bundle_entry> read_bundle(std::string_view bytes) {
  constexpr const char* what = "the offload bundle";
  constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
  if (slice(bytes, 0, magic.size(), what) != magic) throw malformed("the offload bundle has an unknown format");

  struct entry_header {
    std::uint64_t offset, size, name_size;
  };
  std::vector<bundle_entry> entries;
  std::uint64_t offset = magic.size() + sizeof(std::uint64_t);
  for (auto count = read<std::uint64_t>(bytes, magic.size(), what); count > 0; --count) {
    const auto header = read<entry_header>(bytes, offset, what);
    const std::string_view name = slice(bytes, offset + sizeof header, header.name_size, what);
    offset += sizeof header + name.size();
    if (support::starts_with(name, "host-")) continue;
    // "hipv4-amdgcn-amd-amdhsa--gfx90a". Any other entry holds SPIR-V, which the runtime compiles for its device.
    const std::size_t processor = name.find("-gfx");
    entries.push_back({processor != std::string_view::npos ? name.substr(processor + 1) : "",
                       slice(bytes, header.offset, header.size, what)});
  }
  return entries;
}

}  // namespace ktest::detail::binary::amd
