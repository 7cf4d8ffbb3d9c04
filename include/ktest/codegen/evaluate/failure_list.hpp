// Merges the errors of many kernels and architectures into a few failures that still name them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/codegen/model/code_query.hpp>
#include <ktest/core/failure.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::evaluate {

/// Makes one failure for each line and heading. It shows the first few distinct details, each under its kernels.
class failure_list {
 public:
  void add(int line, const listing_error& error) {
    group* known = support::find_if(
        groups_, [&](const group& other) { return other.line == line && other.heading == error.heading; });
    if (known == nullptr) known = &groups_.add({line, error.heading});
    variant* same = support::find_if(known->shown, [&](const variant& other) { return other.detail == error.detail; });
    if (same == nullptr && known->shown.size() < most_details) same = &known->shown.add({error.detail});
    add_place(same != nullptr ? same->where : known->others, error);
  }

  void append_to(std::vector<core::failure>& failures, const std::string& file) const {
    for (const group& each : groups_) {
      std::string text;
      for (const variant& shown : each.shown)
        text += "in " + describe(shown.where) + ":\n" + support::indent(shown.detail, "  ");
      if (!each.others.empty()) text.append("also in ").append(describe(each.others));
      failures.push_back({file, each.line, each.heading, std::string(support::trim(text))});
    }
  }

 private:
  static constexpr std::size_t most_details = 3;
  static constexpr std::size_t most_kernels = 10;

  struct place {
    std::string name;
    architecture_set targets{};
  };
  using places = support::stable_list<place>;

  struct variant {
    std::string detail;
    places where{};
  };

  struct group {
    int line;
    std::string heading;
    support::stable_list<variant> shown{};
    places others{};
  };

  /// A kernel's architectures arrive one after the other.
  static void add_place(places& where, const listing_error& error) {
    if (where.empty() || where.back().name != error.name) where.add({error.name});
    where.back().targets.add(error.target);
  }

  static std::string describe(const places& where) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < std::min(where.size(), most_kernels); ++index) {
      names.push_back(where[index].name + " for " + where[index].targets.names());
    }
    if (where.size() > most_kernels) names.push_back(support::counted(where.size() - most_kernels, "more kernel"));
    return support::join(names, "\nand ");
  }

  support::stable_list<group> groups_;
};

}  // namespace ktest::detail::codegen::evaluate
