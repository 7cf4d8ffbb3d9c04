// What a test of generated code takes from the file that it stands in: its folder, and how that file was compiled.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/amd_module.hpp>
#include <ktest/codegen/sources/source_code.hpp>
#include <ktest/codegen/sources/test_folder.hpp>
#include <ktest/core/code_kinds.hpp>
#include <ktest/core/location.hpp>

namespace ktest::detail::codegen {

/// Where a path that the test names leads. Throws `failed`.
[[nodiscard]] inline fs::path path_from(core::location where, const fs::path& named, const std::string& source_root) {
  if (named.is_absolute()) return named;
  const fs::path file = find_test_file(where.file, source_root);
  if (!file.empty()) return (file.parent_path() / named).lexically_normal();
  throw failed("the test's own file cannot be found",
               "paths start at its folder, but " + std::string(where.file) +
                   " leads nowhere from here or from the program's folder\npass --source-root=DIR");
}

/// Of the first file that has AMD's code: the program itself, and not the libraries that it loads.
[[nodiscard]] inline std::set<binary::architecture> amd_architectures_of(const binary::embedded_code& embedded) {
  std::set<binary::architecture> result;
  for (const binary::embedded_module& each : embedded.amd_modules) {
    if (each.file != embedded.amd_modules.front().file || each.sources.empty()) continue;
    try {
      std::string storage;
      for (const binary::amd::bundle_entry& entry : open_bundle(each.sources.front(), storage)) {
        if (const auto target = architecture_of(entry)) result.insert(*target);
      }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the tests of that module report it
    }
  }
  return result;
}

/// nvcc's list leaves out the variants, such as sm_90a, and the program holds its libraries' architectures too.
[[nodiscard]] inline std::set<binary::architecture> architectures_of(const core::translation_unit& unit,
                                                                     const binary::embedded_code& embedded) {
  if (embedded.is_amds()) return amd_architectures_of(embedded);
  std::set<unsigned> listed;
  for (const std::string_view number : support::split(unit.architectures, ',')) {
    if (const auto value = support::parse_integer<unsigned>(support::trim(number))) listed.insert(*value / 10);
  }
  std::set<binary::architecture> result;
  const auto has = [&](unsigned number) {
    return std::any_of(result.begin(), result.end(),
                       [&](binary::architecture known) { return known.number == number; });
  };
  for (const binary::embedded_module& each : embedded.modules) {
    try {
      for (const std::string_view source : each.sources) {
        for (const binary::nvidia::image& stored : binary::nvidia::read_fat_binary(source)) {
          if (listed.empty() || listed.count(stored.target.number) != 0) result.insert(stored.target);
        }
      }
    } catch (const binary::malformed&) {  // NOLINT(bugprone-empty-catch): the tests of that module report it
    }
  }
  for (const unsigned number : listed) {
    if (!has(number)) result.insert({number});
  }
  return result;
}

/// Throws `failed`.
[[nodiscard]] inline source_setting setting_of(const core::translation_unit& unit,
                                               const binary::embedded_code& embedded, const settings& chosen) {
  source_setting result{find_compile_command(unit.main_file), {}, architectures_of(unit, embedded)};
  result.architectures.merge(further_architectures(chosen));
  for (compiler_flag& flag : read_flags(result.build.words, result.build.folder)) {
    if (flag.known != nullptr && flag.known->is_inherited) result.flags.push_back(std::move(flag));
  }
  result.flags = overrule(result.flags, read_flags(chosen.compiler_flags, support::resolved(".")));
  return result;
}

}  // namespace ktest::detail::codegen
