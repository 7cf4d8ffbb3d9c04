// The arguments and the environment become settings. Whatever is not understood is an error.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/cli/flags.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner {

using environment = std::function<const char*(const char* name)>;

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

/// `arguments` begins with the program. A flag hides its environment variable.
[[nodiscard]] inline settings read_settings(const std::vector<std::string>& arguments, const environment& variable) {
  settings result;
  result.program = arguments.empty() ? "ktest" : arguments.front();
  std::set<const own_flag*> seen;
  std::string source;
  try {
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      source = arguments[i];
      const argument given = split_argument(source);
      if (const own_flag* const own = find_flag(own_flags, given.name)) {
        own->apply(result, value_of(given, own->value));
        seen.insert(own);
      } else if (const doctest_flag* const other = find_flag(doctest_flags, given.name)) {
        apply_doctest_flag(result, *other, value_of(given, value_name(*other)));
      } else {
        throw usage_error("unknown flag; --help lists them");
      }
    }
    for (const own_flag& flag : own_flags) {
      const char* const value = variable(variable_of(flag).c_str());
      if (value == nullptr || *value == '\0' || seen.count(&flag) != 0) continue;
      source = variable_of(flag) + "=" + value;
      flag.apply(result, value);
    }
  } catch (const usage_error& error) {
    throw usage_error(source + ": " + error.what());
  }
  if (result.compile_only && result.require_gpu) {
    throw usage_error("--compile-only launches nothing and --require-gpu demands launches: drop one, or its variable");
  }
  return result;
}

}  // namespace ktest::detail::runner
