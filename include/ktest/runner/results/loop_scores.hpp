// How the turns of a test's loops went, by label and value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <ktest/core/result.hpp>

namespace ktest::detail::runner {

/// A value that comes up again has failed if any of its turns did, and otherwise passed if any did.
class loop_scores {
 public:
  enum class score { unchecked, passed, failed };

  void add(const core::iteration& turn, score value) {
    if (turn.what == core::iteration::kind::subcase) return;
    const auto [entry, is_new] = scores_.try_emplace({turn.what, turn.label, turn.value}, value);
    if (is_new) order_.emplace_back(entry);
    entry->second = std::max(entry->second, value);
  }

  [[nodiscard]] std::vector<core::loop_tally> tallies() const {
    std::vector<core::loop_tally> loops;
    std::map<std::pair<core::iteration::kind, std::string>, std::size_t> index_of;
    for (const auto& entry : order_) {
      const auto& [what, label, value] = entry->first;
      const auto [index, is_new] = index_of.try_emplace({what, label}, loops.size());
      if (is_new) loops.push_back({what, label});
      core::loop_tally& loop = loops[index->second];
      (entry->second == score::failed   ? loop.failed
       : entry->second == score::passed ? loop.passed
                                        : loop.unchecked)
          .push_back(value);
    }
    return loops;
  }

 private:
  using table = std::map<std::tuple<core::iteration::kind, std::string, std::string>, score>;

  table scores_;
  std::vector<table::const_iterator> order_;
};

}  // namespace ktest::detail::runner
