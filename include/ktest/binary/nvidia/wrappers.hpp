// The records in .nvFatBinSegment, which point at a program's fat binaries.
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

namespace ktest::detail::binary::nvidia {

/// __fatBinC_Wrapper_t of the toolkit's fatbinary_section.h.
struct fat_binary_wrapper {
  static constexpr std::uint32_t known_magic = 0x466243B1;
  static constexpr std::uint32_t one_file = 1;
  static constexpr std::uint32_t device_link = 2;

  std::uint32_t magic;
  std::uint32_t version;
  std::uintptr_t fat_binary;
  std::uintptr_t linked;  // device_link: a null-ended array of pointers to fat binaries
};

/// The module of the wrapper at the start of `bytes`, which are in the file's memory.
[[nodiscard]] inline embedded_module read_wrapper(const loaded_file& file, std::string_view bytes) {
  embedded_module result;
  result.wrapper = bytes.data();
  result.file = file.name;
  const auto follow = [&](std::uintptr_t pointer) {
    const std::string_view memory = file.memory_at(pointer);
    if (memory.empty()) throw malformed("the fat binary's wrapper points outside the file");
    return memory;
  };
  try {
    const auto wrapper = read<fat_binary_wrapper>(bytes, 0, "the fat binary's wrapper");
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

/// The modules of an array of wrappers. A file that went into a device link is part of that, and no module itself.
[[nodiscard]] inline std::vector<embedded_module> read_wrappers(const loaded_file& file, std::string_view wrappers) {
  std::vector<embedded_module> all;
  std::unordered_set<const void*> in_a_link;
  for (std::size_t offset = 0; offset < wrappers.size(); offset += sizeof(fat_binary_wrapper)) {
    const embedded_module& found = all.emplace_back(read_wrapper(file, wrappers.substr(offset)));
    if (found.linked.empty()) continue;
    for (const std::string_view source : found.sources) in_a_link.insert(source.data());
  }
  std::vector<embedded_module> modules;
  for (embedded_module& found : all) {
    const bool is_part =
        found.linked.empty() && !found.sources.empty() && in_a_link.count(found.sources[0].data()) != 0;
    if (!is_part) modules.push_back(std::move(found));
  }
  return modules;
}

}  // namespace ktest::detail::binary::nvidia
