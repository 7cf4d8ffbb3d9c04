// The records in .hipFatBinSegment, which point at a program's offload bundles.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/embedded_module.hpp>
#include <ktest/binary/common/loaded_file.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::binary::amd {

/// What a program passes to the HIP runtime for each source file.
struct bundle_wrapper {
  static constexpr std::uint32_t known_magic = 0x48495046;
  static constexpr std::uint32_t known_version = 1;

  std::uint32_t magic;
  std::uint32_t version;
  std::uintptr_t bundle;
  std::uintptr_t unused;
};

/// The modules in a section of wrappers. After a device link (-fgpu-rdc) all wrappers point at one bundle.
[[nodiscard]] inline std::vector<embedded_module> read_wrappers(const loaded_file& file, std::string_view wrappers) {
  std::vector<embedded_module> modules;
  support::number_index seen;
  for_each_wrapper<bundle_wrapper>(wrappers, [&](const void* address, const bundle_wrapper& wrapper) {
    embedded_module found{address, file.name};
    if (wrapper.magic != bundle_wrapper::known_magic) {
      found.problem = "the offload bundle's wrapper starts with the unknown number " + hexadecimal(wrapper.magic);
    } else if (wrapper.version != bundle_wrapper::known_version) {
      found.problem = "the offload bundle's wrapper has the unknown version " + std::to_string(wrapper.version);
    } else if (support::add_new(seen, wrapper.bundle)) {
      found.sources.push_back(file.memory_at(wrapper.bundle));
    } else {
      return;
    }
    modules.push_back(std::move(found));
  });
  return modules;
}

}  // namespace ktest::detail::binary::amd
