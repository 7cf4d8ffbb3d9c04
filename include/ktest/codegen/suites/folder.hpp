// The sources of a compile suite.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/snapshots/file.hpp>
#include <ktest/codegen/sources/source_file.hpp>

namespace ktest::detail::codegen {

/// Links are followed, but into no folder twice. Names that start with a dot are editors' and tools' own.
inline void list_sources(const fs::path& root, const fs::path& below, std::set<fs::path>& entered,
                         std::vector<std::string>& found) {
  if (!entered.insert(support::resolved(root / below)).second) return;
  const std::set<fs::path> entries(fs::directory_iterator(root / below), {});
  for (const fs::path& path : entries) {
    const fs::path name = below / path.filename();
    if (path.filename().string()[0] == '.') continue;
    if (support::is_folder(path)) {
      list_sources(root, name, entered, found);
    } else if (const std::optional<language> written_in = language_of(path)) {
      if (*written_in != language::ptx || !is_snapshot(support::read_file(path).value_or(""))) found.push_back(name);
    }
  }
}

/// Their paths below the folder, in order; at least one. Throws `failed`.
[[nodiscard]] inline std::vector<std::string> suite_sources(const fs::path& folder) {
  std::vector<std::string> found;
  try {
    std::set<fs::path> entered;
    list_sources(folder, "", entered, found);
  } catch (const fs::filesystem_error& error) {
    throw failed(
        "the suite's folder cannot be read",
        error.path1().string() + ": " + error.code().message() +
            "\na path starts at the folder of the test's file; if the sources have moved, pass --source-root=DIR");
  }
  if (found.empty()) throw failed("the suite is empty", folder.string() + " holds no .cu, .hip, .cl or .ptx file");
  return found;
}

}  // namespace ktest::detail::codegen
