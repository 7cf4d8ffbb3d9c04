// Writes the snapshots of one run under --bless, and notices two tests that disagree about one.
#pragma once

#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <ktest/codegen/model/snapshot_writer.hpp>
#include <ktest/codegen/snapshots/file.hpp>
#include <ktest/support/folder.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen::snapshots {

class file_writer final : public snapshot_writer {
 public:
  outcome bless(const std::string& path, const std::string& text, const std::string& test) override {
    try {
      blessing* const earlier = blessings_.find(path);
      return earlier == nullptr ? bless_first(path, text, test) : bless_again(path, text, *earlier);
    } catch (const std::system_error& error) {
      throw failed("the snapshot cannot be written", error.what());
    }
  }

 private:
  struct blessing {
    std::string test;
    std::string text;
    outcome result;
    std::string original{};    // for outcome::rewritten: the exact bytes of the old file
    std::string difference{};  // how a later test differed
  };

  outcome bless_first(const std::string& path, const std::string& text, const std::string& test) {
    const std::optional<std::string> stored = read_snapshot(path);
    blessing made{test, text, !stored ? outcome::created : *stored == text ? outcome::unchanged : outcome::rewritten};
    if (made.result == outcome::rewritten) made.original = support::read_file(path).value_or("");
    if (made.result != outcome::unchanged) support::replace_file(path, snapshot_content(text));
    return blessings_.find_or_add(path, std::move(made)).result;
  }

  /// When two tests disagree, neither is known to be right, so the first one's write is undone.
  static outcome bless_again(const std::string& path, const std::string& text, blessing& first) {
    if (first.difference.empty()) {
      if (text == first.text) return first.result;
      if (first.result == outcome::created) ::unlink(path.c_str());
      if (first.result == outcome::rewritten) support::replace_file(path, first.original);
      first.difference = difference_of(first.text, text);
    }
    throw failed("two tests bless one snapshot differently",
                 path + " is also that of '" + first.test + "', and is now as it was before this run\n" +
                     "give each test a file of its own; they differ in:\n" + first.difference);
  }

  support::stable_map<blessing> blessings_;
};

}  // namespace ktest::detail::codegen::snapshots
