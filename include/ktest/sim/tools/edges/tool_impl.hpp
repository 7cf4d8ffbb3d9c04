// Defines what tool.hpp declares. Few blocks run in such a launch, so it needs no optimisation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <ktest/sim/tools/edges/tool.hpp>
#include <ktest/sim/tools/edges/write_targets.hpp>
#include <ktest/sim/tools/queries.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>

namespace ktest::detail::sim::tools::edges {

/// The test is then skipped, and what it finds afterwards is not reported.
inline void make_inconclusive(const grid_state& grid, report::pending_findings& found, const std::string& reason) {
  finding result{finding_kind::uninitialised, report::kernel_text(std::string(grid.kernel.name)) + " " + reason};
  result.follows_from_left_out_blocks = true;
  if (found.is_first(result.kind, 0, 0)) found.add(result);
}

/// Of any launch while there are left-out bytes, which it may use or pass on to the host.
class use_observer : public observer {
 public:
  use_observer(grid_state& grid, tool& state, report::pending_findings& found)
      : grid_(grid), state_(state), found_(found) {}

  void on(const events::fence& /*event*/) override {}

  void on(const events::access& event) override {
    const allocation* const home = event.batch.target.home;
    if (home == nullptr || home->is_exempt) return;
    if (event.how.writes) written_.insert(home->whole.address);
    if (has_read_left_out_ || !event.how.reads || !state_.is_partial(*home)) return;
    const lane_offsets& offsets = event.batch.offsets;
    const std::uint64_t bytes = offsets.is_dense() ? event.bytes * warp_size : event.bytes;
    for (const int lane : lanes_of{offsets.is_dense() ? 1 : offsets.lanes}) {
      const std::uint64_t address = event.batch.target.address + offsets.of[lane];
      has_read_left_out_ |= state_.has_left_out(grid_.device, *home, address, bytes);
    }
    // Loads from constant memory pass on no taint.
    if (has_read_left_out_ && home->is_read_only)
      make_inconclusive(grid_, found_, "reads a copy of what they may write");
  }

  /// A value that mixes undefined bits has only one origin, so origins cannot tell which of them were left out.
  void on(const events::launch_pause& event) override {
    if (!has_read_left_out_) return;
    for (finding& each : found_.all()) each.follows_from_left_out_blocks |= each.kind == finding_kind::uninitialised;
    if (!event.has_ended) return;
    for (const std::uint64_t address : written_) {
      if (const allocation* const home = grid_.device.memory.find(address)) state_.note_copy_to(home);
    }
  }

 protected:
  grid_state& grid_;
  tool& state_;
  report::pending_findings& found_;
  std::set<std::uint64_t> written_;  // the addresses of allocations
  bool has_read_left_out_ = false;
};

class partial_observer final : public use_observer {
 public:
  partial_observer(grid_state& grid, tool& state, report::pending_findings& found) : use_observer(grid, state, found) {
    const auto count = [](const core::extent& size) { return std::to_string(size.x * size.y * size.z); };
    state.notes += "only " + count(grid.running) + " of the " + count(grid.request.shape.grid) + " groups of " +
                   report::kernel_text(std::string(grid.kernel.name)) + " ran\n";
    written_ = write_targets::addresses_for(grid);
    for (const std::uint64_t address : written_) {
      // The host can read that even while the kernel runs.
      if (host_can_reach(grid.device.memory.find(address)->kind)) this_test.host_has_read = true;
    }
  }

  void on(const events::fence& event) override {
    if (event.now.instruction->memory.scope >= memory_scope::device) fenced_stores_ = stores_.size();
  }

  void on(const events::access& event) override {
    use_observer::on(event);
    const allocation* const home = event.batch.target.home;
    if (home == nullptr || home->is_exempt) return;
    const bool is_strong = event.how.order != ordering::weak || event.how.is_volatile;
    if (is_strong && event.how.reads && !event.how.discards_result && !host_can_reach(home->kind)) count_poll(event);
    if (!event.how.writes) return;
    is_strong || event.how.reads ? add_strong_write(event) : add_stores(event);
  }

  void on(const events::launch_pause& event) override {
    use_observer::on(event);
    if (!event.has_ended) return;
    for (const auto& [reader, each] : polls_) {
      if (each.count >= polls_of_a_short_wait)
        make_inconclusive(grid_, found_, "waits for a value that no running group writes");
    }
    std::sort(stores_.begin(), stores_.end(),
              [](const region& one, const region& other) { return one.address < other.address; });
    for (const std::uint64_t address : written_) {
      if (allocation* const home = grid_.device.memory.find(address)) leave_out(*home);
    }
  }

 private:
  // A warp whose last reads of a place gave the same value so often has waited for a block that does not run.
  static constexpr std::uint64_t polls_of_a_short_wait = 8;
  static constexpr std::uint64_t polls_of_an_endless_wait = 1 << 15;  // the kernel is then stopped

  struct poll {
    std::uint64_t value = 0;
    std::uint64_t count = 0;
  };

  /// The engine proves a deadlock only if a loop's state repeats, which it does not if the loop counts its attempts.
  void count_poll(const events::access& event) {
    const int lane = first_lane(event.batch.offsets.lanes);
    const std::byte* const place = event.batch.bytes_of(lane);
    std::uint64_t value = 0;
    std::memcpy(&value, place, std::min<std::uint64_t>(event.bytes, sizeof value));
    poll& latest = polls_[{event.now.warp->block->rank, event.now.warp->index, place}];
    if (latest.value != value) latest = {value};
    if (++latest.count >= polls_of_an_endless_wait) stop_kernel(lane, fault_kind::trap);
  }

  void add_stores(const events::access& event) {
    for (const int lane : lanes_of{event.batch.offsets.lanes}) {
      const region store{event.batch.target.address + event.batch.offsets.of[lane], event.bytes};
      const bool continues =
          stores_.size() > fenced_stores_ && stores_.back().address + stores_.back().size == store.address;
      continues ? void(stores_.back().size += store.size) : stores_.push_back(store);
    }
  }

  /// Another block may overwrite it without a race. If it is a release, as an unlock is, the same goes for the stores
  /// before it.
  void add_strong_write(const events::access& event) {
    if (event.how.order >= ordering::release && event.how.scope >= memory_scope::device)
      fenced_stores_ = stores_.size();
    stores_.erase(stores_.begin(), stores_.begin() + static_cast<std::ptrdiff_t>(std::exchange(fenced_stores_, 0)));
  }

  void leave_out(allocation& home) {
    state_.partial[home.whole.address] = home.serial;
    if (host_can_reach(home.kind)) return void(this_test.host_has_read = true);

    // A store of undefined bytes leaves them undefined.
    std::vector<region> defined;
    auto each = std::partition_point(stores_.begin(), stores_.end(),
                                     [&](const region& store) { return store.address < home.whole.address; });
    for (; each != stores_.end() && home.whole.holds(each->address, 1); ++each) {
      std::uint64_t start = each->address;
      for (const region& gap : find_unwritten(grid_.device, home, each->address, each->size)) {
        defined.push_back({start, gap.address - start});
        start = gap.address + gap.size;
      }
      defined.push_back({start, each->address + each->size - start});
    }
    announce(grid_.device, events::undefined_content{home});
    for (const region& kept : defined)
      announce(grid_.device, events::host_copy{{&home, home.whole.at(kept.address)}, {}, kept.size});
  }

  std::vector<region> stores_;  // those that no other block can overwrite without a race
  std::size_t fenced_stores_ = 0;
  std::map<std::tuple<std::uint64_t, unsigned, const std::byte*>, poll> polls_;  // by block, warp and place
};

std::unique_ptr<observer> tool::start(grid_state& grid, report::pending_findings& found) {
  // The host may have put what it has read into the arguments, or into any memory.
  if (this_test.host_has_read) make_inconclusive(grid, found, "starts when the host can read what they may write");
  if (leaves_blocks_out(grid)) return std::make_unique<partial_observer>(grid, *this, found);
  // A kernel in another stream may leave out what this one goes on to read.
  const bool may_read_left_out = grid.settings.options.edge_groups != 0 || !partial.empty();
  return !may_read_left_out ? nullptr : std::make_unique<use_observer>(grid, *this, found);
}

void tool::on(const events::host_copy& event, device_state& device, report::pending_findings& /*found*/) {
  if (event.to.bytes == this_test.exempt_target) return void(this_test.exempt_target = nullptr);
  const allocation* const from = event.from.home;
  if (from == nullptr) return;
  const std::uint64_t address = from->whole.address + static_cast<std::uint64_t>(event.from.bytes - from->whole.bytes);
  if (has_left_out(device, *from, address, event.bytes)) note_copy_to(event.to.home);
}

bool tool::is_partial(const allocation& home) const {
  const auto found = partial.find(home.whole.address);
  return found != partial.end() && found->second == home.serial;
}

bool tool::has_left_out(device_state& device, const allocation& home, std::uint64_t address,
                        std::uint64_t bytes) const {
  return is_partial(home) && !find_unwritten(device, home, address, bytes).empty();
}

void tool::note_copy_to(const allocation* home) {
  if (home == nullptr || host_can_reach(home->kind)) {
    this_test.host_has_read = true;
  } else {
    partial[home->whole.address] = home->serial;
  }
}

void tool::forget_freed(address_space& memory) {
  for (auto each = partial.begin(); each != partial.end();) {
    const allocation* const live = memory.find(each->first);
    each = live != nullptr && live->serial == each->second ? std::next(each) : partial.erase(each);
  }
}

}  // namespace ktest::detail::sim::tools::edges
