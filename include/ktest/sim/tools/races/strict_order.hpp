// Release and acquire patterns as PTX defines them, for the check `strict`. A fence counts only for its own thread, and
// a reader is ordered only by an acquire whose scope includes the writer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ktest/sim/tools/races/release_chains.hpp>

namespace ktest::detail::sim::tools::races {

[[nodiscard]] inline bool is_acquire(const access_kind& how) {
  return how.order == ordering::acquire || how.order >= ordering::acquire_release;
}

/// A thread's latest compare-and-swap, which may have taken a lock.
///
/// The first thread to take a lock needs no acquire in this run, but would in another. So if a thread unlocks without
/// having acquired, its unlock releases nothing, and the race is found whichever thread came first.
struct lock_attempt {
  std::uint64_t address = 0;
  std::uint64_t unlocked_value = 0;
  strength acquired = strength::weak;  // since the attempt
  strength acquired_before_last_release = strength::weak;
};

/// The state of one block.
class strict_order {
 public:
  explicit strict_order(block_clocks& clocks) : clocks_(clocks) {}

  void clear() { threads_.clear(); }

  void fence(unsigned warp, lane_mask lanes, const access_kind& how) {
    for (const int lane : lanes_of{lanes}) {
      thread_state& own = state_of(warp, lane);
      if (how.order >= ordering::release) own.lock.acquired_before_last_release = own.lock.acquired;
      if (is_acquire(how)) {
        own.lock.acquired = std::max(own.lock.acquired, reach_of(how.scope));
        acquire(warp, lane, own.seen_in_block);
        if (how.scope >= memory_scope::cluster) acquire(warp, lane, own.seen_in_cluster);
        if (how.scope >= memory_scope::device) acquire(warp, lane, own.seen_in_grid);
      }
      if (how.order >= ordering::release) own.fenced.set(clocks_.before_thread(warp, lane), how.scope);
    }
    clocks_.tick();
  }

  /// After a release the caller must call `tick`.
  void apply(release_chains& chains, const narrow_chains& near, const step& now, const strong_access& done) {
    const access_kind& how = done.how;
    thread_state& own = state_of(done.warp, done.lane);
    if (how.reads && !how.discards_result) {
      happens_before* seen = &own.seen_in_block;
      const auto take = [&](const happens_before& before) {
        is_acquire(how) ? clocks_.acquire_for(done.warp, done.lane, before) : seen->join(before);
      };
      near.of_block.read(done.address, how.bytes, take);
      seen = &own.seen_in_cluster;
      if (near.of_cluster != nullptr && how.scope >= memory_scope::cluster)
        near.of_cluster->read(done.address, how.bytes, take);
      seen = &own.seen_in_grid;
      if (done.is_global && how.scope >= memory_scope::device) chains.for_all.read(done.address, how.bytes, take);
    }
    if (!how.writes) return;

    fenced_clocks released = own.fenced;
    if (is_release(how)) released.set(clocks_.before_thread(done.warp, done.lane), how.scope);
    if (is_unlock(own.lock, now, done)) {
      const strength covered = is_release(how) ? own.lock.acquired : own.lock.acquired_before_last_release;
      const happens_before& widest = covered == strength::weak ? released.for_block : released.for_all;
      if (covered != strength::everywhere && !widest.accesses.is_empty()) chains.unacquired_locks.note(clocks_);
      released.only_for_cluster = covered >= strength::within_cluster ? released.for_cluster() : happens_before();
      if (covered != strength::everywhere) released.for_all = {};
      if (covered == strength::weak) released.for_block = {};
      own.lock = {};
    } else if (how.compares && how.bytes <= 8) {
      own.lock = {done.address, value_of(now, 2, done), is_acquire(how) ? reach_of(how.scope) : strength::weak};
    } else if (own.lock.address == done.address) {
      own.lock = {};
    }
    chains.publish(clocks_, near, done, released, true);
  }

  /// For a relaxed arrival.
  [[nodiscard]] const fenced_clocks& fenced_by(unsigned warp, int lane) { return state_of(warp, lane).fenced; }

  /// For a relaxed wait on an mbarrier.
  void see(unsigned warp, int lane, const happens_before& before) { state_of(warp, lane).seen_in_block.join(before); }

  /// Whether an acquire by this thread, or by the first of its warp or block, would have ordered the access.
  [[nodiscard]] bool lacks_acquire(const access_record& earlier, unsigned earlier_lane, unsigned warp,
                                   unsigned lane) const {
    if (threads_.empty()) return false;
    for (const unsigned rank : {warp * warp_size + lane, warp * warp_size, 0U}) {
      const thread_state& each = threads_[rank];
      for (const happens_before* const seen : {&each.seen_in_block, &each.seen_in_cluster, &each.seen_in_grid}) {
        if (seen->holds(earlier, earlier_lane)) return true;
      }
    }
    return false;
  }

 private:
  struct thread_state {
    fenced_clocks fenced;
    // What its relaxed reads have seen, and a fence would acquire.
    happens_before seen_in_block;
    happens_before seen_in_cluster;
    happens_before seen_in_grid;
    lock_attempt lock;
  };

  [[nodiscard]] thread_state& state_of(unsigned warp, int lane) {
    threads_.resize(clocks_.warps.size() * warp_size);
    return threads_[warp * warp_size + static_cast<unsigned>(lane)];
  }

  void acquire(unsigned warp, int lane, happens_before& seen) {
    if (!seen.accesses.is_empty()) clocks_.acquire_for(warp, lane, seen);
    seen = {};
  }

  [[nodiscard]] static std::uint64_t value_of(const step& now, int operand, const strong_access& done) {
    return now.get_any(operand, done.lane) & ~std::uint64_t{0} >> (64 - 8 * done.how.bytes);
  }

  /// Whether it is a store or an exchange that puts back the value which the attempt expected.
  [[nodiscard]] static bool is_unlock(const lock_attempt& lock, const step& now, const strong_access& done) {
    const dependence what = now.instruction->data.kind;
    if (lock.address != done.address || done.how.bytes > 8) return false;
    if (what != dependence::transfers && what != dependence::atomic_exchange) return false;
    return value_of(now, what == dependence::transfers ? 1 : 2, done) == lock.unlocked_value;
  }

  block_clocks& clocks_;
  std::vector<thread_state> threads_;
};

}  // namespace ktest::detail::sim::tools::races
