// What a source inherits from the build of the test's own file: the compiler, flags and architectures.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/amd/module.hpp>
#include <ktest/codegen/sources/compile_commands.hpp>
#include <ktest/codegen/sources/flags.hpp>

namespace ktest::detail::codegen::sources {

/// Those of the first file that has AMD's code: the program itself, and not the libraries that it loads.
[[nodiscard]] inline architecture_set amd_architectures_of(const binary::embedded_code& embedded) {
  architecture_set result;
  for (const binary::embedded_module& each : embedded.amd_modules) {
    if (each.file != embedded.amd_modules.front().file || each.sources.empty()) continue;
    try {
      std::string storage;
      for (const binary::amd::bundle_entry& entry : amd::open_bundle(each.sources.front(), storage)) {
        if (const architecture_range target = amd::architecture_of(entry)) result.add(target.first);
      }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the tests of that module report it
    }
  }
  return result;
}

/// Neither source is enough alone: nvcc's list omits variants such as sm_90a, and the program also holds the
/// architectures of its other files.
[[nodiscard]] inline architecture_set architectures_of(const core::translation_unit& unit,
                                                       const binary::embedded_code& embedded) {
  if (embedded.is_amds()) return amd_architectures_of(embedded);
  architecture_set listed;
  for (const std::string_view number : support::split(unit.architectures, ',')) {
    if (const auto value = support::parse_integer<unsigned>(support::trim(number))) listed.add({*value / 10});
  }
  architecture_set result;
  for (const binary::embedded_module& each : embedded.modules) {
    if (each.is_vendors()) continue;
    try {
      for (const std::string_view source : each.sources) {
        for (const binary::nvidia::image& stored : binary::nvidia::read_fat_binary(source)) {
          if (listed.empty() || listed.has({stored.target.number})) result.add(stored.target);
        }
      }
    } catch (const binary::malformed&) {  // NOLINT(bugprone-empty-catch): the tests of that module report it
    }
  }
  for (const architecture target : listed) {
    if (!support::any_of(result, [&](architecture known) { return known.number == target.number; })) result.add(target);
  }
  return result;
}

struct inherited_build {
  /// Throws `failed`.
  inherited_build(const core::translation_unit& unit, const binary::embedded_code& embedded, const settings& chosen)
      : command(find_compile_command(unit.main_file)), architectures(architectures_of(unit, embedded)) {
    for (const architecture target : further_architectures(chosen)) architectures.add(target);
    for (const compiler_flag& flag : read_flags(command.words, command.folder)) {
      if (flag.known != nullptr && flag.known->is_inherited) flags.emplace(flag);
    }
    flags = overrule(flags, read_flags(chosen.compiler_flags, support::real_path(".")));
  }

  compile_command command;
  architecture_set architectures;  // the build's, and those of --arch
  compiler_flags flags;            // the build's, and those of --compiler-flags
};

}  // namespace ktest::detail::codegen::sources
