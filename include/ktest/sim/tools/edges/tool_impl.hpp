// Defines what tool.hpp declares. Few blocks run in such a launch, so it needs no optimisation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <ktest/sim/tools/edges/tool.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>

namespace ktest::detail::sim::tools::edges {

void partial_launches::excuse(std::vector<finding>& found, address_space& memory) {
  bool has_used_left_out = false;
  for (finding& each : found) {
    const allocation* const source =
        each.kind == finding_kind::uninitialised ? memory.find(each.place.address) : nullptr;
    has_used_left_out = has_used_left_out || (source != nullptr && source->serial <= latest_allocation_);
    // From there on the kernel ran on wrong values.
    each.follows_from_left_out_blocks = has_used_left_out;
  }
  latest_allocation_ = next_latest_allocation_;
}

void partial_launches::add(const grid_state& grid) {
  const auto count = [](const core::extent& size) { return std::to_string(size.x * size.y * size.z); };
  next_latest_allocation_ = grid.device.memory.latest_serial();
  notes += "only " + count(grid.running) + " of the " + count(grid.request.shape.grid) + " groups of " +
           report::kernel_text(std::string(grid.kernel.name)) + " ran\n";
}

[[nodiscard]] inline bool is_followed(const allocation* home) {
  return home != nullptr && !home->is_exempt && !host_can_reach(home->kind);
}

void observer::on(const events::access& event) {
  const allocation* const home = event.batch.target.home;
  if (!is_followed(home)) return;
  if (std::find(touched_.begin(), touched_.end(), home) == touched_.end()) touched_.push_back(home);
  if (!event.how.writes) return;
  for (const int lane : lanes_of{event.batch.offsets.lanes}) {
    const region store{event.batch.target.address + event.batch.offsets.of[lane], event.how.reads ? 0 : event.bytes};
    const bool continues = !stores_.empty() && stores_.back().address + stores_.back().size == store.address;
    continues ? void(stores_.back().size += store.size) : stores_.push_back(store);
  }
}

void observer::on(const events::launch_pause& event) {
  if (!event.has_ended) return;
  launches_.add(grid_);
  std::sort(stores_.begin(), stores_.end(),
            [](const region& one, const region& other) { return one.address < other.address; });
  const allocation* previous = nullptr;
  for (auto each = stores_.begin(); each != stores_.end(); ++each) {
    allocation* const home = grid_.device.memory.find(each->address);
    if (home != nullptr && home != previous) forget_the_rest(*home, each);
    previous = home;
  }
  forget_untouched_arguments();
}

/// Such as the result of a search, which only the block that finds the item writes.
void observer::forget_untouched_arguments() const {
  const std::vector<std::byte>& arguments = grid_.request.parameters;
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= arguments.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t address = 0;
    std::memcpy(&address, &arguments[at], sizeof address);
    allocation* const home = grid_.device.memory.find(address);
    if (is_followed(home) && std::find(touched_.begin(), touched_.end(), home) == touched_.end())
      announce(grid_.device, events::undefined_content{*home});
  }
}

void observer::forget_the_rest(allocation& home, std::vector<region>::const_iterator first) const {
  // A store of undefined bytes leaves them undefined.
  std::vector<region> defined;
  for (auto each = first; each != stores_.end() && home.whole.holds(each->address, 1); ++each) {
    std::uint64_t start = each->address;
    for (const region& gap : find_unwritten_(grid_.device, home, each->address, each->size)) {
      defined.push_back({start, gap.address - start});
      start = gap.address + gap.size;
    }
    defined.push_back({start, each->address + each->size - start});
  }
  announce(grid_.device, events::undefined_content{home});
  for (const region& each : defined)
    announce(grid_.device, events::host_copy{{&home, home.whole.at(each.address)}, {}, each.size});
}

}  // namespace ktest::detail::sim::tools::edges
