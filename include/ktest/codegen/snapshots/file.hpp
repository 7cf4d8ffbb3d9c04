// The file in which a snapshot is stored: a line with the format's version, then the normalised text.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/snapshots/normalise.hpp>
#include <ktest/support/path.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::snapshots {

inline constexpr std::string_view snapshot_mark = "// ktest snapshot, format ";
/// The rules of normalise_impl.hpp are part of the format: changing them needs a new version, and this one must stay
/// readable.
inline constexpr std::string_view snapshot_version = "1";

/// saxpy.ptx becomes saxpy.sm_80.ptx.
[[nodiscard]] inline std::string snapshot_path(const std::string& named, binary::architecture target) {
  const std::string extension = support::extension_of(named);
  return support::resolved(named.substr(0, named.size() - extension.size()) + "." + target.name() + extension);
}

[[nodiscard]] inline bool is_snapshot(std::string_view content) {
  return support::starts_with(tidy(support::trim(support::without_mark(content)).substr(0, 1000)), snapshot_mark);
}

[[nodiscard]] inline std::string snapshot_content(std::string_view text) {
  return std::string(snapshot_mark).append(snapshot_version).append("\n").append(text);
}

/// Returns the stored text, or nothing if the file does not exist. Throws `failed` if it is not a snapshot in a known
/// format.
[[nodiscard]] inline std::optional<std::string> read_snapshot(const std::string& path) {
  const auto unreadable = [&](const std::string& problem) {
    return failed("the snapshot cannot be read", path + problem);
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

}  // namespace ktest::detail::codegen::snapshots
