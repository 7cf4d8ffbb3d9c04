// A site is an instruction of a kernel together with the chain of calls that led to it. Each has a 32-bit number, so a
// tool can remember cheaply where something happened, and ask for the backtrace later.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/sim/model/access.hpp>

namespace ktest::detail::sim::model {

using site_number = std::uint32_t;  // from 1

[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

/// The sites of one kernel. The numbers stay the same from launch to launch.
class site_table {
 public:
  [[nodiscard]] static site_table& of(const kernel& entry);

  [[nodiscard]] KTEST_DETAIL_INLINE site_number number_of(call_frame& frame, const instruction& at) {
    if (frame.first_site == 0) frame.first_site = frame.caller == nullptr && !calls_.empty() ? 1 : first_site_of(frame);
    return frame.first_site + static_cast<site_number>(&at - frame.body->instructions.data());
  }

  [[nodiscard]] KTEST_DETAIL_INLINE site_number number_of(const step& now) {
    return number_of(*now.warp->frame, *now.instruction);
  }

  /// The first site with the same place in the source and the same callers. The copies of an unrolled loop share one.
  [[nodiscard]] KTEST_DETAIL_INLINE site_number source_site(site_number number) {
    if (number >= source_sites_.size()) find_source_sites();
    return source_sites_[number];
  }

  [[nodiscard]] backtrace backtrace_of(site_number number) const;
  /// Whether the instruction, or a call that leads to it, is in a loop.
  [[nodiscard]] bool is_in_loop(site_number number) const;

 private:
  /// Recursion makes ever new chains of calls. Beyond these limits a call is remembered without its callers.
  static constexpr int deepest = 48;
  static constexpr std::size_t most_calls = 1 << 16;
  static constexpr site_number most_sites = 1 << 29;

  /// One chain of calls. Its innermost function's instructions have the numbers from `first` on.
  struct call_chain {
    const function* callee;
    site_number called_at;  // 0 for the kernel
    site_number first;
  };

  [[nodiscard]] __attribute__((noinline)) site_number first_site_of(const call_frame& frame) {
    const bool has_caller = frame.caller != nullptr && frame.depth <= deepest;
    site_number called_at = has_caller ? number_of(*frame.caller, *frame.call) : 0;
    const auto callee = static_cast<std::uint32_t>(frame.callee->self->address);
    if (const auto known = firsts_.find(pair_key(called_at, callee)); known != firsts_.end()) return known->second;
    if (calls_.size() >= most_calls || next_ >= most_sites) called_at = 0;
    site_number& first = firsts_[pair_key(called_at, callee)];
    if (first != 0) return first;
    calls_.push_back({frame.callee, called_at, next_});
    first = next_;
    next_ += static_cast<site_number>(frame.body->instructions.size());
    return first;
  }

  void find_source_sites();

  std::vector<site_number> source_sites_;
  std::vector<call_chain> calls_;  // the kernel's own comes first
  site_number next_ = 1;
  std::unordered_map<std::uint64_t, std::uint32_t> firsts_;  // by the calling site and the callee
};

/// A lane of the warp at an instruction, with its backtrace.
[[nodiscard]] thread_action action_of(const warp_state& warp, int lane, const call_frame& frame, const instruction& at);

/// Where a lane's access begins.
[[nodiscard]] memory_place place_of(const warp_state& warp, const access_batch& batch, int lane);

/// The statement's opcode with its modifiers, such as "ld.global.f32". Empty at a function's end.
[[nodiscard]] inline std::string_view opcode_of(const step& now) {
  const std::vector<ptx::statement>& body = now.warp->frame->callee->source().body;
  return now.instruction->statement < body.size() ? body[now.instruction->statement].name : "";
}

/// "the shared variable sums", and with distributed shared memory " in rank 1 of the cluster".
[[nodiscard]] std::string name_of(const grid_state& grid, const shared_variable& variable, std::uint32_t cluster_rank);

}  // namespace ktest::detail::sim::model
