// Finds the CUDA toolkit that an nvcc belongs to, for clang's --cuda-path.
#pragma once

#include <string>
#include <string_view>

#include <ktest/support/path.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen::sources {

[[nodiscard]] inline std::string toolkit_above(std::string_view programs) {
  const std::string root = support::parent_of(support::resolved(programs));
  return support::is_folder(root + "/nvvm") ? root : "";
}

/// The nvcc on PATH may be a script or a compiler cache. Then only it can say where the real one is.
[[nodiscard]] inline std::string toolkit_named_by(const std::string& nvcc) {
  constexpr std::string_view own_folder = "#$ _HERE_=";
  const support::tool_result run = support::run_tool({nvcc, {"--dryrun", "-E", "-x", "cu", "/dev/null"}});
  for (const std::string_view line : support::lines(run.output)) {
    if (support::starts_with(line, own_folder)) return toolkit_above(line.substr(own_folder.size()));
  }
  return "";
}

/// Empty if the toolkit is not one folder, as Debian's is not. clang then looks for it by itself.
[[nodiscard]] inline const std::string& toolkit_root(const std::string& nvcc) {
  static support::stable_map<std::string> known;
  if (const std::string* const root = known.find(nvcc)) return *root;
  const std::string root = toolkit_above(support::parent_of(support::real_path(nvcc)));
  return known.find_or_add(nvcc, root.empty() ? toolkit_named_by(nvcc) : root);
}

}  // namespace ktest::detail::codegen::sources
