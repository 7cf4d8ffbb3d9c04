// The temporary folder in which one source is compiled, and the paths under which a compiler gets its files.
//
// nvcc starts its tools through a shell, which would expand $, ` and quotes in a path, and it splits paths at commas.
// So it never gets such a path, but a link or a copy with a plain name.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/programs.hpp>
#include <ktest/codegen/sources/source_file.hpp>
#include <ktest/support/folder.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen::sources {

inline constexpr std::string_view unsafe_characters = "$`\"'\\,\n";

[[nodiscard]] inline bool is_safe(const std::string& path) {
  return (path + support::resolved(path)).find_first_of(unsafe_characters) == std::string::npos;
}

/// Every member throws std::system_error.
class compile_directory {
 public:
  explicit compile_directory(const source_file& source) : scratch_(temporary_folder()), input_(source.path) {
    if (!source.path.empty() && is_safe(source.path) && source.name[0] != '-' && source.name[0] != '@') return;
    std::string name = source.name;
    for (char& c : name) c = unsafe_characters.find(c) != std::string_view::npos ? '_' : c;
    if (name[0] == '-' || name[0] == '@') name[0] = '_';
    // The folder is so deep that #include "../../x.h" finds nothing here, and goes on to the source's own folder.
    input_ = scratch_.write("s/o/u/r/c/e/" + name, source.text);
    if (!source.folder.empty()) includes_ = {"-I", safe_path(source.folder)};
  }

  /// The same file or folder, under a path without unsafe characters.
  [[nodiscard]] std::string safe_path(const std::string& path) {
    if (path.find_first_of(unsafe_characters) == std::string::npos) return path;
    if (!support::is_folder(path) && !support::parent_of(path).empty() && is_safe(support::file_name(path))) {
      return safe_path(support::parent_of(path)) + "/" + support::file_name(path);
    }
    if (const std::string* const known = links_.find(path)) return *known;
    const std::string link = fresh_path("-link");
    if (::symlink(path.c_str(), link.c_str()) != 0) support::throw_errno("cannot make a link to " + path);
    return links_.find_or_add(path, link);
  }

  /// A path in this folder that has not been used.
  [[nodiscard]] std::string fresh_path(const char* ending) {
    return scratch_.path() + "/" + std::to_string(paths_++) + ending;
  }

  /// Returns a folder that holds these empty files.
  [[nodiscard]] std::string empty_headers(const std::vector<std::string>& names) const {
    for (const std::string& name : names) scratch_.write("empty-headers/" + name, "");
    return scratch_.path() + "/empty-headers";
  }

  /// The compiler runs in the source's folder, so that __FILE__ and the messages hold only the file's name. Its
  /// messages are in English. Without HIP_PLATFORM, hipcc would call nvcc if it found no plain clang++.
  [[nodiscard]] support::tool_call call(const std::string& program, const std::vector<std::string>& arguments) const {
    support::tool_call result{program, includes_};
    for (const std::string& argument : arguments) result.arguments.push_back(argument);
    result.arguments.push_back(support::file_name(input_));
    result.output_limit = std::size_t{1} << 20;
    result.folder = support::parent_of(input_);
    result.environment = {"TMPDIR=" + scratch_.path(), "LC_ALL=C", "HIP_PLATFORM=amd"};
    return result;
  }

  /// Replaces this folder's paths with the user's own.
  [[nodiscard]] std::string restore_paths(std::string text) const {
    for (const std::string& path : links_.index().names()) text = support::replace_all(text, *links_.find(path), path);
    text = support::replace_all(text, input_, support::file_name(input_));
    return support::replace_all(text, scratch_.path() + "/", "");
  }

 private:
  static std::string temporary_folder() {
    const std::string named = binary::variable("TMPDIR");
    return !named.empty() && is_safe(named) ? support::resolved(named) : "/tmp";
  }

  support::scratch_folder scratch_;
  std::string input_;
  std::vector<std::string> includes_;
  support::stable_map<std::string> links_;  // by the path that they lead to
  std::size_t paths_ = 0;
};

}  // namespace ktest::detail::codegen::sources
