// Reads the comments that control a source in a compile suite. Each is `// WORD: text`, and a mistake in one is an
// error.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/evaluate/expectation_types.hpp>
#include <ktest/codegen/sources/source_file.hpp>
#include <ktest/codegen/suites/comment_finder.hpp>

namespace ktest::detail::codegen::suites {

using evaluate::role;
using part_list = support::stable_list<core::code_test>;

/// Each part costs as much as a test, and its directives are padded with a line for each line before them.
inline constexpr std::size_t most_parts = 1000;

/// Makes a test for each EXPECT. Directives before the first are about the PTX, and with none the file must compile.
class comment_reader {
 public:
  /// `common` holds for every part. Throws `failed`, with the line.
  comment_reader(const sources::source_file& source, std::vector<core::expectation> common) : source_(source) {
    if (support::any_of(common, is_about_text)) {
      throw failed("the suite itself has a directive, a pattern or a snapshot",
                   "it takes flags, architectures and budgets; what a view must hold belongs in each file's comments");
    }
    if (source.text.find('\0') != std::string::npos) {
      throw failed("the source is not text that a compiler reads", "it holds a NUL, as UTF-16 does; save it as UTF-8");
    }
    parts_.add({{}, std::move(common), view::messages});
    // A FILECHECK comment may come after the directives whose prefixes it declares.
    for_each_comment([&](std::string_view comment) { declare_prefixes(comment); });
    for_each_comment([&](std::string_view comment) { read(comment); });
    apply_options();
    const auto expects_error = [](const core::code_test& part) { return part.looked_at == view::errors; };
    if (!finder_.has_seen_code() && !support::any_of(parts_, expects_error)) {
      throw failed("the source holds no code, so there is nothing to check", "write some, or remove the file");
    }
  }

  [[nodiscard]] part_list parts() && {
    part_list result;
    for (core::code_test& part : parts_) {
      if (!is_only_preamble(part)) result.add(std::move(part));
    }
    return result;
  }

 private:
  static bool is_about_text(const core::expectation& each) { return evaluate::role_of(each) <= role::snapshot; }

  static core::expectation* find_role(core::code_test& part, role wanted) {
    return support::find_if(part.expectations,
                            [&](const core::expectation& each) { return evaluate::role_of(each) == wanted; });
  }

  /// Whether it only holds what the parts after it inherit.
  [[nodiscard]] bool is_only_preamble(const core::code_test& part) const {
    return &part == &parts_[0] && parts_.size() > 1 && part.looked_at == view::messages;
  }

  template <class Visit>
  void for_each_comment(const Visit& visit) {
    finder_ = comment_finder(options_.prefixes);
    line_ = 0;
    for (const std::string_view text : support::lines(source_.text)) {
      ++line_;
      if (support::contains(support::trim(text), "\r"))
        fail("a line ends in CR alone", "that would hide the comments after it; end lines with LF or CRLF");
      const std::string plain = support::with_plain_spaces(text);
      for (const std::string_view comment : finder_.find_in(plain)) visit(comment);
    }
  }

  void declare_prefixes(std::string_view comment) {
    std::string_view options = comment;
    if (!match::consume(options, "FILECHECK:")) return;
    if (const std::string problem = options_.add_options(options); !problem.empty()) fail(comment, problem);
    if (options_line_ == 0) options_line_ = line_;
    if (options_line_ == line_) options_comment_ = comment;
  }

  void read(std::string_view comment) {
    std::string_view rest = comment;
    const std::string word(match::take_directive_name(rest));
    const keyword* const known = find_keyword(word);
    if (known == nullptr && finder_.is_directive_name(word)) return add_directive(word, comment);
    if (known == nullptr) fail_as_unknown(word, comment);
    if (!support::starts_with(rest, ":")) fail(comment, "no colon follows '" + word + "'\nwrite '" + word + ":'");
    const std::string value(support::trim(rest.substr(1)));
    word == "EXPECT" ? open_part(comment, value) : add(known->adds, value, comment);
  }

  [[noreturn]] void fail_as_unknown(const std::string& word, std::string_view comment) const {
    std::vector<std::string> known = match::directive_names("CHECK");
    for (const keyword& each : keywords) known.push_back(std::string(each.name));
    for (const std::string& prefix : options_.prefixes) {
      for (const std::string& name : match::directive_names(prefix)) known.push_back(name);
    }
    const std::string suggestion = match::did_you_mean(word, known);
    const std::string declaration = "if it is a directive, declare its prefix: // FILECHECK: --check-prefixes=" +
                                    std::string(match::prefix_of(word)) + "\n";
    fail(comment, "unknown comment" + suggestion +
                      "\nit looks like a directive or a keyword such as EXPECT, so it cannot be ignored\n" +
                      (suggestion.empty() ? declaration : "") + "if it is a remark, start it with COM:");
  }

  void open_part(std::string_view comment, const std::string& value) {
    if (parts_.size() > most_parts)
      fail(comment, "the file is past the limit of " + std::to_string(most_parts) + " EXPECT comments\ndivide it");
    const view_facts* const named =
        support::find_if(views, [&](const view_facts& known) { return known.name == value; });
    if (named == nullptr) {
      std::vector<std::string_view> names;
      for (const view_facts& known : views) names.push_back(known.name);
      fail(comment, "'" + value + "' is not a view\nwrite one of " + support::join(names, ", "));
    }
    part_line_ = line_;
    core::code_test& part = parts_.add({{}, {}, named->which});
    for (const core::expectation& each : parts_[0].expectations) {
      if (!is_about_text(each) && (has_machine_code(named->which) || evaluate::role_of(each) != role::budget))
        part.expectations.push_back(each);
    }
  }

  core::code_test& checked_part() {
    if (parts_.size() == 1) parts_[0].looked_at = view::ptx;
    return parts_.back();
  }

  void add(core::expectation_kind what, const std::string& value, std::string_view comment) {
    core::expectation added{what, value, 0, 0, line_, source_.folder, std::string(comment)};
    if (evaluate::role_of(added) == role::snapshot) {
      const std::string_view ending = facts_of(checked_part().looked_at).ending;
      if (value.empty()) added.text = source_.name + std::string(ending);
    }
    if (added.text.empty()) fail(comment, "nothing follows the colon");
    std::vector<core::expectation>& all = parts_.back().expectations;
    if (evaluate::role_of(added) == role::arch) {  // ONLY replaces those that the part inherited
      for (const core::expectation& each : std::exchange(all, {})) {
        if (evaluate::role_of(each) != role::arch || each.line > part_line_) all.push_back(each);
      }
    }
    all.push_back(added);
  }

  static core::expectation& directives_of(core::code_test& part) {
    if (find_role(part, role::directives) == nullptr)
      part.expectations.push_back({core::expectation_kind::directives, "", 0, 0, 1});
    return *find_role(part, role::directives);
  }

  /// A part's directives form one text, in which each keeps its line number, for reports and for @LINE.
  void add_directive(std::string_view name, std::string_view comment) {
    std::string& text = directives_of(checked_part()).text;
    if (text.empty()) last_directive_ = 1;
    if (line_ == last_directive_ && !text.empty()) fail(comment, "a line holds one directive at most");
    text.append(static_cast<std::size_t>(line_ - std::exchange(last_directive_, line_)), '\n').append(comment);
    used_prefixes_.add(support::has(options_.prefixes, name) ? name : match::prefix_of(name), 0);
  }

  /// Options that no directive uses suggest that some were lost, as through a misspelt prefix.
  void apply_options() {
    line_ = options_line_;
    for (const std::string& prefix : options_.prefixes) {
      if (used_prefixes_.has(prefix) || options_.allows_unused_prefixes || comment_finder().is_directive_name(prefix))
        continue;
      fail(options_comment_, "no directive has the prefix " + match::quote(prefix) +
                                 "\ncorrect its spelling, or add --allow-unused-prefixes");
    }
    if (line_ != 0 && used_prefixes_.size() == 0 && options_.implicit_nots.empty())
      fail(options_comment_, "the file has no directive for these options\nwrite one, such as CHECK: ret");
    // --implicit-check-not is a check even in a part without directives.
    for (core::code_test& part : parts_) {
      evaluate::dialect own(part.looked_at);
      for (const core::expectation& each : part.expectations) {
        if (evaluate::role_of(each) == role::filecheck_options) static_cast<void>(own.add_options(each.text));
      }
      if (!own.implicit_nots.empty() && !is_only_preamble(part))
        directives_of(parts_.size() == 1 ? checked_part() : part);
    }
  }

  [[noreturn]] void fail(std::string_view comment, const std::string& problem) const {
    throw failed(std::string(comment), problem, line_);
  }

  const sources::source_file& source_;
  comment_finder finder_;
  part_list parts_;
  evaluate::dialect options_{view::ptx};  // of all FILECHECK comments together
  std::string options_comment_;           // the first of them
  int options_line_ = 0;
  support::name_index used_prefixes_;
  int line_ = 0;
  int part_line_ = 0;  // of the last EXPECT; what comes before it is inherited
  int last_directive_ = 1;
};

}  // namespace ktest::detail::codegen::suites
