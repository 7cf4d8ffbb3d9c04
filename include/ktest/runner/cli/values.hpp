// Reads the values of flags. A reader throws a usage_error that says what it takes; the parser adds the flag.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>
#include <ktest/support/words.hpp>

namespace ktest::detail::runner::cli {

[[nodiscard]] inline bool read_switch(std::string_view value) {
  if (value == "1" || value == "true" || value == "yes" || value == "on") return true;
  if (value == "0" || value == "false" || value == "no" || value == "off") return false;
  throw usage_error("it takes 1 or 0");
}

[[nodiscard]] inline int read_count(std::string_view value) {
  const auto number = support::parse_integer<int>(value);
  if (!number || *number < 0) throw usage_error("it takes a whole number, from 0");
  return *number;
}

[[nodiscard]] inline unsigned long long read_seed(std::string_view value) {
  if (const auto seed = support::parse_integer<unsigned long long>(value)) return *seed;
  throw usage_error("it takes a whole number, from 0 and below 2^64");
}

[[nodiscard]] inline double read_seconds(const std::string& value) {
  char* end = nullptr;
  const double seconds = std::strtod(value.c_str(), &end);
  if (*end != '\0' || !std::isfinite(seconds) || seconds <= 0) throw usage_error("it takes seconds, above 0");
  return seconds;
}

[[nodiscard]] inline std::vector<core::extent> read_group_sizes(std::string_view value) {
  std::vector<core::extent> groups;
  for (const std::string_view shape : support::split(value, ',')) {
    std::vector<long long> axes;
    for (const std::string_view axis : support::split(shape, 'x')) {
      const auto size = support::parse_integer<long long>(support::trim(axis));
      if (!size || axes.size() == 3) throw usage_error("it takes sizes and shapes, such as 48,8x8,4x4x2");
      if (*size < 1) throw usage_error("a group has at least one thread on each axis");
      axes.push_back(*size);
    }
    axes.resize(3, 1);
    groups.push_back({axes[0], axes[1], axes[2]});
  }
  return groups;
}

[[nodiscard]] inline std::string read_param(const std::string& value) {
  if (!support::contains(value, "=")) throw usage_error("it takes a loop's label and one of its values, as in n=1000");
  return value;
}

[[nodiscard]] inline report_format read_format(std::string_view value) {
  if (value == "console") return report_format::console;
  if (value == "tap") return report_format::tap;
  if (value == "junit") return report_format::junit;
  throw usage_error("it takes one of console, tap and junit; with --out the console's report is shown as well");
}

inline void read_views(std::string_view value, settings& into) {
  for (const std::string_view word : support::split(value, ',')) {
    const std::string_view name = support::trim(word);
    if (name == "margins" || name == "memory") {
      (name == "margins" ? into.shows_margins : into.shows_memory) = true;
    } else if (const std::optional<core::view> found = codegen::find_view(name)) {
      into.code.shown.push_back(*found);
    } else {
      throw usage_error("it takes ptx, sass, amdgcn, resources, ir, messages, margins or memory");
    }
  }
}

inline void read_architectures(std::string_view value, std::vector<std::string>& into) {
  for (const std::string_view name : support::split(value, ',')) {
    if (!codegen::is_architecture(support::trim(name)))
      throw usage_error("it takes architectures, such as sm_80,sm_90a");
    into.emplace_back(support::trim(name));
  }
}

inline void read_compiler_flags(std::string_view value, std::vector<std::string>& into) {
  const auto words = support::split_words(value);
  if (!words) throw usage_error("a quote is left open");
  into.insert(into.end(), words->begin(), words->end());
}

[[nodiscard]] inline std::string read_folder(const std::string& value) {
  if (!support::is_folder(value)) throw usage_error("there is no such folder");
  return value;
}

[[nodiscard]] inline int read_jobs(std::string_view value) {
  const int jobs = support::parse_integer<int>(value).value_or(0);
  if (jobs < 1 || jobs > most_jobs)
    throw usage_error("it takes a whole number, from 1 to " + std::to_string(most_jobs));
  return jobs;
}

inline void read_shard(std::string_view value, settings& into) {
  const std::vector<std::string_view> numbers = support::split(value, '/');
  into.shard = support::parse_integer<int>(numbers.front()).value_or(0);
  into.shards = support::parse_integer<int>(numbers.back()).value_or(0);
  if (numbers.size() != 2 || into.shard < 1 || into.shard > into.shards) {
    throw usage_error("it takes I/N, such as 2/4, with I from 1 to N");
  }
}

}  // namespace ktest::detail::runner::cli
