// For --dump: both sides of a failed range check, as files for NumPy.
#pragma once

#include <fcntl.h>

#include <cctype>
#include <cerrno>
#include <cstddef>
#include <string>
#include <system_error>

#include <ktest/support/folder.hpp>

namespace ktest::detail::runner::execution {

/// It keeps to what is safe in a file's name and in a shell.
[[nodiscard]] inline std::string dump_name(const std::string& test_name, int line) {
  std::string name = test_name.substr(0, 100);
  for (char& each : name) each = each > 0 && std::isalnum(each) != 0 ? each : '_';
  return name + "-" + std::to_string(line);
}

/// Takes the first number that is free, so that no file is ever replaced. Returns a line for the report.
[[nodiscard]] inline std::string write_dump(const std::string& folder, const std::string& name,
                                            const std::string& actual, const std::string& expected) {
  const auto create = [](const std::string& path, const std::string& content) {
    const support::descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file.is_open() && errno == EEXIST) return false;
    if (!file.is_open() || !support::write_all(file.number(), content)) support::throw_errno("cannot write " + path);
    return true;
  };
  try {
    support::make_folders(folder);
    for (std::size_t number = 1;; ++number) {
      const std::string stem = support::join_paths(folder, name + "-" + std::to_string(number));
      if (create(stem + ".actual.npy", actual) && create(stem + ".expected.npy", expected))
        return "dumped to " + stem + ".actual.npy and .expected.npy\n";
    }
  } catch (const std::system_error& error) {
    return "not dumped: " + std::string(error.what()) + "\n";
  }
}

}  // namespace ktest::detail::runner::execution
