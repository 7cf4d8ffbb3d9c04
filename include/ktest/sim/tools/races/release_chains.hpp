// The happens-before edges that pass through memory. They start at a release, or at a fence followed by a strong write.
// They end at a strong read of that value, directly or after any number of atomics. The reader needs no acquire.
#pragma once

#include <cstdint>
#include <unordered_map>

#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

inline void order_by_fence(block_clocks& clocks, unsigned warp, lane_mask lanes, memory_scope scope) {
  warp_clocks& own = clocks.change(warp);
  const lane_mask alike = own.accesses.has_pairs() || own.reads.has_pairs() ? 0 : lanes & ~own.has_own_clocks;
  for (const int lane : lanes_of{lanes & ~alike}) {
    const happens_before before = clocks.before_thread(warp, lane);
    own.own_clocks(lane).fenced.set(before, scope);
  }
  if (alike != 0) {
    joint_fence& last = own.last_fence;
    const lane_mask outdone = reach_of(scope) >= reach_of(last.scope) ? lanes : 0;
    for (const int lane : lanes_of{last.lanes & ~outdone}) last.add_to(own.own_clocks(lane).fenced, lane_bit[lane]);
    last = {alike, clocks.now, scope, thread_key(clocks.rank, warp, 0), clocks.before_warp(warp)};
  }
  clocks.has_fenced = true;
  clocks.last_published = clocks.now;
  clocks.tick();
}

[[nodiscard]] KTEST_DETAIL_INLINE bool is_release(const access_kind& how) {
  return how.writes && how.order >= ordering::release;
}

/// For each address, what a strong read of it acquires.
class released_places {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_empty() const { return sizes_ == 0; }

  void clear() {
    if (!is_empty()) *this = {};
  }

  /// Calls `take(const happens_before&)` for each release sequence that a read of these bytes sees.
  template <class Taker>
  void read(std::uint64_t address, std::uint64_t bytes, Taker take) const {
    for (const int power : lanes_of{sizes_}) {
      const std::uint64_t size = std::uint64_t{1} << power;
      for (std::uint64_t next = address & ~(size - 1); next < address + bytes; next += size) {
        if (const auto found = places_.find(next * 8 + static_cast<unsigned>(power)); found != places_.end())
          take(found->second.before);
      }
    }
  }

  /// A store starts a new release sequence, unless its own thread started the old one. An atomic continues the old one.
  void write(const access_kind& how, std::uint64_t address, std::uint64_t writer, const happens_before& before) {
    const std::uint64_t key = address * 8 + static_cast<unsigned>(__builtin_ctz(how.bytes));
    if (!how.reads && !is_empty()) {
      if (const auto old = places_.find(key); old != places_.end() && old->second.writer != writer) places_.erase(old);
    }
    if (before.accesses.is_empty()) return;
    sizes_ |= how.bytes;
    chain& place = places_[key];
    place.before.join(before);
    place.writer = writer;
  }

 private:
  struct chain {
    happens_before before;
    std::uint64_t writer;
  };

  std::unordered_map<std::uint64_t, chain> places_;  // by address and size
  std::uint32_t sizes_ = 0;                          // the access sizes that occur, or-ed together
};

/// The latest time at which each block did something. It serves only to choose the advice.
class latest_times {
 public:
  void note(const block_clocks& clocks) { times_[clocks.rank] = clocks.now; }

  [[nodiscard]] bool has_one_after(const access_record& earlier) const {
    const auto found = times_.find(earlier.block());
    return found != times_.end() && found->second >= earlier.time;
  }

 private:
  std::unordered_map<std::uint64_t, moment> times_;
};

/// One lane's strong access.
struct strong_access {
  const access_kind& how;
  unsigned warp;
  int lane;
  std::uint64_t address;
  bool is_global;
  bool is_remote;  // in the shared memory of another block
};

/// The release sequences whose scope is narrower than the grid.
struct narrow_chains {
  released_places& of_block;
  released_places* of_cluster;  // null in a cluster of one block
};

/// The release sequences of a grid.
struct release_chains {
  released_places for_all;
  latest_times narrow_releases;  // to memory that other blocks can read, but with a scope that leaves those out
  latest_times unacquired_locks;

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_affected_by(const block_clocks& clocks, const narrow_chains& near,
                                                        const access_kind& how) const {
    return !for_all.is_empty() || !near.of_block.is_empty() || (how.writes && (clocks.has_fenced || is_release(how))) ||
           (near.of_cluster != nullptr && !near.of_cluster->is_empty());
  }

  /// Acquires and releases. After a release the caller must call `tick`.
  __attribute__((noinline)) void apply(block_clocks& clocks, const narrow_chains& near, const strong_access& done) {
    const access_kind& how = done.how;
    if (how.reads && !how.discards_result) {
      const auto acquire = [&](const happens_before& before) { clocks.acquire_for(done.warp, done.lane, before); };
      near.of_block.read(done.address, how.bytes, acquire);
      if (near.of_cluster != nullptr) near.of_cluster->read(done.address, how.bytes, acquire);
      if (done.is_global) for_all.read(done.address, how.bytes, acquire);
    }
    if (!how.writes) return;
    if (!is_release(how)) return publish(clocks, near, done, clocks.fenced_by(done.warp, done.lane), false);
    fenced_clocks released;
    released.set(clocks.before_thread(done.warp, done.lane), how.scope);
    publish(clocks, near, done, released, false);
  }

  /// Unless `keeps_own`, the block may be left to read what is released to the grid.
  void publish(const block_clocks& clocks, const narrow_chains& near, const strong_access& done,
               const fenced_clocks& released, bool keeps_own) {
    const happens_before nothing;
    const std::uint64_t writer = thread_key(clocks.rank, done.warp, static_cast<unsigned>(done.lane));
    const happens_before& own = released.for_block;
    const auto write_wider = [&](released_places& places, const happens_before& wide, bool is_widest) {
      places.write(done.how, done.address, writer, wide);
      const bool is_less =
          wide.accesses.at(writer) < own.accesses.at(writer) || (wide.accesses.is_empty() && !own.accesses.is_empty());
      if (is_widest && is_less) narrow_releases.note(clocks);
    };
    const happens_before& wide = done.is_global && done.how.scope >= memory_scope::device ? released.for_all : nothing;
    if (done.is_global) write_wider(for_all, wide, true);
    if (near.of_cluster != nullptr)
      write_wider(*near.of_cluster, done.how.scope != memory_scope::block ? released.for_cluster() : nothing,
                  done.is_remote);
    near.of_block.write(done.how, done.address, writer,
                        !keeps_own && wide.accesses.is_same_as(own.accesses) ? nothing : own);
  }
};

}  // namespace ktest::detail::sim::tools::races
