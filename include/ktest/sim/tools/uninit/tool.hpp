// Tracks undefined values bit by bit, as Valgrind's Memcheck does, and reports their uses.
//
// It also runs when only races are checked, because racing writes of different values leave an undefined value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <ktest/sim/tools/report/known_findings.hpp>
#include <ktest/sim/tools/uninit/lane_flow.hpp>
#include <ktest/sim/tools/uninit/memory_flow.hpp>
#include <ktest/sim/tools/uninit/register_flow.hpp>
#include <ktest/sim/tools/uninit/wave_flow.hpp>

namespace ktest::detail::sim::tools::uninit {

class tracker {
 public:
  tracker(grid_state& grid, report::pending_findings& found, global_taint& global, const races::checker* races)
      : state_{grid, found, global, races},
        tracks_variables_(grid.settings.wanted.uninit &&
                          (grid.settings.wanted.strict || !report::is_library_kernel(grid.kernel.name))) {}

  void on(const events::block_start& event) {
    const grid_state& grid = state_.grid;
    if (state_.blocks.size() <= event.block.slot) state_.blocks.resize(event.block.slot + 1);
    block_taint& block = state_.blocks[event.block.slot];
    block.shared.resize(grid.shared_variables.size());
    for (std::size_t index = 0; index < block.shared.size(); ++index)
      block.shared[index].reset(grid.shared_variables[index].size, grid.settings.wanted.uninit);
    block.warps.resize(event.block.warps.size());
    for (warp_taint& each : block.warps) {
      if (!each.local.is_clean() || each.local.size() == 0) each.local.reset(local_shadow_stride * warp_size, false);
    }
    for (taint& vote : block.votes) vote.bits = 0;
  }

  /// The host can read managed and pinned memory without a copy, so the kernel's end counts as that read.
  void on(const events::launch_pause& event) {
    address_space& memory = state_.grid.device.memory;
    for (std::size_t index = 0; event.has_ended && index < state_.host_visible.size(); ++index) {
      const allocation* const home = memory.find(state_.host_visible[index]);
      if (home == nullptr) continue;
      shadow_memory& shadow = state_.global.of(*home).shadow;
      state_.global.expose_to_host(state_.found, memory, shadow, 0, shadow.size());
      shadow.reset(shadow.size(), false);
    }
  }

  void on(const events::function_entry& event) {
    if (state_.frames.size() <= event.frame.slot) state_.frames.resize(event.frame.slot + 1);
    state_.frames[event.frame.slot].forget();
  }

  void on(const events::call& event) {
    const grid_state& grid = state_.grid;
    if (!tracks_variables_) return;
    if (state_.unset_record == 0)
      state_.unset_record = state_.global.origins.record_for(grid, origin_record::cause::unset_variable, 0);
    if (state_.unset_record == 0) return;

    call_frame& frame = event.frame;
    const frame_layout& layout = frame.body->layout;
    if (layout.bytes != layout.first_variable) {
      state_.of(event.warp)
          .unwritten.add(frame.local_base + layout.first_variable, frame.local_base + layout.bytes, event.lanes);
    }
    for (const unset_register& each : frame.body->unset_registers) {
      const unset_value value{state_.sites.number_of(frame, frame.body->instructions[each.first_read]), false,
                              unset_value::weight_of(each.which.offset)};
      state_.frames[frame.slot].set_lanes(frame, each.which, event.lanes,
                                          {~std::uint64_t{0}, origin::of(state_.unset_record, value.place())});
    }
  }

  /// The next call must not find this one's taint in its own variables.
  void on(const events::function_exit& event) {
    state_.of(event.warp).unwritten.remove(event.frame.local_base, event.frame.local_end, event.lanes);
    shadow_memory& local = state_.of(event.warp).local;
    for (const int lane : lanes_of{local.is_clean() ? 0 : event.lanes})
      local.clear(local_shadow_offset(lane, event.frame.local_base), event.frame.local_end - event.frame.local_base);
  }

  void on(const events::parameter_copy& event) {
    shadow_memory& local = state_.of(event.warp).local;
    const bool has_source = event.from != events::parameter_copy::from_driver;
    const std::uint64_t unit = (event.from | event.to | event.bytes) % 4 == 0 ? 4 : 1;
    for (const int lane : lanes_of{local.is_clean() ? 0 : event.lanes}) {
      for (std::uint64_t done = 0; done < event.bytes; done += unit) {
        const taint copied = has_source ? local.get(local_shadow_offset(lane, event.from + done), unit) : taint{};
        local.set(local_shadow_offset(lane, event.to + done), unit, copied);
      }
    }
  }

  void on(const events::instruction& event) {
    if (state_.registers(event.now).has_any()) follow_instruction(state_, event.now, event.lanes);
  }

  KTEST_DETAIL_INLINE void on(const events::access& event) {
    const access_target& target = event.batch.target;
    if (event.how.writes || target.is_local() || !state_.is_known_clean(*event.now.warp, target)) follow(event);
  }

  void on(const events::piece_load& event) {
    taint loaded = load(event.now, event.from);
    if (loaded.bits == 0) return;
    if (event.conversion == events::load_conversion::format) loaded.bits = ~std::uint64_t{0};
    if (event.conversion == events::load_conversion::filter) loaded = computed_from(loaded.from);
    state_.add(event.now, event.to, loaded);
  }

  void on(const events::piece_store& event) {
    const auto& [target, lane, offset, bytes] = event.to;
    const target_shadow shadow = state_.shadow_of(*event.now.warp, *target);
    if (shadow.memory == nullptr) return;
    taint given{};
    if (event.from_register.operand >= 0) given = state_.get(event.now, event.from_register);
    if (event.from_memory.target != nullptr) given = load(event.now, event.from_memory);
    const lane_shadow to(state_, event.now, lane, *target, shadow);
    to.store(offset, bytes, event.value ^ to.value_at(offset, bytes), given);
  }

  void on(const events::warp_sync& event) {
    warp_taint& values = state_.of(event.warp);
    values.tainted_in_sync = values.tainted_arrivals & event.lanes;
    values.tainted_arrivals &= ~event.lanes;
  }

  void on(const events::warp_exchange& event) {
    const lane_mask absent = event.sources != nullptr ? lanes_without_source(event) : 0;
    if ((absent | state_.of(*event.now.warp).tainted_in_sync) == 0) return;
    event.sources != nullptr ? follow_shuffle(state_, event, absent)
                             : follow_collective(state_, event.now, event.is_ballot);
  }

  void on(const events::wave_sync& event) {
    if (event.at.operand_count != 0) save_wave_values(state_, event);
  }

  void on(const events::wave_exchange& event) { follow_wave_exchange(state_, event); }

  void on(const events::register_flow& event) {
    std::vector<taint> sets;
    for (std::size_t index = 0; event.from_memory != nullptr && index < event.from_memory->size(); ++index) {
      const auto& [target, lane, offset, bytes, set] = (*event.from_memory)[index];
      add_to_set(sets, set, load(event.now, {&target, lane, offset, bytes}));
    }
    if (!sets.empty() || state_.registers(event.now).has_any()) follow_sets(state_, event, std::move(sets));
  }

  void on(const events::barrier_release& event) {
    taint& vote = state_.blocks[event.block.slot].votes[event.id];
    if (vote.bits != 0) follow_barrier(state_, event.block, event.id, vote.from);
    vote.bits = 0;
  }

 private:
  __attribute__((noinline)) void follow(const events::access& event) {
    const target_shadow shadow = state_.shadow_of(*event.now.warp, event.batch.target);
    if (shadow.memory == nullptr) return;
    state_.next_racing_write = 0;
    const warp_access access(state_, event, shadow);
    if (event.data == events::access_data::operands && !event.how.reads) return access.write();
    if (event.data == events::access_data::optional_pieces) event.needs_pieces |= access.needs_pieces(event.how.writes);
    if (!shadow.may_be_tainted()) return;
    if (event.data == events::access_data::operands) access.read();
    if (event.data == events::access_data::consumed)
      access.of_lane(first_lane(event.batch.offsets.lanes)).consume(event.bytes);
  }

  [[nodiscard]] taint load(const step& now, const events::memory_piece& from) {
    const target_shadow shadow = state_.shadow_of(*now.warp, *from.target);
    return shadow.may_be_tainted()
               ? lane_shadow(state_, now, from.lane, *from.target, shadow).load(from.offset, from.bytes)
               : taint{};
  }

  launch_taint state_;
  bool tracks_variables_;
};

struct tool {
  global_taint global;

  /// `races` is null unless races are checked.
  [[nodiscard]] std::unique_ptr<tracker> start(grid_state& grid, report::pending_findings& found,
                                               const races::checker* races) {
    const checks& wanted = grid.settings.wanted;
    return wanted.uninit || wanted.race ? std::make_unique<tracker>(grid, found, global, races) : nullptr;
  }

  void on(const events::undefined_content& event, device_state& device, report::pending_findings& /*found*/) {
    if (device.asked.wanted.uninit) global.make_unwritten(event.fresh);
  }

  void on(const events::defined_content& event, device_state& /*device*/, report::pending_findings& /*found*/) {
    global.of(event.filled).shadow.reset(shadow_bytes_of(event.filled), false);
  }

  void on(const events::host_copy& event, device_state& device, report::pending_findings& found) {
    const auto tracked = [](events::host_place place) {
      return place.home != nullptr && place.home->is_exempt ? events::host_place{} : place;
    };
    global.copy(found, device.memory, {tracked(event.to), tracked(event.from), event.bytes});
  }
};

}  // namespace ktest::detail::sim::tools::uninit
