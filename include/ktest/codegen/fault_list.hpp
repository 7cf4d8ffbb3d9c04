// Gathers what went wrong for each kernel and architecture into few failures that still name them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/architectures.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/core/failure.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

/// One failure for each line and heading. Its first few distinct details are shown, each under its kernels.
class fault_list {
 public:
  void add(int line, const fault& found) {
    const auto is_same = [&](const group& other) { return other.line == line && other.heading == found.heading; };
    const auto known = std::find_if(faults_.begin(), faults_.end(), is_same);
    group& gathered = known != faults_.end() ? *known : faults_.emplace_back(group{line, found.heading});

    for (auto& [known_detail, where] : gathered.details) {
      if (known_detail == found.detail) return add_place(where, found);
    }
    const bool has_room = gathered.details.size() < most_details;
    add_place(has_room ? gathered.details.emplace_back(found.detail, places{}).second : gathered.others, found);
  }

  [[nodiscard]] std::vector<core::failure> failures(const std::string& file) const {
    std::vector<core::failure> result;
    for (const group& gathered : faults_) {
      std::string text;
      for (const auto& [detail, where] : gathered.details) {
        text.append("in ").append(describe(where)).append(":\n").append(support::indent(detail, "  "));
      }
      if (!gathered.others.empty()) text.append("also in ").append(describe(gathered.others));
      result.push_back({file, gathered.line, gathered.heading, std::string(support::trim(text))});
    }
    return result;
  }

 private:
  static constexpr std::size_t most_details = 3;
  static constexpr std::size_t most_kernels = 10;

  using places = std::vector<std::pair<std::string, std::set<binary::architecture>>>;

  struct group {
    int line;
    std::string heading;
    std::vector<std::pair<std::string, places>> details{};
    places others{};
  };

  /// A kernel's architectures arrive together.
  static void add_place(places& where, const fault& found) {
    if (where.empty() || where.back().first != found.name) where.push_back({found.name, {}});
    where.back().second.insert(found.target);
  }

  static std::string describe(const places& where) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < std::min(where.size(), most_kernels); ++index) {
      names.push_back(where[index].first + " for " + names_of(where[index].second));
    }
    if (where.size() > most_kernels) names.push_back(support::counted(where.size() - most_kernels, "more kernel"));
    return support::join(names, "\nand ");
  }

  std::vector<group> faults_;
};

}  // namespace ktest::detail::codegen
