// The arguments and the environment become settings. Whatever is not understood is an error.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/cli/flags.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::cli {

using environment = const char* (*)(const char* name);

struct argument {
  std::string name;  // without its dashes
  std::optional<std::string> value;
};

[[nodiscard]] inline argument split_argument(std::string_view text) {
  if (!support::starts_with(text, "-")) throw usage_error("it is not a flag; choose a test with --test=NAME");
  text.remove_prefix(support::starts_with(text, "--") ? 2 : 1);
  if (support::starts_with(text, "dt-")) text.remove_prefix(3);
  if (text == "list-test-cases") text = "list";
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return {std::string(text), std::nullopt};
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

template <class Flag, std::size_t Count>
[[nodiscard]] const Flag* find_flag(const Flag (&flags)[Count], const std::string& name) {
  for (const Flag& flag : flags) {
    if (name == flag.name || (name == flag.alias && !name.empty())) return &flag;
  }
  return nullptr;
}

/// A switch that stands alone is on.
[[nodiscard]] inline std::string value_of(const argument& given, std::string_view value_name) {
  if (value_name.empty()) return given.value.value_or("1");
  if (given.value && !given.value->empty()) return *given.value;
  throw usage_error("it needs a value, as in --" + given.name + "=" + std::string(value_name));
}

inline void apply_doctest_flag(settings& to, const doctest_flag& flag, const std::string& value) {
  std::string& stored = to.doctest_options[std::string(flag.name)];
  switch (flag.value) {
    case doctest_flag::takes::patterns: stored += (stored.empty() ? "" : ",") + value; break;
    case doctest_flag::takes::number: stored = std::to_string(read_count(value)); break;
    case doctest_flag::takes::nothing: stored = read_switch(value) ? "1" : "0"; break;
    case doctest_flag::takes::order:
      if (value != "file" && value != "suite" && value != "name" && value != "rand" && value != "none") {
        throw usage_error("it takes one of file, suite, name and rand");
      }
      stored = value;
      break;
  }
}

/// Returns false if there is no such flag of ktest's own.
inline bool apply_own_flag(settings& to, const argument& given) {
  if (const own_flag* const own = find_flag(own_flags, given.name)) {
    own->apply(to, value_of(given, own->value));
    return true;
  }
  for (const core::simulator_setting& each : core::simulator_settings) {
    if (given.name != flag_of(each)) continue;
    std::string& stored = to.simulator[each.name];
    if (each.id != core::simulator_setting::key::library) stored.clear();
    stored.append(stored.empty() ? "" : ",").append(value_of(given, each.value_name));
    return true;
  }
  return false;
}

/// `arguments` begins with the program. A flag overrides its environment variable. It reads on after an error, so that
/// `to` knows of --out wherever that stands, and then throws the first error.
inline void read_settings(const std::vector<std::string>& arguments, environment variable, settings& to) {
  to.program = arguments.empty() ? "ktest" : arguments.front();
  std::string first_error;
  const auto attempt = [&](const std::string& source, const auto& read) {
    try {
      read();
    } catch (const usage_error& error) {
      if (first_error.empty()) first_error = source + ": " + error.what();
    }
  };

  std::vector<std::string> given_flags;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    attempt(arguments[i], [&] {
      const argument given = split_argument(arguments[i]);
      const own_flag* const own = find_flag(own_flags, given.name);
      given_flags.push_back(own != nullptr ? std::string(own->name) : given.name);
      if (apply_own_flag(to, given)) return;
      const doctest_flag* const other = find_flag(doctest_flags, given.name);
      if (other == nullptr) throw usage_error("unknown flag; --help lists them");
      apply_doctest_flag(to, *other, value_of(given, value_name(*other)));
    });
  }
  const auto read_variable = [&](const std::string& flag) {
    const char* const value = variable(variable_of(flag).c_str());
    if (value == nullptr || *value == '\0' || std::count(given_flags.begin(), given_flags.end(), flag) != 0) return;
    attempt(variable_of(flag) + "=" + value, [&] { apply_own_flag(to, {flag, value}); });
  };
  for (const own_flag& flag : own_flags) read_variable(std::string(flag.name));
  for (const core::simulator_setting& each : core::simulator_settings) read_variable(flag_of(each));

  if (!first_error.empty()) throw usage_error(first_error);
  if (to.compile_only && to.require_gpu) {
    throw usage_error("--compile-only launches nothing and --require-gpu demands launches: drop one, or its variable");
  }
}

}  // namespace ktest::detail::runner::cli
