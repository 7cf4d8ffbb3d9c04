// Lists the files of a compile suite.
#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <ktest/codegen/snapshots/file.hpp>
#include <ktest/codegen/sources/source_file.hpp>
#include <ktest/codegen/suites/comment_finder.hpp>
#include <ktest/support/folder.hpp>

namespace ktest::detail::codegen::suites {

/// For a file that is not compiled: throws `failed` at the first line that checks something, since it would never run.
/// Headers and scripts may have any other comment.
inline void reject_directives_in(const std::string& path) {
  const std::string text = support::with_plain_spaces(support::as_typed(support::read_file(path).value_or("")));
  if (text.find('\0') != std::string::npos || snapshots::is_snapshot(text)) return;
  comment_finder finder;
  int number = 0;
  for (const std::string_view line : support::lines(text)) {
    ++number;
    std::vector<std::string_view> comments = finder.find_in(line);
    comments.push_back(comment_finder::without_marks(line));
    for (const std::string_view comment : comments) {
      const bool is_keyword = support::starts_with(comment, "EXPECT:") || support::starts_with(comment, "SNAPSHOT:") ||
                              support::starts_with(comment, "FILECHECK:");
      const bool is_directive = !comment.empty() && finder.directive_within(comment).size() == comment.size();
      if (!is_keyword && (!is_directive || support::ends_with(comment, ":"))) continue;
      throw failed(std::string(comment),
                   "this would never be checked, because a suite compiles only .cu, .hip, .cl and .ptx files\n"
                   "move it to such a file, rename this one, or turn it off with COM:",
                   number);
    }
  }
}

/// Documents may show directives as examples, and editors and patch keep copies of sources.
[[nodiscard]] inline bool is_document_or_backup(const std::string& name) {
  return name.back() == '~' || name.back() == '#' ||
         support::contains(" .md .rst .adoc .html .bak .orig .rej ", " " + support::extension_of(name) + " ");
}

/// A file with another ending is a test, which fails, only if it holds directives.
[[nodiscard]] inline bool is_test(const std::string& path) {
  const sources::language written_in = sources::language_of(path);
  if (written_in == sources::language::ptx) return !snapshots::is_snapshot(support::read_file(path).value_or(""));
  if (written_in != sources::language::unknown) return true;
  try {
    if (support::is_file(path) && !is_document_or_backup(path)) reject_directives_in(path);
    return false;
  } catch (const failed&) {
    return true;
  }
}

/// Follows links, but enters no folder twice. Names that start with a dot belong to editors and other tools.
inline void list_tests(const std::string& root, const std::string& below, support::name_index& entered,
                       std::vector<std::string>& found) {
  const std::string folder = below.empty() ? root : support::join_paths(root, below);
  if (entered.has(support::real_path(folder))) return;
  entered.add(support::real_path(folder), 0);
  for (const std::string& name : support::list_folder(folder)) {
    if (name[0] == '.') continue;
    const std::string path = support::join_paths(folder, name);
    if (support::is_folder(path)) {
      list_tests(root, support::join_paths(below, name), entered, found);
    } else if (is_test(path)) {
      found.push_back(support::join_paths(below, name));
    }
  }
}

/// Returns the paths below the folder, in order; at least one. Throws `failed`.
[[nodiscard]] inline std::vector<std::string> find_tests(const std::string& folder) {
  std::vector<std::string> found;
  try {
    support::name_index entered;
    list_tests(folder, "", entered, found);
  } catch (const std::system_error& error) {
    throw failed(
        "the suite's folder cannot be read",
        std::string(error.what()) +
            "\na path starts at the folder of the test's file; if the sources have moved, pass --source-root=DIR");
  }
  if (found.empty()) throw failed("the suite is empty", folder + " holds no .cu, .hip, .cl or .ptx file");
  return found;
}

}  // namespace ktest::detail::codegen::suites
