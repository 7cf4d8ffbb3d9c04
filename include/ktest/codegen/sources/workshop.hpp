// The temporary folder in which one source is compiled, and the paths under which a compiler may be shown its files.
//
// nvcc starts its tools through a shell, which would expand $, ` and quotes in a path, and it splits paths at commas.
// Such a path never reaches it: it gets a link or a copy with a plain name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/sources/source_file.hpp>
#include <ktest/support/folder.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen {

inline constexpr std::string_view unsafe_characters = "$`\"'\\,\n";

[[nodiscard]] inline bool is_safe(const fs::path& path) {
  return (path.string() + support::resolved(path).string()).find_first_of(unsafe_characters) == std::string::npos;
}

/// Every member throws std::system_error.
class workshop {
 public:
  explicit workshop(const source_file& source) : scratch_(temporary_folder()), input_(source.path) {
    if (!source.path.empty() && is_safe(source.path) && source.name[0] != '-' && source.name[0] != '@') return;
    std::string name = source.name;
    const auto is_unsafe = [](char c) { return unsafe_characters.find(c) != std::string_view::npos; };
    std::replace_if(name.begin(), name.end(), is_unsafe, '_');
    if (name[0] == '-' || name[0] == '@') name[0] = '_';
    // So deep that #include "../../x.h" finds nothing here, and goes on to the source's own folder.
    input_ = scratch_.write(fs::path("s/o/u/r/c/e") / name, source.text);
    if (!source.folder.empty()) includes_ = {"-I", safe(source.folder)};
  }

  /// The same file or folder, under a path that is safe.
  [[nodiscard]] std::string safe(const fs::path& path) {
    if (path.string().find_first_of(unsafe_characters) == std::string::npos) return path;
    if (!support::is_folder(path) && path.has_parent_path() && is_safe(path.filename())) {
      return fs::path(safe(path.parent_path())) / path.filename();
    }
    const auto is_its = [&](const auto& link) { return link.second == path; };
    if (const auto known = std::find_if(links_.begin(), links_.end(), is_its); known != links_.end())
      return known->first;
    const fs::path link = scratch_.path() / (std::to_string(links_.size()) + "-link");
    fs::create_symlink(path, link);
    return links_.emplace_back(link, path).first;
  }

  /// A fresh name for a compiler's output.
  [[nodiscard]] fs::path output_path() { return scratch_.path() / (std::to_string(outputs_++) + "-output"); }

  /// A folder with these empty files.
  [[nodiscard]] fs::path stand_ins(std::initializer_list<const char*> names) const {
    for (const char* const name : names) scratch_.write(fs::path("stand-ins") / name, "");
    return scratch_.path() / "stand-ins";
  }

  /// It runs beside the source, so that __FILE__ and the messages hold only its name, and in English. hipcc would
  /// hand its work to nvcc where it finds no plain clang++.
  [[nodiscard]] support::tool_call call(const fs::path& program, std::vector<std::string> arguments) const {
    support::tool_call result{program, includes_};
    result.arguments.insert(result.arguments.end(), arguments.begin(), arguments.end());
    result.arguments.push_back(input_.filename());
    result.output_limit = std::size_t{1} << 20;
    result.folder = input_.parent_path();
    result.environment = {"TMPDIR=" + scratch_.path().string(), "LC_ALL=C", "HIP_PLATFORM=amd"};
    return result;
  }

  /// With the user's own paths in place of those from here.
  [[nodiscard]] std::string restore_paths(std::string text) const {
    for (const auto& [link, path] : links_) text = support::replace_all(text, link, path);
    text = support::replace_all(text, input_.string(), input_.filename().string());
    return support::replace_all(text, scratch_.path().string() + "/", "");
  }

 private:
  static fs::path temporary_folder() {
    const fs::path named = binary::variable("TMPDIR");
    return !named.empty() && is_safe(named) ? support::resolved(named) : "/tmp";
  }

  support::scratch_folder scratch_;
  fs::path input_;
  std::vector<std::string> includes_;
  std::vector<std::pair<std::string, std::string>> links_;
  std::size_t outputs_ = 0;
};

}  // namespace ktest::detail::codegen
