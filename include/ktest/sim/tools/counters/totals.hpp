// The counts of a launch, and what becomes of them: findings, and the table of --show=memory. totals_impl.hpp has the
// definitions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::counters {

using namespace model;

/// Of one kind of memory.
struct access_counts {
  std::uint64_t requests = 0;
  std::uint64_t actual = 0;  // passes or sectors
  std::uint64_t excess = 0;

  void operator+=(const access_counts& more) {
    requests += more.requests;
    actual += more.actual;
    excess += more.excess;
  }
};

/// The first access of a site that cost too much.
struct costly_access {
  index3 block{};
  index3 thread{};
  memory_place place{};
  std::uint32_t actual = 0;
  std::uint32_t excess = 0;
  unsigned bytes = 0;
  bool writes = false;
};

struct site_counts {
  site_number site = 0;
  bool is_shared = false;
  access_counts counts{};
  costly_access first{};
};

class line_totals {
 public:
  /// Reports what the launch's options forbid, and keeps the counts if they ask for that.
  void add_launch(const grid_state& grid, const std::vector<site_counts>& sites, report::pending_findings& found);

  /// A line of text for each source line and kind of memory.
  [[nodiscard]] std::string take_text();

 private:
  struct line {
    std::string file;
    std::uint64_t number;
    bool is_shared;
    access_counts counts{};
    const site_counts* worst = nullptr;  // only within one launch
  };

  static line& find(std::vector<line>& lines, const line& wanted);

  std::vector<line> lines_;
};

}  // namespace ktest::detail::sim::tools::counters
