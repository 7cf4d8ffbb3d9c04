// Proves that a grid will never end. The simulator is deterministic, so a state that repeats once repeats for ever.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/execution/failures.hpp>
#include <ktest/sim/execution/state_hash.hpp>

namespace ktest::detail::sim::execution {

inline void add_block(state_hash& state, const block_state& block) {
  state.add(block.barriers.data(), sizeof block.barriers);
  state.add(block.passes);
  state.add(std::uint64_t{block.cluster_arrivals} << 32 | block.cluster_passes);
  for (const warp_state& warp : block.warps) {
    state.add(warp.long_slices);
    for (const path& lanes : warp.paths) state.add(lanes);
    for (const std::unique_ptr<call_frame>& call : warp.frames) {
      if (call->lanes != 0) state.add(*call);
    }
  }
}

/// A hash of everything, apart from memory, that decides what these clusters do next.
[[nodiscard]] inline std::uint64_t fingerprint(const cluster_list& clusters) {
  state_hash state;
  for (const std::unique_ptr<cluster_state>& each : clusters) {
    for (const std::unique_ptr<block_state>& block : each->blocks) add_block(state, *block);
  }
  return state.value;
}

/// Looks for a cycle in the registers with Brent's algorithm. That is cheap, and almost never finds one in a kernel
/// that makes progress. Only then does it log memory writes, for one more period.
class cycle_detector {
 public:
  explicit cycle_detector(write_log& writes) : writes_(writes) {}

  /// Call it when a block has started or finished.
  void forget() {
    rounds_ = since_checkpoint_ = period_ = 0;
    writes_.close();
  }

  [[nodiscard]] bool is_watching() const { return period_ != 0; }

  /// Checks one more period from here, after `repeats` has returned true.
  void check_again() {
    period_ = proven_period_;
    since_checkpoint_ = 0;
    writes_.open();
  }

  /// Call it after each round, in which every block has had a time slice.
  [[nodiscard]] bool repeats(const cluster_list& clusters) {
    ++since_checkpoint_;
    if (is_watching()) {
      if (since_checkpoint_ < period_) return false;
      proven_period_ = std::exchange(period_, 0);
      const bool is_proven = writes_.shows_no_change() && fingerprint(clusters) == checkpoint_;
      writes_.close();
      has_checkpoint_ = false;
      return is_proven;
    }
    constexpr std::uint64_t first_checkpoint = 2;
    if (++rounds_ < first_checkpoint) {
      has_checkpoint_ = false;
    } else if ((rounds_ & (rounds_ - 1)) == 0) {
      checkpoint_ = fingerprint(clusters);
      has_checkpoint_ = true;
      since_checkpoint_ = 0;
    } else if (has_checkpoint_ && since_checkpoint_ <= longest_period && fingerprint(clusters) == checkpoint_) {
      proven_period_ = since_checkpoint_;
      check_again();
    }
    return false;
  }

 private:
  static constexpr std::uint64_t longest_period = 256;

  write_log& writes_;
  std::uint64_t rounds_ = 0;
  std::uint64_t checkpoint_ = 0;
  bool has_checkpoint_ = false;
  std::uint64_t since_checkpoint_ = 0;
  std::uint64_t period_ = 0;  // for which memory is being logged; otherwise 0
  std::uint64_t proven_period_ = 0;
};

}  // namespace ktest::detail::sim::execution
