// Seeded thread schedules: orders of blocks, warps and lanes that PTX allows.
//
// Every choice depends only on the seed, on the launch's number and on the block's own state. So a seed replays the
// same schedule, and a state that repeats once repeats for ever, which the deadlock detector relies on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <ktest/sim/execution/interpreter.hpp>
#include <ktest/sim/execution/state_hash.hpp>

namespace ktest::detail::sim::execution {

enum class direction : std::uint8_t { rising, falling, random };
enum class lane_parts : std::uint8_t { whole_warp, two_parts, single_lanes };

struct schedule_style {
  direction order;
  lane_parts parts;
};

/// Seeds 1 and 2 find most code that relies on lockstep. Only the random orders preempt a thread that could go on.
[[nodiscard]] inline schedule_style style_of(std::uint64_t seed) {
  if (seed == 0) return {direction::rising, lane_parts::whole_warp};
  if (seed <= 2) return {seed == 1 ? direction::falling : direction::rising, lane_parts::single_lanes};
  return {direction::random, static_cast<lane_parts>(seed % 3)};
}

[[nodiscard]] inline std::uint64_t mixed(std::uint64_t key, std::uint64_t salt) {
  state_hash result;
  for (const std::uint64_t word : {key, salt, ~key}) result.add(word);
  return result.value;
}

/// The key for the next launch of a kernel. Each kernel is counted apart, so that other kernels change nothing.
[[nodiscard]] inline std::uint64_t next_schedule_key(device_state& device, const kernel& entry) {
  const settings& asked = device.asked;
  if (style_of(asked.seed).order != direction::random) return asked.seed;
  const std::uint64_t number = asked.salt + device.launch_counts[entry.serial]++;
  return number == 0 ? asked.seed : mixed(asked.seed, number);
}

/// The lane of a warp, or the warp of a block, that comes at this position of an order.
[[nodiscard]] inline unsigned at_position(direction order, std::uint64_t key, unsigned position) {
  if (order != direction::random) return order == direction::rising ? position : 31 - position;
  return static_cast<unsigned>(((position * (key | 1) + (key >> 8)) ^ (key >> 16)) % 32);
}

/// The block of a cluster that comes at this position of a pass.
[[nodiscard]] inline block_state& block_at_position(const cluster_state& cluster, std::uint64_t seed,
                                                    std::size_t position) {
  const block_state& first = *cluster.blocks.front();
  const std::size_t count = cluster.blocks.size();
  if (style_of(seed).order == direction::falling) position = count - 1 - position;
  if (style_of(seed).order == direction::random)
    position = (position + mixed(first.warps.front().grid->schedule_key, first.rank) % count) % count;
  return *cluster.blocks[position];
}

/// The order in which blocks start, or whole clusters. They are shuffled only within a batch that the device can hold
/// at once: CUB's scans, like much other code, wait for blocks with a lower index, and every GPU has started those.
class block_order {
 public:
  block_order(std::uint64_t seed, std::uint64_t key, std::uint64_t blocks, std::size_t resident)
      : seed_(seed),
        key_(key),
        blocks_(blocks),
        batch_size_(seed == 0 ? 1 : std::clamp<std::size_t>(resident, 1, widest_batch)) {}

  /// This many blocks may have to be resident before the first of them can finish.
  [[nodiscard]] std::size_t batch_size() const { return batch_size_; }

  /// How many blocks are interleaved even if none of them waits.
  [[nodiscard]] std::size_t least_resident() const {
    return style_of(seed_).order == direction::random ? 2 + mixed(key_, 0) % 3 : 1;
  }

  /// The rank of the block that starts at this position. Ask for the positions in rising order.
  [[nodiscard]] std::uint64_t rank_at(std::uint64_t position) {
    if (seed_ == 0) return position;
    if (position % batch_size_ == 0) begin_batch(position);
    return batch_[position % batch_size_];
  }

 private:
  static constexpr std::size_t widest_batch = 128;  // a chain of waiting blocks takes quadratic time

  void begin_batch(std::uint64_t first) {
    batch_.resize(std::min<std::uint64_t>(batch_size_, blocks_ - first));
    std::iota(batch_.begin(), batch_.end(), first);
    const direction order = style_of(seed_).order;
    if (order == direction::falling) std::reverse(batch_.begin(), batch_.end());
    // std::shuffle differs from one library to the next.
    for (std::size_t left = batch_.size(); order == direction::random && left > 1; --left) {
      std::swap(batch_[left - 1], batch_[mixed(key_, first + left) % left]);
    }
  }

  std::uint64_t seed_;
  std::uint64_t key_;
  std::uint64_t blocks_;
  std::size_t batch_size_;
  std::vector<std::uint64_t> batch_;
};

/// After 256 passes a block's order stops changing, and no thread is preempted.
[[nodiscard]] inline bool is_varying(const block_state& block, std::uint64_t seed) {
  return style_of(seed).order == direction::random && block.passes < 256;
}

/// How many passes over its warps a block gets before another block runs. Few at first, or the blocks of a short kernel
/// would never overlap.
[[nodiscard]] inline int passes_per_slice(const block_state& block, std::uint64_t seed) {
  return is_varying(block, seed) && block.passes < 32 ? 1 : 16;
}

/// Runs only the chosen lanes for a time slice. Whether any of them ran.
inline bool run_lanes(warp_state& warp, lane_mask chosen) {
  bool can_run = false;
  for (std::size_t index = 0, end = warp.paths.size(); index < end; ++index) {
    if (warp.paths[index].state > path::status::yielded) continue;
    warp.paths[index].state = path::status::yielded;
    if ((warp.paths[index].lanes & chosen) == 0) continue;
    warp.paths[split(warp, index, warp.paths[index].lanes & chosen)].state = path::status::runnable;
    can_run = true;
  }
  if (!can_run) return false;
  warp.long_slices = slices_before_yield;  // yield at once, since all parts of the warp share this counter
  run_time_slice(warp);
  warp.is_over_budget = false;
  merge_paths(warp);
  return true;
}

/// Gives every lane of a block one time slice. Returns whether any ran, and raises `most` to their wait state.
inline bool run_seeded_pass(block_state& block, std::uint64_t seed, wait_state& most) {
  constexpr unsigned longest_slice = 24;
  const schedule_style how = style_of(seed);
  const bool varies = is_varying(block, seed);
  block.passes += varies ? 1 : 0;
  const std::uint64_t pass_key = mixed(mixed(block.warps.front().grid->schedule_key, block.rank), block.passes);
  const unsigned parts = how.parts == lane_parts::single_lanes ? warp_size : how.parts == lane_parts::two_parts ? 2 : 1;

  bool has_run = false;
  for (unsigned position = 0; position < 32; ++position) {
    const unsigned index = at_position(how.order, pass_key, position);
    if ((block.live_warps >> index & 1) == 0) continue;
    warp_state& next = block.warps[index];
    const std::uint64_t key = mixed(pass_key, index);
    const lane_mask first_part = parts == 1 ? all_lanes : static_cast<lane_mask>(key >> 32);
    for (unsigned part = 0; part < parts && !next.is_at_barrier; ++part) {
      next.instruction_limit = varies ? 1 + mixed(key, part) % longest_slice : 0;
      const lane_mask lanes = parts == warp_size ? lane_bit[at_position(how.order, key, part)]
                              : part == 0        ? first_part
                                                 : ~first_part;
      if (!run_lanes(next, lanes)) continue;
      has_run = true;
      most = std::max(most, next.waiting);
    }
  }
  return has_run;
}

}  // namespace ktest::detail::sim::execution
