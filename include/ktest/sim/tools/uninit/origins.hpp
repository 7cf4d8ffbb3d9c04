// Where undefined values came from, and the findings that their uses give. A taint can outlive its kernel and even its
// module, so all of this is plain data. findings.hpp has the definitions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <ktest/sim/tools/races/conflict.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/report/site_record.hpp>
#include <ktest/sim/tools/uninit/taint.hpp>

namespace ktest::detail::sim::tools::uninit {

using namespace model;

/// The instruction that produced an undefined value, or the two that raced.
struct origin_record {
  enum class cause : std::uint8_t { unwritten, unset_variable, shuffle, race };

  cause why = cause::unwritten;
  report::site_record sites{};
  std::uint64_t kernel_serial = 0;
  std::uint64_t latest_conflict = 0;  // its index plus 1
};

class origin_table {
 public:
  /// The record for unwritten memory that no known instruction has read, as when the host has copied it.
  static constexpr std::uint32_t anonymous = 1;

  origin_table();
  ~origin_table();

  [[nodiscard]] origin_record::cause cause_of(origin from) const { return records_[from.record].why; }

  /// The record for values from one site, or from a race between two. A kernel's unset variables share one record,
  /// which has no site. 0 if the table is full.
  [[nodiscard]] __attribute__((noinline)) std::uint32_t record_for(const grid_state& grid, origin_record::cause why,
                                                                   site_number first, site_number second = 0) {
    site_table& sites = site_table::of(grid.kernel);
    const auto source_site = [&](site_number each) { return each != 0 ? sites.source_site(each) : 0; };
    // One source line may load from memory and shuffle too.
    const site_number other = why == origin_record::cause::shuffle ? UINT32_MAX : source_site(second);
    std::uint32_t& known = indices_[grid.kernel.serial][pair_key(source_site(first), other)];
    return known != 0 ? known : known = add_record(grid, why, first, second);
  }

  /// Once very many conflicts are stored, a record keeps only its latest.
  [[nodiscard]] origin add_conflict(std::uint32_t record, const races::conflict& seen) {
    constexpr std::size_t most_conflicts = 1 << 16;
    std::uint64_t& latest = records_[record].latest_conflict;
    if (latest == 0 || (conflicts_.size() < most_conflicts && conflicts_[latest - 1].address != seen.address)) {
      conflicts_.push_back(seen);
      latest = conflicts_.size();
    }
    conflicts_[latest - 1] = seen;
    return origin::of(record, latest - 1);
  }

  /// Adds the finding for a lane that uses an undefined value.
  void report_use(report::pending_findings& found, const step& now, int lane, origin from, value_use use) const;
  /// Adds the finding for racing writes whose result the host can read.
  void report_read_by_host(report::pending_findings& found, const address_space& memory, origin from) const;

 private:
  [[nodiscard]] std::uint32_t add_record(const grid_state& grid, origin_record::cause why, site_number first,
                                         site_number second);

  std::vector<origin_record> records_;
  std::vector<races::conflict> conflicts_;
  std::unordered_map<std::uint64_t, std::unordered_map<std::uint64_t, std::uint32_t>> indices_;  // by kernel and sites
};

inline constexpr unsigned most_shuffled_lanes = 64;

/// An origin's `place` for a shuffle.
[[nodiscard]] inline std::uint64_t shuffle_place(missing_lane why, int source) {
  return static_cast<std::uint64_t>(why) * most_shuffled_lanes + static_cast<std::uint64_t>(source);
}

}  // namespace ktest::detail::sim::tools::uninit
