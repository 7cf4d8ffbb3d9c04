// Seeded inputs, each with directives that hold for it about as often as not.
//
// No expression here draws twice, since C++ leaves the order of operands open: a seed is one case on every platform.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/support/text.hpp>

namespace selftest::match {

struct generated_directive {
  std::string text;
  std::set<std::string> features;
};

struct generated_case {
  std::vector<generated_directive> directives;
  std::string input;
};

/// A way to write a pattern for a token. ~ stands for the token or its number, and ` for a variable.
struct form {
  const char* feature;
  std::string_view text;
};

inline constexpr std::array<form, 12> regex_forms{{
    {"regex", "{{.*}}"},
    {"regex", "{{[^ ]+}}"},
    {"regex", "{{[%a-z.]*-?[0-9]*}}"},
    {"regex", "~{{ ?}}"},
    {"alternation", "{{ld|st|%r[12]|[0-9]+}}"},
    {"bounds", "{{[[:alnum:]%.]{1,3}.?}}"},
    {"line edge", "{{^ ?}}~"},
    {"line edge", "~{{$}}"},
    {"word edge", "{{[[:<:]]}}~"},
    {"word edge", "~{{[[:>:]]}}"},
    {"across lines", "~{{[[:space:]]*}}"},
    {"escaped letter", R"(~{{\q?\r?\f*}})"},
}};

inline constexpr std::array<form, 16> formula_forms{{
    {"+", "[[#`+~]]"},
    {"-", "[[# ` - 1 - -1 + ~ ]]"},
    {"==", "[[#==`+~]]"},
    {"parentheses", "[[#~-(1-(`+1))]]"},
    {"add", "[[#add(`,~)]]"},
    {"sub", "[[#sub(`, 0 - ~)]]"},
    {"mul", "[[#mul(`,3)-mul(2,`)+~]]"},
    {"div", "[[#div(mul(`+~,-2),-2)]]"},
    {"div", "[[#~+`+div(1,`)]]"},
    {"min", "[[#min(`+~,9)]]"},
    {"max", "[[#max(`+~,2)]]"},
    {"other bases", "[[#`+~+0x10-010-0b1000]]"},
    {"64 bits", "[[#18446744073709551615+`+~-0xffffffffffffffff]]"},
    {"%d", "[[#%d,`+~]]"},
    {"%x", "[[#%x,`+~]]"},
    {"precision", "[[#%.2u,`+~]]"},
}};

inline constexpr std::array<form, 7> number_forms{{
    {"any number", "[[#]]"},
    {"%u", "[[#%u,]]"},
    {"%d", "[[#%d,]]"},
    {"%x", "[[#%x,]]"},
    {"%X", "[[#%X,]]"},
    {"#", "[[#%#x,]]"},
    {"precision", "[[#%.2,]]"},
}};

/// SplitMix64, since the standard's distributions differ between libraries.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed * 0xD1342543DE82EF95U) {}

  std::size_t below(std::size_t limit) {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<std::size_t>((bits ^ (bits >> 31U)) % limit);
  }

  bool one_in(std::size_t count) { return below(count) == 0; }

  template <class Items>
  const auto& among(const Items& items) {
    return items[below(items.size())];
  }

  std::string pick(std::initializer_list<std::string_view> items) {
    return std::string(items.begin()[below(items.size())]);
  }

 private:
  std::uint64_t state_;
};

class generator {
 public:
  explicit generator(std::uint64_t seed) : dice_(seed) {}

  generated_case make() {
    switch (dice_.below(8)) {
      case 0: make_regex_case(); break;
      case 1: make_syntax_case(); break;
      default: make_code_case();
    }
    return std::move(result_);
  }

 private:
  using token_line = std::vector<std::string>;

  void add(const std::string& text) { result_.directives.push_back({text, std::exchange(features_, {})}); }

  std::string with(const char* feature, std::string text) {
    features_.insert(feature);
    return text;
  }

  std::string fill(const form& chosen, const std::string& token, const std::string& variable = {}) {
    std::string text;
    for (const char c : chosen.text) text += c == '~' ? token : c == '`' ? variable : std::string(1, c);
    return with(chosen.feature, text);
  }

  std::string token() {
    if (dice_.below(4) < numeric_share_) {
      return dice_.pick({"0", "1", "2", "3", "4", "5", "10", "12", "-1", "07", "0x1f", "A0"});
    }
    return dice_.pick({"ld", "st", "ld.v4", "add", "%r1", "%r2", "%r12", "%r1", "a", "[%r1]", "(a+", "{{x}}", "[[y]]"});
  }

  std::string blank() { return dice_.one_in(6) ? with("white space", dice_.pick({"\t", "  ", " \t "})) : " "; }

  /// Lines of tokens, and directives that go down them.
  void make_code_case() {
    numeric_share_ = 1 + dice_.below(3);
    std::vector<token_line> lines(2 + dice_.below(7));
    const std::string line_end = dice_.one_in(8) ? "\r\n" : "\n";
    for (token_line& line : lines) {
      if (!dice_.one_in(8)) line.resize(1 + dice_.below(5));
      for (std::string& word : line) word = dice_.one_in(6) && !line[0].empty() ? line[0] : token();
      if (dice_.one_in(6)) result_.input += blank();
      result_.input += ktest::detail::support::join(line, blank()) + line_end;
    }
    if (dice_.one_in(8)) result_.input.pop_back();
    // Enough near misses to outlast the searcher's walk, in many lines or in one long one.
    if (dice_.one_in(4)) result_.input.insert(0, padding(dice_.pick({"\n", " "})));
    features_.clear();
    for (std::size_t at = 0; at < lines.size() && result_.directives.size() < 6; ++at) at = add_directives(lines, at);
  }

  static std::string padding(const std::string& separator) {
    std::string text;
    for (int count = 0; count < 300; ++count) text += "%r_ ld_ st_" + separator;
    return text + "\n";
  }

  /// Returns the last line that it has used.
  std::size_t add_directives(const std::vector<token_line>& lines, std::size_t at) {
    const token_line& line = lines[at];
    const bool follows = !result_.directives.empty() || dice_.one_in(20);
    if (dice_.one_in(5)) add_directive("-NOT", {token(), token()}, dice_.below(2), 2);
    if (line.empty() || dice_.one_in(40)) {
      add(follows ? with("-EMPTY", "CHECK-EMPTY:") : "CHECK: {{^}}");
      return at;
    }
    const std::size_t cut = 1 + dice_.below(line.size());
    switch (dice_.below(8)) {
      case 0: add_directive("-LABEL", line, 0, cut); break;
      case 1: add_directive("-COUNT-" + dice_.pick({"1", "2", "2", "3"}), line, 0, 1); break;
      case 2: return add_unordered(lines, at);
      case 3:
      case 4: add_directive(follows ? "-NEXT" : "", line, 0, cut); break;
      default: add_directive("", line, dice_.below(cut), cut);
    }
    if (cut < line.size() && dice_.one_in(2)) add_directive("-SAME", line, cut, line.size());
    return at + dice_.below(4) / 3;
  }

  std::size_t add_unordered(const std::vector<token_line>& lines, std::size_t at) {
    const std::size_t last = std::min(at + 1, lines.size() - 1);
    for (std::size_t count = 1 + dice_.below(4); count > 0; --count) {
      const token_line& line = lines[dice_.one_in(2) ? at : last];
      const std::size_t first = dice_.below(line.size() + 1);
      if (first < line.size()) add_directive("-DAG", line, first, first + 1);
      if (dice_.one_in(6)) add_directive("-NOT", {token()}, 0, 1);
    }
    if (result_.directives.empty()) add_directive("-DAG", lines[at], 0, 1);
    return last;
  }

  void add_directive(const std::string& suffix, const token_line& line, std::size_t first, std::size_t end) {
    const bool literal = dice_.one_in(10);
    const bool plain = literal || (suffix == "-LABEL" && !dice_.one_in(8));
    std::string text = "CHECK" + suffix + (literal ? with("{LITERAL}", "{LITERAL}:") : ":");
    defined_here_.clear();
    for (std::size_t at = first; at < end; ++at) {
      const std::string word = dice_.one_in(40) ? token() : line[at];
      text += blank();
      text += literal ? word : plain ? spelt_out(word) : pattern_for(word);
    }
    add(with(suffix.empty() ? "CHECK" : suffix.substr(0, 6).c_str(), text));
  }

  static std::string spelt_out(const std::string& word) {
    return word == "{{x}}" ? "{{[{][{]x[}][}]}}" : word == "[[y]]" ? R"({{\[\[y]]}})" : word;
  }

  std::string pattern_for(const std::string& word) {
    const auto number = ktest::detail::support::parse_integer<int>(word);
    if ((number || word == "0x1f" || word == "A0") && !dice_.one_in(4)) {
      return numeric_pattern(word, number.value_or(0));
    }
    for (const auto& [name, value] : strings_) {
      if (value != word && !dice_.one_in(30)) continue;
      if (name[0] == '$') features_.insert("$global");
      return with(defined_here_.count(name) != 0 ? "use on the defining line" : "string use", "[[" + name + "]]");
    }
    if (dice_.one_in(2)) return spelt_out(word);
    if (dice_.one_in(2)) return fill(dice_.among(regex_forms), spelt_out(word));
    const std::string name = dice_.pick({"A", "B", "$G"});
    strings_[name] = word;
    defined_here_.insert(name);
    return with("string definition",
                "[[" + name + ":" + dice_.pick({"[^ ]+", "[^ ]+", "[%a-z]+[.v0-9]*", ".*"}) + "]]");
  }

  std::string numeric_pattern(const std::string& word, int value) {
    if (!numbers_.empty() && !dice_.one_in(4)) {
      const auto& [name, known] = dice_.among(numbers_);
      return fill(dice_.among(formula_forms), std::to_string(value - known + (dice_.one_in(12) ? 1 : 0)), name);
    }
    if (dice_.one_in(5)) {
      const int offset = value - static_cast<int>(result_.directives.size()) - 1;
      const std::string sum = "@LINE" + std::string(offset < 0 ? "" : "+") + std::to_string(offset) + "]]";
      return with("@LINE", dice_.pick({"[[", "[[#"}) + sum);
    }
    if (dice_.one_in(3) || word == "0x1f" || word == "A0") return fill(dice_.among(number_forms), word);
    const std::string format = dice_.pick({"", "", "", "%d,", "%x,", "%.2d,"});
    const std::string name = dice_.pick({"N", "M", "$K"});
    const std::string constraint = dice_.one_in(6) ? std::to_string(value) : "";
    numbers_.emplace_back(name, value);
    return with("numeric definition", "[[#" + format + name + ":" + constraint + "]]");
  }

  std::string random_regex(int depth) {
    std::string text;
    for (std::size_t count = 1 + dice_.below(2); count > 0; --count) {
      const bool nested = depth > 0 && dice_.one_in(4);
      text += nested ? "(" + random_regex(depth - 1) + ")" : dice_.pick({"a", "b", ".", "[ab]", "[^a]", "c"});
      text += dice_.pick({"", "", "", "*", "+", "?", "{1,2}()"});
    }
    // Only a last alternative may be empty. After an earlier one FileCheck 19 can miss the leftmost match.
    return dice_.one_in(4) ? text + "[ab]|" + random_regex(depth - 1) : text;
  }

  /// Random regular expressions over few letters, where a later line shows how two variables shared the match.
  void make_regex_case() {
    std::string word;
    for (std::size_t count = 1 + dice_.below(5); count > 0; --count) word += dice_.pick({"a", "a", "b", "c"});
    const std::string first = random_regex(1);
    const std::string second = random_regex(1);
    add(with("random regex", "CHECK: [[A:" + first + "]][[B:" + second + "]]" + dice_.pick({"", "", ";", "{{$}}"})));
    add(with("random regex", dice_.pick({"CHECK: <[[A]]>", "CHECK: <[[B]]>"})));
    result_.input = word + dice_.pick({";\n", "\n"});
    for (std::size_t size = 0; size <= word.size(); ++size) {
      if (dice_.one_in(2)) result_.input += "<" + word.substr(0, size) + "><" + word.substr(size) + ">\n";
    }
  }

  /// Jumbled syntax, which both programs must refuse or read alike.
  void make_syntax_case() {
    const bool numeric = dice_.one_in(2);
    std::string text = numeric ? "[[#" : dice_.pick({"{{", "{{", "[[V:", "[["});
    const std::string closing = text == "{{" ? "}}" : "]]";
    for (std::size_t count = 1 + dice_.below(5); count > 0; --count) {
      text += numeric
                  ? dice_.pick({"N",   "N",    "1",   "0", "+",    "-",     " ",  "(", ")", ",",  ":", "==",
                                "%x,", "%#X,", "%.2", "%", "max(", "@LINE", "0x", "S", "$", "+1", "M:"})
                  : dice_.pick({"a",  "a", "1", "S", "(", ")",  "|", "*", "+",     "?",           "{",     "}", "{1}",
                                "{,", "[", "]", "^", "$", "\\", ".", "-", "[a-c]", "[[:digit:]]", "@LINE", ":", " "});
    }
    add("CHECK: [[#N:]] [[S:a]]");
    add(with("jumbled syntax", dice_.pick({"CHECK: ", "CHECK-NOT: "}) + text + closing));
    result_.input = "1 a\n" + dice_.pick({"aa1 0 2 0x1\n", "a{ [a] 01 -1 (S)*\n", "3 a.|$\n"});
  }

  dice dice_;
  generated_case result_;
  std::size_t numeric_share_ = 0;   // of four tokens
  std::set<std::string> features_;  // of the directive that is being written
  std::map<std::string, std::string> strings_;
  std::set<std::string> defined_here_;
  std::vector<std::pair<std::string, int>> numbers_;
};

}  // namespace selftest::match
