// Splits PTX into definitions and statements. Instructions are not parsed, so an unknown one does no harm.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <ktest/ptx/lexer.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::ptx {

class parser {
 public:
  explicit parser(std::string_view text) : tokens_(text) { result_.text = text; }

  [[nodiscard]] module parse() && {
    if (tokens_.peek().text != ".version") fail(tokens_.peek(), "it does not start with .version");
    while (!tokens_.peek().is_end()) parse_top_level();
    if (result_.target.empty()) fail(tokens_.peek(), "it has no .target");
    return std::move(result_);
  }

 private:
  [[noreturn]] void fail(const token& where, const std::string& problem) const {
    const std::string_view before = span(result_.text, where.text.substr(0, 0));
    throw syntax_error("line " + std::to_string(support::line_at(before, before.size())) + " of the PTX: " + problem);
  }

  /// Takes the next token of the construct that starts at `first`.
  token take_within(const token& first) {
    if (tokens_.peek().is_end()) fail(first, "what starts here has no end");
    return tokens_.take();
  }

  void parse_top_level() {
    const token first = tokens_.take();
    if (first.text == ".version") {
      result_.version = take_within(first).text;
    } else if (first.text == ".target") {
      result_.target = take_within(first).text;
      while (tokens_.peek().is(',')) {
        tokens_.take();
        if (take_within(first).text == "debug") result_.is_debug = true;
      }
    } else if (first.text == ".address_size") {
      tokens_.take_line(first);
    } else if (first.text == ".file") {
      result_.files.push_back(span(first.text, tokens_.take_line(first).text));
    } else if (first.text == ".section") {
      const token name = take_within(first);
      token last = name;
      while (!last.is('}')) last = take_within(first);
      if (name.text == ".debug_str") result_.debug_strings = span(name.text, last.text);
    } else {
      parse_declaration(first);
    }
  }

  /// `.visible .func (.param .b32 r) name(...) { ... }`, `.global .u64 name[2] = {0, f};`, `.alias name, f;`
  void parse_declaration(const token& first) {
    ++declarations_;
    definition found;
    bool is_extern = false;
    token last = first;
    for (int parentheses = 0; !last.is(';'); last = take_within(first)) {
      const bool is_variable = found.what == definition::kind::variable;
      if (last.is('(')) ++parentheses;
      if (last.is(')')) --parentheses;
      if (last.text == ".entry") found.what = definition::kind::kernel;
      if (last.text == ".func") found.what = definition::kind::function;
      if (last.text == ".extern") is_extern = true;
      if (last.text == ".visible" || last.text == ".weak" || last.text == ".common") found.is_visible = true;
      if (last.is_name() && found.name.empty() && parentheses == 0) {
        found.name = last.text;
        last_user_[found.name] = declarations_;
      } else if (is_variable) {
        note_use(last, found);
      } else if (last.text == ".pragma") {  // a kernel's own, whose semicolon does not end the declaration
        while (!take_within(first).is(';')) {
        }
      } else if (last.is('{')) {
        last = parse_body(first, found);
        break;
      }
    }
    const bool is_prototype = found.what != definition::kind::variable && last.is(';');
    found.text = span(first.text, last.text);
    if (first.text == ".pragma") return result_.pragmas.push_back(std::move(found));
    if ((is_prototype && !is_extern) || found.name.empty()) return;
    (is_extern ? result_.externals : result_.definitions).push_back(std::move(found));
  }

  /// Returns the closing brace.
  token parse_body(const token& start, definition& function) {
    for (int depth = 0;;) {
      const token first = take_within(start);
      if (first.is('}') && depth == 0) return first;
      if (first.is('{') || first.is('}')) {
        depth += first.is('{') ? 1 : -1;
        function.body.push_back(
            {first.is('{') ? statement::kind::block_start : statement::kind::block_end, first.text, first.text});
      } else if (first.is_name() && tokens_.peek().is(':')) {
        function.body.push_back({statement::kind::label, first.text, span(first.text, tokens_.take().text)});
      } else if (first.text == ".loc") {
        function.body.push_back(
            {statement::kind::directive, first.text, span(first.text, tokens_.take_line(first).text)});
      } else if (!first.is(';')) {
        function.body.push_back(parse_statement(first, function));
      }
    }
  }

  statement parse_statement(const token& first, definition& function) {
    token name = first;
    if (first.is('@')) {
      if (take_within(first).is('!')) take_within(first);
      name = take_within(first);
    }
    // Braces within a statement enclose a vector. An extra closing one means that inline PTX omitted its semicolon.
    token last = name;
    for (int braces = 0; !last.is(';') && (braces > 0 || !tokens_.peek().is('}'));) {
      last = take_within(first);
      if (last.is('{')) ++braces;
      if (last.is('}')) --braces;
      note_use(last, function);
    }
    return {name.is_directive() ? statement::kind::directive : statement::kind::instruction, name.text,
            span(first.text, last.text)};
  }

  /// PTX declares every name before its use, so one pass finds all references.
  void note_use(const token& word, definition& user) {
    if (!word.is_name() || word.text[0] == '%') return;
    const auto declared = last_user_.find(word.text);
    if (declared == last_user_.end() || std::exchange(declared->second, declarations_) == declarations_) return;
    user.references.push_back(word.text);
  }

  lexer tokens_;
  module result_;
  std::size_t declarations_ = 0;
  std::unordered_map<std::string_view, std::size_t>
      last_user_;  // for each module-level name, the number of the last declaration that used it
};

/// The text must outlive the module. Throws `syntax_error`.
[[nodiscard]] inline module parse(std::string_view text) { return parser(text).parse(); }

}  // namespace ktest::detail::ptx
