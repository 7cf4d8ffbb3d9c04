// Writes the snapshots of one run under --bless. There is one keeper, and it takes the tests in their order.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <system_error>

#include <ktest/codegen/codegen.hpp>
#include <ktest/codegen/snapshots/file.hpp>
#include <ktest/support/diff.hpp>
#include <ktest/support/folder.hpp>

namespace ktest::detail::codegen {

inline constexpr std::size_t most_diff_lines = 200;

class snapshot_keeper final : public snapshot_writer {
 public:
  /// Throws `failed`, and the file is then as it was before the run.
  outcome bless(const std::string& path, const std::string& text, const std::string& test) override {
    try {
      const auto earlier = claims_.find(path);
      return earlier == claims_.end() ? first_claim(path, text, test) : further_claim(path, text, earlier->second);
    } catch (const std::system_error& error) {
      throw failed("the snapshot cannot be written", error.what());
    }
  }

 private:
  struct claim {
    std::string test;
    std::string text;
    outcome result;
    std::string original{};  // outcome::rewritten: the file, to the byte
    std::string dispute{};   // how a later test differed
  };

  outcome first_claim(const std::string& path, const std::string& text, const std::string& test) {
    const std::optional<std::string> stored = read_snapshot(path);
    claim made{test, text, !stored ? outcome::created : *stored == text ? outcome::unchanged : outcome::rewritten};
    if (made.result == outcome::rewritten) made.original = support::read_file(path).value_or("");
    if (made.result != outcome::unchanged) support::replace_file(path, snapshot_content(text));
    return claims_.emplace(path, std::move(made)).first->second.result;
  }

  /// Neither of two tests that disagree is known to be right, so the first one's writing is undone.
  static outcome further_claim(const std::string& path, const std::string& text, claim& first) {
    if (first.dispute.empty()) {
      if (text == first.text) return first.result;
      if (first.result == outcome::created) support::fs::remove(path);
      if (first.result == outcome::rewritten) support::replace_file(path, first.original);
      first.dispute = support::first_lines(support::unified_diff(first.text, text), most_diff_lines);
    }
    throw failed("two tests bless one snapshot differently",
                 path + " is also that of '" + first.test + "', and is now as it was before this run\n" +
                     "give each test a file of its own; they differ in:\n" + first.dispute);
  }

  std::map<std::string, claim> claims_;
};

}  // namespace ktest::detail::codegen
