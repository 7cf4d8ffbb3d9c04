// What a finding needs to know about one or two sites. It stays valid after their kernel has ended or been unloaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/model/sites.hpp>

namespace ktest::detail::sim::tools::report {

using namespace model;

struct site_record {
  std::string kernel{};
  std::vector<memory_place> shared_variables{};  // the kernel's, sorted by address
  std::vector<backtrace> backtraces{};

  /// The variable or allocation that a generic address is in or near.
  [[nodiscard]] memory_place place_at(const address_space& memory, std::uint64_t address) const {
    const auto within = [&](std::uint64_t start, const std::string& name) {
      return memory_place{address, name, static_cast<std::int64_t>(address - start)};
    };
    for (std::size_t index = shared_variables.size(); space_of(address) == ptx::space::shared && index-- > 0;) {
      const memory_place& each = shared_variables[index];
      if (each.address <= address) return within(each.address, each.name);
    }
    const allocation* const home = memory.nearest(address);
    if (home == nullptr) return {address};
    memory_place place = within(home->usable.address, home->name);
    place.element_bytes = home->element_bytes;
    place.row_bytes = home->row_bytes;
    place.pitch = home->pitch;
    return place;
  }
};

/// `second` may be 0.
[[nodiscard]] inline site_record record_sites(const grid_state& grid, site_number first, site_number second) {
  site_record record{std::string(grid.kernel.name)};
  for (std::uint32_t rank = 0; rank < (has_distributed_memory(grid) ? cluster_size(grid) : 1); ++rank) {
    for (const shared_variable& each : grid.shared_variables) {
      const std::uint64_t address = shared_address_in(rank, window_of(ptx::space::shared) + each.address);
      record.shared_variables.push_back({address, name_of(grid, each, rank)});
    }
  }
  for (const site_number number : {first, second}) {
    if (number != 0) record.backtraces.push_back(site_table::of(grid.kernel).backtrace_of(number));
  }
  return record;
}

}  // namespace ktest::detail::sim::tools::report
