// The file in which a snapshot is stored: a line with the format's version, then the normalised text.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/support/folder.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

inline constexpr std::string_view snapshot_mark = "// ktest snapshot, format ";
/// The rules of normalise.hpp belong to the format: a change there needs a new version, and must still read this one.
inline constexpr std::string_view snapshot_version = "1";

/// saxpy.ptx becomes saxpy.sm_80.ptx.
[[nodiscard]] inline support::fs::path snapshot_path(const support::fs::path& named, binary::architecture target) {
  return support::resolved(named.parent_path() /
                           (named.stem().string() + "." + target.name() + named.extension().string()));
}

/// What no editor or checkout changes: lines that end in LF, none blank, with single spaces between their words.
[[nodiscard]] inline std::string tidy(std::string_view text) {
  std::string result;
  for (std::string_view line : support::lines(support::without_mark(text))) {
    for (line = support::trim(line); !line.empty();) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t\r"));
      line = support::trim(line.substr(word.size()));
      result.append(word).push_back(line.empty() ? '\n' : ' ');
    }
  }
  return result;
}

[[nodiscard]] inline bool is_snapshot(std::string_view content) {
  return support::starts_with(tidy(support::trim(support::without_mark(content)).substr(0, 1000)), snapshot_mark);
}

[[nodiscard]] inline std::string snapshot_content(std::string_view text) {
  return std::string(snapshot_mark).append(snapshot_version).append("\n").append(text);
}

/// The stored text. Nothing when there is no such file. Throws `failed` when it is no snapshot that can be read here.
[[nodiscard]] inline std::optional<std::string> read_snapshot(const support::fs::path& path) {
  const auto unreadable = [&](const std::string& problem) {
    return failed("the snapshot cannot be read", path.string() + problem);
  };
  const std::optional<std::string> content = support::read_file(path);
  if (!content && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!content) throw unreadable(std::string(": ") + std::strerror(errno));
  const std::string text = tidy(support::as_typed(*content));
  if (!support::starts_with(text, snapshot_mark)) {
    throw unreadable(" does not start with '" + std::string(support::trim(snapshot_content(""))) +
                     "' in UTF-8\nrestore it, or remove it and run with --bless");
  }
  const std::size_t end = text.find('\n');
  const std::string version = text.substr(snapshot_mark.size(), end - snapshot_mark.size());
  if (version != snapshot_version) {
    throw unreadable(" has the format '" + version + "', and this ktest knows " + std::string(snapshot_version) +
                     "\nuse the ktest that wrote it, or a later one");
  }
  return text.substr(end + 1);
}

}  // namespace ktest::detail::codegen
