// Propagates taint between registers and memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ktest/sim/tools/uninit/launch_taint.hpp>

namespace ktest::detail::sim::tools::uninit {

/// The taint of one lane's bytes of an access. A load or a store must not cross an 8-byte boundary.
class lane_shadow {
 public:
  /// The target must begin at the lane's bytes, and must be tracked.
  lane_shadow(launch_taint& state, const step& now, int lane, const access_target& target, target_shadow shadow)
      : state_(state),
        now_(now),
        lane_(lane),
        target_(target),
        shadow_(shadow),
        start_(target.is_local() ? local_shadow_offset(lane, target.offset) : shadow_offset_of(target)) {}

  [[nodiscard]] __attribute__((noinline)) taint load(std::uint64_t offset, std::uint64_t count) const {
    taint found = shadow_.memory->get(start_ + offset, count);
    for (std::uint64_t word = 0; shadow_.has_pattern && word < count; word += 4) {
      if (holds_pattern(target_.bytes + offset + word)) found.bits |= bits_of_bytes(count) & 0xFFFFFFFFULL << 8 * word;
    }
    const std::uint64_t unset =
        shadow_.unwritten != nullptr ? shadow_.unwritten->bits(target_.offset + offset, count, lane_) : 0;
    if (unset != 0 && found.bits == 0) {
      const unset_value value{state_.sites.number_of(now_), true, unset_value::weight_of(target_.offset + offset)};
      found.from = origin::of(state_.unset_record, value.place());
    }
    found.bits |= unset;
    if (found.bits != 0 && found.from.record == 0) {
      const auto first = static_cast<unsigned>(__builtin_ctzll(found.bits)) / 8;
      found.from = state_.origin_here(now_, origin_record::cause::unwritten, target_.address + offset + first);
    }
    return found;
  }

  /// Call it before the value is written. Copying undefined bits is legal, but storing a result computed from them to
  /// global memory is a finding. `changed` has the bits in which the value differs from the one that it replaces.
  __attribute__((noinline)) void store(std::uint64_t offset, std::uint64_t count, std::uint64_t changed,
                                       taint given) const {
    given.bits &= bits_of_bytes(count);
    if (given.bits != 0 && given.from.is_computed != 0 && target_.home != nullptr) {
      state_.report_use(now_, lane_, given.from, value_use::stored_result);
      given = {};
    }
    if (has_racing_writes(state_, target_)) given = add_racing_writes(offset, count, changed, given);
    if (given.bits != 0 && target_.home != nullptr && host_can_reach(target_.home->kind) &&
        shadow_.memory->is_clean()) {
      std::vector<std::uint64_t>& listed = state_.host_visible;
      if (listed.empty() || listed.back() != target_.home->whole.address) listed.push_back(target_.home->whole.address);
    }
    if (shadow_.unwritten != nullptr)
      shadow_.unwritten->remove(target_.offset + offset, target_.offset + offset + count, lane_bit[lane_]);
    shadow_.memory->set(start_ + offset, count, given);
  }

  [[nodiscard]] std::uint64_t value_at(std::uint64_t offset, std::uint64_t count) const {
    std::uint64_t value = 0;
    std::memcpy(&value, target_.bytes + offset, count);
    return value;
  }

  /// For an instruction whose effect depends on the bytes, such as an atomic addition.
  __attribute__((noinline)) void consume(std::uint64_t count) const {
    taint first{};
    for (std::uint64_t offset = 0; offset < count && first.bits == 0; offset += 4)
      first = load(offset, count < 4 ? count : 4);
    if (first.bits == 0) return;
    state_.report_use(now_, lane_, first.from, value_use::atomic_or_copy);
    shadow_.memory->clear(start_, count);
  }

  /// For an atomic, whose operand 1 is the result and operand 2 the value. An exchange only copies. In shared memory
  /// `and` and `or` may define a word bit by bit, as cooperative groups do.
  void update() const {
    const std::uint64_t bytes = now_.instruction->memory.bytes;
    const dependence how = now_.instruction->data.kind;
    if (how == dependence::consumes || (how != dependence::atomic_exchange && target_.home != nullptr))
      return consume(bytes);
    const taint old = load(0, bytes);
    const std::uint64_t given = now_.get_any(2, lane_);
    const std::uint64_t kept = how == dependence::atomic_exchange ? 0 : how == dependence::atomic_and ? given : ~given;
    shadow_.memory->set(start_, bytes, {old.bits & kept, old.from});
    state_.set(now_, 1, lane_, old);
  }

  [[nodiscard]] KTEST_DETAIL_INLINE static bool has_racing_writes(const launch_taint& state,
                                                                  const access_target& target) {
    return state.races != nullptr && !target.is_local() && !state.races->conflicts().racing_writes().empty();
  }

 private:
  /// Sets all bits of each byte that has any.
  [[nodiscard]] static std::uint64_t whole_bytes(std::uint64_t bits) {
    for (const int distance : {4, 2, 1}) bits |= bits >> distance;
    return (bits & 0x0101010101010101) * 0xFF;
  }

  /// Taints the bytes in which this write races with one of a different value. An access's stores must come in the
  /// order of their lanes and addresses.
  [[nodiscard]] taint add_racing_writes(std::uint64_t offset, std::uint64_t count, std::uint64_t changed,
                                        taint given) const {
    const races::conflict_handler& conflicts = state_.races->conflicts();
    const std::vector<races::racing_pair>& all = conflicts.racing_writes();
    const std::uint64_t address = target_.address + offset;
    const auto lane = static_cast<unsigned>(lane_);
    const taint before = shadow_.memory->get(start_ + offset, count);
    for (std::size_t index = state_.next_racing_write; index < all.size(); ++index) {
      const races::racing_pair& each = all[index];
      if (each.lane < lane || (each.lane == lane && each.address + each.bytes <= address)) {
        state_.next_racing_write = index + 1;
        continue;
      }
      if (each.lane != lane || each.address >= address + count) break;
      const std::uint64_t racing = bits_of_bytes(std::min(count, each.address + each.bytes - address)) &
                                   ~bits_of_bytes(each.address - std::min(each.address, address));
      if ((before.bits & racing) != 0) given = {given.bits | (before.bits & racing), before.from};
      const std::uint64_t differing = whole_bytes(changed & racing);
      if (differing == 0) continue;
      origin_table& origins = state_.global.origins;
      const std::uint32_t record =
          origins.record_for(state_.grid, origin_record::cause::race, each.later.site, conflicts.earlier_site(each));
      if (record != 0) given = {given.bits | differing, origins.add_conflict(record, conflicts.describe(each))};
    }
    return given;
  }

  launch_taint& state_;
  const step& now_;
  int lane_;
  access_target target_;
  target_shadow shadow_;
  std::uint64_t start_;  // in shadow memory
};

/// A load or a store of a whole warp, or an atomic.
class warp_access {
 public:
  KTEST_DETAIL_INLINE warp_access(launch_taint& state, const events::access& event, target_shadow shadow)
      : state_(state), now_(event.now), batch_(event.batch), bytes_(event.bytes), shadow_(shadow) {}

  __attribute__((noinline)) void read() const {
    lane_mask tainted = shadow_.unwritten != nullptr ? shadow_.unwritten->lanes_reading(batch_, bytes_) : 0;
    if (shadow_.has_pattern || !shadow_.memory->is_clean()) tainted |= tainted_lanes();
    if (tainted == 0) return;
    if (now_.instruction->data.kind == dependence::transfers) return transfer(tainted);
    for (const int lane : lanes_of{tainted}) of_lane(lane).update();
  }

  KTEST_DETAIL_INLINE void write() const {
    if (now_.instruction->data.kind == dependence::transfers && may_store_taint())
      return transfer(batch_.offsets.lanes);
    if (shadow_.unwritten != nullptr) shadow_.unwritten->note_store(batch_, bytes_);
    if (!shadow_.memory->is_clean()) clear();
  }

  /// For an access whose pieces are optional. Unless it races, a write first makes all its bytes defined.
  [[nodiscard]] __attribute__((noinline)) bool needs_pieces(bool writes) const {
    if (batch_.target.is_local()) return true;
    if (!writes) return shadow_.may_be_tainted() && tainted_lanes() != 0;
    if (lane_shadow::has_racing_writes(state_, batch_.target)) return true;
    if (!shadow_.memory->is_clean()) clear();
    return state_.has_tainted_source(now_);
  }

  [[nodiscard]] lane_shadow of_lane(int lane) const { return {state_, now_, lane, batch_.target_of(lane), shadow_}; }

 private:
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t offset_of(int lane, std::uint64_t start) const {
    const std::uint64_t gap = batch_.target.is_local() ? local_shadow_stride - batch_.target.lane_stride : 0;
    return start + batch_.offsets.of[lane] + static_cast<std::uint64_t>(lane) * gap;
  }

  /// The lanes whose bytes may be tainted.
  [[nodiscard]] KTEST_DETAIL_INLINE lane_mask tainted_lanes() const {
    shadow_memory& memory = *shadow_.memory;
    const std::uint64_t start = shadow_offset_of(batch_.target);
    if (batch_.offsets.is_dense() && !shadow_.has_pattern)
      return memory.has_any(offset_of(0, start), bytes_ * warp_size) ? all_lanes : 0;
    lane_mask tainted = 0;
    for (const int lane : lanes_of{batch_.offsets.lanes}) {
      bool is_tainted = !memory.is_clean() && memory.lane_has_any(offset_of(lane, start), bytes_);
      for (std::uint64_t word = 0; shadow_.has_pattern && word < bytes_; word += 4)
        is_tainted |= holds_pattern(batch_.bytes_of(lane) + word);
      tainted |= is_tainted ? lane_bit[lane] : 0;
    }
    return tainted;
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool may_store_taint() const {
    if (lane_shadow::has_racing_writes(state_, batch_.target)) return true;
    for (int operand = 1; now_.warp->frame->watchers != 0 && operand < now_.instruction->operand_count; ++operand) {
      if ((state_.registers(now_).lanes(now_.instruction->operands[operand]) & batch_.offsets.lanes) != 0) return true;
    }
    return false;
  }

  __attribute__((noinline)) void clear() const {
    const std::uint64_t start = shadow_offset_of(batch_.target);
    if (batch_.offsets.is_dense()) return shadow_.memory->clear(offset_of(0, start), bytes_ * warp_size);
    for (const int lane : lanes_of{batch_.offsets.lanes}) shadow_.memory->clear_lane(offset_of(lane, start), bytes_);
  }

  /// The last lane before this one that stores to the same address, if that is a race. Otherwise -1. Its value is not
  /// in memory yet.
  [[nodiscard]] int previous_writer(int lane) const {
    if (!lane_shadow::has_racing_writes(state_, batch_.target)) return -1;
    for (int other = lane - 1; other >= 0; --other) {
      if (has_lane(batch_.offsets.lanes, other) && batch_.offsets.of[other] == batch_.offsets.of[lane]) return other;
    }
    return -1;
  }

  /// Operand 0 is the address, and the others are the elements.
  __attribute__((noinline)) void transfer(lane_mask lanes) const {
    const access_kind& how = now_.instruction->memory;
    const unsigned size = how.bytes / (now_.instruction->operand_count - 1U);
    for (const int lane : lanes_of{lanes}) {
      const lane_shadow here = of_lane(lane);
      const int previous = how.writes ? previous_writer(lane) : -1;
      for (unsigned offset = 0; offset < bytes_; offset += size) {
        const int operand = static_cast<int>(1 + offset / size);
        if (how.writes) {
          const std::uint64_t old = previous >= 0 ? now_.get_any(operand, previous) : here.value_at(offset, size);
          here.store(offset, size, old ^ now_.get_any(operand, lane), state_.get(now_, operand, lane));
        } else {
          state_.set(now_, operand, lane, extended(here.load(offset, size), now_.mode().type));
        }
      }
    }
  }

  /// A signed load extends the taint of its sign bit too.
  [[nodiscard]] static taint extended(taint loaded, ptx::type type) {
    const unsigned bytes = ptx::size_of(type);
    if (ptx::is_signed(type) && (loaded.bits >> (8 * bytes - 1) & 1) != 0) loaded.bits |= ~bits_of_bytes(bytes);
    return loaded;
  }

  launch_taint& state_;
  const step& now_;
  const access_batch& batch_;
  std::uint64_t bytes_;
  target_shadow shadow_;
};

}  // namespace ktest::detail::sim::tools::uninit
