// Turns a kernel's mangled name into the name that its author wrote.
#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/glob.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary {
inline namespace common {

/// Removes a length-prefixed identifier from the start of a mangled name, and returns it. Empty if there is none.
inline std::string_view take_counted(std::string_view& rest) {
  constexpr std::size_t most_digits = 20;  // bounds the work, since callers try each position in a run of digits
  const std::size_t digits =
      std::min(rest.substr(0, most_digits).find_first_not_of("0123456789"), std::min(most_digits, rest.size()));
  const std::size_t length = support::parse_integer<std::size_t>(rest.substr(0, digits)).value_or(0);
  if (length == 0 || length > rest.size() - digits) return {};
  const std::string_view taken = rest.substr(digits, length);
  rest.remove_prefix(digits + length);
  return taken;
}

/// A kernel is never a member, so its mangled name is a list of namespaces and a name, then perhaps template arguments.
struct mangled_name {
  std::string symbol;                      // the same for the device entry and for its host stub
  std::vector<std::string_view> scopes{};  // the kernel's own name last; none when it is extern "C"
  bool is_template = false;
};

/// Under -rdc a static kernel's entry is __nv_static_<n>_<n characters that identify its file>_<mangled name>.
[[nodiscard]] inline std::string_view without_static_prefix(std::string_view name) {
  if (constexpr std::string_view prefix = "__nv_static_"; support::starts_with(name, prefix)) {
    const std::string_view number = support::split(name.substr(prefix.size()), '_').front();
    const std::size_t length = support::parse_integer<std::size_t>(number).value_or(0);
    const std::size_t start = prefix.size() + number.size() + length + 2;
    if (length != 0 && start < name.size()) name.remove_prefix(start);
  }
  return name;
}

[[nodiscard]] inline mangled_name read_mangled(std::string_view name) {
  constexpr std::string_view stub = "__device_stub__";  // clang puts it before a kernel's own name on the host
  name = without_static_prefix(name);
  if (support::starts_with(name, stub)) name.remove_prefix(stub.size());
  mangled_name result{std::string(name)};
  if (!support::starts_with(name, "_Z")) return result;

  const bool is_nested = support::starts_with(name, "_ZN");
  std::string_view rest = name.substr(is_nested ? 3 : 2);
  do {
    if (support::starts_with(rest, "L")) {  // internal linkage, which only the host's symbol shows
      result.symbol.erase(result.symbol.size() - rest.size(), 1);
      rest.remove_prefix(1);
    }
    const std::size_t left = rest.size();
    std::string_view scope = take_counted(rest);
    if (scope.empty()) break;
    if (support::starts_with(scope, stub)) {
      scope.remove_prefix(stub.size());
      result.symbol.replace(result.symbol.size() - left, left - rest.size(),
                            std::to_string(scope.size()).append(scope));
    }
    result.scopes.push_back(scope);
  } while (is_nested);
  result.is_template = support::starts_with(rest, "I");
  return result;
}

/// Returns "" if it is not a C++ name. libstdc++ also rejects names over 1,024 characters, which Thrust's kernels
/// reach.
[[nodiscard]] inline std::string demangled(const std::string& symbol) {
  if (!support::starts_with(symbol, "_Z")) return "";
  char* const text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string result = text != nullptr ? text : "";
  std::free(text);
  return result;
}

/// Demangled, without return type and parameters, and with every namespace that has a name.
[[nodiscard]] inline std::string full_kernel_name(std::string_view entry_name) {
  const mangled_name mangled = read_mangled(entry_name);
  if (mangled.scopes.empty()) return mangled.symbol;
  std::string name;
  for (const std::string_view scope : mangled.scopes) {
    if (!support::starts_with(scope, "_GLOBAL__N")) name.append(name.empty() ? "" : "::").append(scope);
  }
  if (!mangled.is_template) return name;

  const std::string whole = demangled(mangled.symbol);
  std::string_view text = whole;
  text.remove_prefix(std::min(text.find('<'), text.size()));
  for (int depth = 0; !text.empty();) {
    if (text.back() == ')') ++depth;
    if (text.back() == '(') --depth;
    text.remove_suffix(1);
    if (depth == 0) break;
  }
  return name.append(text.empty() ? "<...>" : text);
}

/// Without the namespaces that nobody writes: anonymous ones, nvcc's for what is static, and the inline ones that hold
/// CCCL's version and architectures (cub::CUB_300001_SM_750::).
[[nodiscard]] inline std::string without_hidden_namespaces(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  constexpr std::string_view versioned[] = {"CUB_*_SM_*", "CUB_*_NS", "THRUST_*_NS", "_V_*_SM_*", "_INTERNAL_*"};
  std::string result;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of(":<>(), *&"));
    const auto matches = [&](std::string_view pattern) { return support::glob_matches(pattern, word); };
    if (support::starts_with(name, anonymous)) {
      name.remove_prefix(anonymous.size());
    } else if (name.substr(word.size(), 2) == "::" && support::any_of(versioned, matches)) {
      name.remove_prefix(word.size() + 2);
    } else {
      const std::size_t length = std::max<std::size_t>(word.size(), 1);
      result += name.substr(0, length);
      name.remove_prefix(length);
    }
  }
  return result;
}

/// "copy<float, 4>".
[[nodiscard]] inline std::string kernel_name(std::string_view entry_name) {
  return without_hidden_namespaces(full_kernel_name(entry_name));
}

[[nodiscard]] inline bool is_ktests_own(std::string_view name) { return support::starts_with(name, "ktest::detail::"); }

/// The first template argument, as `clamp(int)` of `k<&(clamp(int)), int>`.
[[nodiscard]] inline std::string function_argument(std::string_view name) {
  name.remove_prefix(std::min(name.find('<') + 1, name.size()));
  std::size_t end = 0;
  for (int depth = 0; end < name.size() && (depth > 0 || (name[end] != ',' && name[end] != '>')); ++end) {
    if (name[end] == '(' || name[end] == '<') ++depth;
    if (name[end] == ')' || name[end] == '>') --depth;
  }
  if (support::starts_with(name, "&(")) return std::string(name.substr(2, end - 3));
  return support::starts_with(name, "&") ? std::string(name.substr(1, end - 1)) : "the function";
}

/// The name for a report. ktest's kernels around a device test or a device function have names that the user never
/// wrote.
[[nodiscard]] inline std::string reported_name(std::string_view entry_name) {
  const std::string name = kernel_name(entry_name);
  if (support::starts_with(name, "ktest::detail::dsl::kernel_around<")) return function_argument(name);
  return is_ktests_own(name) ? "the test's body" : name;
}

}  // namespace common
}  // namespace ktest::detail::binary
