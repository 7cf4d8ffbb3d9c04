// Which threads of a block have read which strong writes.
//
// A strong write happens before a strong load that reads it, even without a fence. So a thread may wait for a flag, and
// then treat the flag as plain memory. Only writes that nothing else orders are recorded here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include <ktest/sim/tools/races/block_clocks.hpp>
#include <ktest/sim/tools/races/shadow_memory.hpp>

namespace ktest::detail::sim::tools::races {

/// One thread's write to one word.
struct word_write {
  const shadow_memory* memory;
  std::uint64_t word;
  access_record what;
  unsigned lane;

  [[nodiscard]] bool operator<(const word_write& other) const {
    if (word != other.word) return word < other.word;
    if (memory != other.memory)
      return reinterpret_cast<std::uintptr_t>(memory) < reinterpret_cast<std::uintptr_t>(other.memory);
    if (what.key(lane) != other.what.key(other.lane)) return what.key(lane) < other.what.key(other.lane);
    return what.site != other.what.site ? what.site < other.what.site : what.time < other.what.time;
  }
};

class observed_writes {
 public:
  [[nodiscard]] bool is_empty() const { return loads_.empty(); }
  void clear() { loads_.clear(); }

  /// Only a thread's first load of a write matters.
  __attribute__((noinline)) void note(const word_write& acquired, const access_record& load, unsigned lane) {
    std::vector<warp_load>& all = loads_[acquired];
    const auto has_it = [&](const warp_load& each) {
      return each.what.warp() == load.warp() && has_lane(each.lanes, static_cast<int>(lane));
    };
    if (std::any_of(all.begin(), all.end(), has_it)) return;
    if (all.empty() || !(all.back().what == load)) all.push_back({load, 0});
    all.back().lanes |= lane_bit[lane];
  }

  /// Whether some load of that write happens before this thread.
  [[nodiscard]] __attribute__((noinline)) bool order(const word_write& earlier, const block_clocks& clocks,
                                                     unsigned warp, unsigned lane) const {
    const auto found = loads_.find(earlier);
    if (found == loads_.end()) return false;
    for (const warp_load& each : found->second) {
      for (const int loader : lanes_of{each.lanes}) {
        if (clocks.orders(each.what, static_cast<unsigned>(loader), warp, lane)) return true;
      }
    }
    return false;
  }

 private:
  struct warp_load {
    access_record what;
    lane_mask lanes;
  };

  std::map<word_write, std::vector<warp_load>> loads_;
};

}  // namespace ktest::detail::sim::tools::races
