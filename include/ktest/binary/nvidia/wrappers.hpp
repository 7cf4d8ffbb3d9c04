// The records in .nvFatBinSegment, which point at a program's fat binaries.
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

namespace ktest::detail::binary::nvidia {

/// __fatBinC_Wrapper_t of the toolkit's fatbinary_section.h.
struct fat_binary_wrapper {
  static constexpr std::uint32_t known_magic = 0x466243B1;
  static constexpr std::uint32_t one_file = 1;
  static constexpr std::uint32_t device_link = 2;

  std::uint32_t magic;
  std::uint32_t version;
  std::uintptr_t fat_binary;
  std::uintptr_t linked;  // for device_link: a null-terminated array of pointers to fat binaries
};

[[nodiscard]] inline embedded_module read_wrapper(const loaded_file& file, const void* address,
                                                  const fat_binary_wrapper& wrapper) {
  embedded_module result{address, file.name};
  const auto follow = [&](std::uintptr_t pointer) {
    const std::string_view memory = file.memory_at(pointer);
    if (memory.empty()) throw malformed("the fat binary's wrapper points outside the file");
    return memory;
  };
  try {
    if (wrapper.magic != fat_binary_wrapper::known_magic) {
      throw malformed("the fat binary's wrapper starts with the unknown number " + hexadecimal(wrapper.magic));
    }
    if (wrapper.version == fat_binary_wrapper::one_file) {
      result.sources.push_back(follow(wrapper.fat_binary));
    } else if (wrapper.version == fat_binary_wrapper::device_link) {
      result.linked = follow(wrapper.fat_binary);
      std::string_view list = follow(wrapper.linked);
      while (const auto source = read<std::uintptr_t>(list, 0, "the list of linked fat binaries")) {
        result.sources.push_back(follow(source));
        list.remove_prefix(sizeof source);
      }
    } else {
      throw malformed("the fat binary's wrapper has the unknown version " + std::to_string(wrapper.version));
    }
  } catch (const malformed& error) {
    result.problem = error.what();
  }
  return result;
}

/// The modules in a section of wrappers. A file that went into a device link is part of the link's module.
[[nodiscard]] inline std::vector<embedded_module> read_wrappers(const loaded_file& file, std::string_view wrappers) {
  std::vector<embedded_module> all;
  support::number_index in_a_link;
  for_each_wrapper<fat_binary_wrapper>(wrappers, [&](const void* address, const fat_binary_wrapper& wrapper) {
    all.push_back(read_wrapper(file, address, wrapper));
    if (all.back().linked.empty()) return;
    for (const std::string_view source : all.back().sources)
      support::add_new(in_a_link, support::address_of(source.data()));
  });
  std::vector<embedded_module> modules;
  for (embedded_module& found : all) {
    const bool is_part = found.linked.empty() && !found.sources.empty() &&
                         in_a_link.count(support::address_of(found.sources[0].data())) != 0;
    if (!is_part) modules.push_back(std::move(found));
  }
  return modules;
}

}  // namespace ktest::detail::binary::nvidia
