// A compiler's spelling of a type becomes the one that people write, the same for every compiler.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/support/text.hpp>

namespace ktest::detail::runner::format {

/// HIP's vector types are aliases of one template: "HIP_vector_type<unsigned char, 4>" becomes "uchar4".
[[nodiscard]] inline std::string with_vector_aliases(std::string name) {
  constexpr std::string_view vector = "HIP_vector_type<";
  for (std::size_t start = name.find(vector); start != std::string::npos; start = name.find(vector, start + 1)) {
    const std::size_t end = name.find('>', start);
    const std::string arguments = name.substr(start + vector.size(), end - start - vector.size());
    std::string alias;
    for (const std::string_view word : support::split(arguments, ' ')) {
      alias += word == "unsigned" ? "u" : word.substr(0, word.find(','));
    }
    name.replace(start, end + 1 - start, alias);
  }
  return name;
}

[[nodiscard]] inline std::string readable_type_name(std::string_view spelled) {
  // The first that matches is taken.
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"long long unsigned int", "unsigned long long"},
      {"long long int", "long long"},
      {"long unsigned int", "unsigned long"},
      {"long int", "long"},
      {"short unsigned int", "unsigned short"},
      {"short int", "short"},
      {"__int128 unsigned", "unsigned __int128"},
      {"{anonymous}::", ""},
      {"(anonymous namespace)::", ""},
      {"<unnamed>::", ""},
      {"__cxx11::", ""},
      {"__1::", ""},
      {"__4::", ""},
      {" >", ">"},
      {" *", "*"},
  };
  const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string name;
  for (std::string_view rest = spelled; !rest.empty();) {
    const auto is_next = [&](const auto& each) {
      const std::size_t size = each.first.size();
      return support::starts_with(rest, each.first) &&
             (size == rest.size() || !is_word(each.first.back()) || !is_word(rest[size]));
    };
    const auto* const found = std::find_if(std::begin(spellings), std::end(spellings), is_next);
    const auto word = static_cast<std::size_t>(std::find_if_not(rest.begin(), rest.end(), is_word) - rest.begin());
    if (found != std::end(spellings)) {
      name += found->second;
      rest.remove_prefix(found->first.size());
    } else if (support::starts_with(rest, "_GLOBAL__N") && rest.substr(word, 2) == "::") {  // nvcc's unnamed namespace
      rest.remove_prefix(word + 2);
    } else if (std::isdigit(static_cast<unsigned char>(rest[0])) != 0) {  // clang gives a number its type's suffix
      name += rest.substr(0, std::min(word, rest.find_first_of("UL")));
      rest.remove_prefix(word);
    } else {
      name += rest.substr(0, std::max<std::size_t>(word, 1));
      rest.remove_prefix(std::max<std::size_t>(word, 1));
    }
  }
  return with_vector_aliases(std::move(name));
}

/// "4" of "constant<4>".
[[nodiscard]] inline std::string_view template_argument(std::string_view type) {
  const std::size_t start = type.find('<') + 1;
  return support::trim(type.substr(start, type.rfind('>') - start));
}

}  // namespace ktest::detail::runner::format
