// The records in .hipFatBinSegment, which point at a program's offload bundles.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/embedded_module.hpp>
#include <ktest/binary/common/loaded_file.hpp>

namespace ktest::detail::binary::amd {

/// What a program passes to HIP's runtime for each file.
struct bundle_wrapper {
  static constexpr std::uint32_t known_magic = 0x48495046;
  static constexpr std::uint32_t known_version = 1;

  std::uint32_t magic;
  std::uint32_t version;
  std::uintptr_t bundle;
  std::uintptr_t unused;
};

/// Where the bundle is. Throws `malformed`.
[[nodiscard]] inline std::uintptr_t read_bundle_wrapper(std::string_view bytes) {
  const auto wrapper = read<bundle_wrapper>(bytes, 0, "the offload bundle's wrapper");
  if (wrapper.magic != bundle_wrapper::known_magic) {
    throw malformed("the offload bundle's wrapper starts with the unknown number " + hexadecimal(wrapper.magic));
  }
  if (wrapper.version != bundle_wrapper::known_version) {
    throw malformed("the offload bundle's wrapper has the unknown version " + std::to_string(wrapper.version));
  }
  return wrapper.bundle;
}

/// The same for hipcc's wrappers. After a device link (-fgpu-rdc) they all point at one bundle.
[[nodiscard]] inline std::vector<embedded_module> read_amd_wrappers(const loaded_file& file,
                                                                    std::string_view wrappers) {
  std::vector<embedded_module> modules;
  std::unordered_set<std::uintptr_t> seen;
  for (std::size_t offset = 0; offset < wrappers.size(); offset += sizeof(bundle_wrapper)) {
    embedded_module found{wrappers.data() + offset, file.name};
    try {
      const std::uintptr_t bundle = read_bundle_wrapper(wrappers.substr(offset));
      if (!seen.insert(bundle).second) continue;
      found.sources = {file.memory_at(bundle)};
    } catch (const malformed& error) {
      found.problem = error.what();
    }
    modules.push_back(std::move(found));
  }
  return modules;
}

}  // namespace ktest::detail::binary::amd
