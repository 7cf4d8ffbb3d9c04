// The happens-before edges that pass through memory. They start at a release, or at a fence followed by a strong write.
// They end at a strong read of that value, directly or after any number of atomics. The reader needs no acquire.
#pragma once

#include <cstdint>
#include <unordered_map>

#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

inline void order_by_fence(block_clocks& clocks, unsigned warp, lane_mask lanes, memory_scope scope) {
  warp_clocks& own = clocks.change(warp);
  const bool is_for_all = scope != memory_scope::block;
  const lane_mask alike = own.accesses.has_pairs() || own.reads.has_pairs() ? 0 : lanes & ~own.has_own_clocks;
  for (const int lane : lanes_of{lanes & ~alike}) {
    const happens_before before = clocks.before_thread(warp, lane);
    own.own_clocks(lane).fenced_for_block = before;
    if (is_for_all) own.own_clocks(lane).fenced_for_all = before;
  }
  if (alike != 0) {
    joint_fence& last = own.last_fence;
    const lane_mask outdone = is_for_all || !last.is_for_all ? lanes : 0;
    for (const int lane : lanes_of{last.lanes & ~outdone}) last.add_to(own.own_clocks(lane), lane_bit[lane]);
    last = {alike, clocks.now, is_for_all, thread_key(clocks.rank, warp, 0), clocks.before_warp(warp)};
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

  void acquire(block_clocks& clocks, unsigned warp, int lane, std::uint64_t address, std::uint64_t bytes) const {
    for (const int power : lanes_of{sizes_}) {
      const std::uint64_t size = std::uint64_t{1} << power;
      for (std::uint64_t next = address & ~(size - 1); next < address + bytes; next += size) {
        if (const auto found = places_.find(next * 8 + static_cast<unsigned>(power)); found != places_.end())
          clocks.acquire_for(warp, lane, found->second.before);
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

/// The release sequences of a grid. Those with block scope are kept by their block.
class release_chains {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_affected_by(const block_clocks& clocks, const released_places& own,
                                                        const access_kind& how) const {
    return !for_all_.is_empty() || !own.is_empty() || (how.writes && (clocks.has_fenced || is_release(how)));
  }

  /// Acquires and releases for one lane's strong access. After a release the caller must call `tick`.
  __attribute__((noinline)) void apply(block_clocks& clocks, released_places& own, unsigned warp, int lane,
                                       const access_kind& how, std::uint64_t address, bool is_global) {
    if (how.reads && !how.discards_result) {
      own.acquire(clocks, warp, lane, address, how.bytes);
      if (is_global) for_all_.acquire(clocks, warp, lane, address, how.bytes);
    }
    if (!how.writes) return;
    const bool releases = is_release(how);
    const thread_clocks fenced = releases ? thread_clocks{} : clocks.clocks_of(warp, lane);
    happens_before near = releases ? clocks.before_thread(warp, lane) : fenced.fenced_for_block;
    const std::uint64_t writer = thread_key(clocks.rank, warp, static_cast<unsigned>(lane));
    if (is_global) {
      happens_before far;
      if (how.scope != memory_scope::block) far = releases ? near : fenced.fenced_for_all;
      for_all_.write(how, address, writer, far);
      if (far.accesses.at(writer) < near.accesses.at(writer) || (far.accesses.is_empty() && !near.accesses.is_empty()))
        narrow_releases_[clocks.rank] = clocks.now;
      if (far.accesses.is_same_as(near.accesses)) near = {};
    }
    own.write(how, address, writer, near);
  }

  /// Whether the access was released through global memory, but only with block scope.
  [[nodiscard]] bool kept_within_block(const access_record& earlier) const {
    const auto found = narrow_releases_.find(earlier.block());
    return found != narrow_releases_.end() && found->second >= earlier.time;
  }

 private:
  released_places for_all_;
  std::unordered_map<std::uint64_t, moment> narrow_releases_;  // the time of the latest one in each block
};

}  // namespace ktest::detail::sim::tools::races
