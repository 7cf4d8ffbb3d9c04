// The command that compiled a test's file, from the build's compile_commands.json.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/model/test_paths.hpp>
#include <ktest/support/json.hpp>
#include <ktest/support/words.hpp>

namespace ktest::detail::codegen::sources {

struct compile_command {
  std::string folder{};
  std::vector<std::string> words{};  // the compiler first; none when the command is not known
};

[[nodiscard]] inline std::vector<std::string> words_of(std::string_view line, const std::string& origin) {
  std::optional<std::vector<std::string>> words = support::split_words(line);
  if (!words) throw failed("a quote is left open in " + origin, support::first_lines(line, 1));
  return std::move(*words);
}

/// Removes launchers such as ccache, and reads response files, where CMake puts nvcc's include paths.
[[nodiscard]] inline compile_command expanded(const compile_command& stored) {
  compile_command result{stored.folder};
  for (std::size_t at = 0; at < stored.words.size(); ++at) {
    const std::string& word = stored.words[at];
    if (result.words.empty() && support::contains(" ccache sccache ", " " + support::file_name(word) + " ")) continue;
    std::string file = support::starts_with(word, "@") ? word.substr(1) : "";
    if ((word == "--options-file" || word == "-optf") && at + 1 < stored.words.size()) file = stored.words[++at];
    if (support::starts_with(word, "--options-file=")) file = word.substr(word.find('=') + 1);
    if (file.empty()) {
      result.words.push_back(word);
      continue;
    }
    for (const std::string& more :
         words_of(support::read_file(support::join_paths(stored.folder, file)).value_or(""), file))
      result.words.push_back(more);
  }
  return result;
}

/// Where several targets compile the file, that of the program is chosen: Meson's objects lie in NAME.p, and CMake's
/// in NAME.dir. Throws `support::json_error`.
[[nodiscard]] inline compile_command command_in(std::string_view json, const std::string& file,
                                                const std::string& program) {
  compile_command best;
  support::json_reader reader(support::without_mark(json));
  reader.array([&] {
    compile_command next;
    std::string its_file;
    std::string line;
    reader.object([&](const std::string& member) {
      if (member == "directory") return static_cast<void>(next.folder = reader.string());
      if (member == "file") return static_cast<void>(its_file = reader.string());
      if (member == "command") return static_cast<void>(line = reader.string());
      if (member == "arguments") return reader.array([&] { next.words.push_back(reader.string()); });
      reader.skip();
    });
    if (support::file_name(its_file) != support::file_name(file)) return;
    if (support::resolved(support::join_paths(next.folder, its_file)) !=
        support::resolved(support::join_paths(next.folder, file)))
      return;
    if (next.words.empty()) next.words = words_of(line, "compile_commands.json");
    const std::string paths = "/" + support::join(next.words, "/");
    if (best.words.empty() || support::contains(paths, "/" + program + ".p/") ||
        support::contains(paths, "/" + program + ".dir/")) {
      best = next;
    }
  });
  return expanded(best);
}

/// Throws `failed`.
[[nodiscard]] inline compile_command find_compile_command(const std::string& file) {
  for (const std::string& folder : build_folders()) {
    const std::string path = folder + "/compile_commands.json";
    try {
      compile_command found = command_in(support::read_file(path).value_or("[]"), file,
                                         support::file_name(support::real_path("/proc/self/exe")));
      if (!found.words.empty()) return found;
    } catch (const support::json_error& error) {
      throw failed(path + " cannot be read", std::string(error.what()) + "\nconfigure the build again");
    }
  }
  return {};
}

}  // namespace ktest::detail::codegen::sources
