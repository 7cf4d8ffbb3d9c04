// An operation in a stream or a graph, and the happens-before order of all of them.
//
// Operations are sorted into chains, in each of which one happens before the next. A vector clock has an entry for each
// chain rather than for each stream, so graph nodes need no special case, and the clocks stay as short as the program
// is parallel. What the host has waited for happens before everything that follows, so clocks leave it out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ktest/sim/model/kernel.hpp>
#include <ktest/sim/tools/report/host_stack.hpp>

namespace ktest::detail::sim::tools::streams {

struct position {
  std::uint32_t chain = 0;
  std::uint64_t sequence = 0;  // from 1, in the order in which operations start; 0 until then
};

/// Sorted by chain.
using vector_clock = std::vector<position>;

struct stream_label {
  enum class kind : std::uint8_t { legacy, per_thread, blocking, non_blocking };

  kind what = kind::legacy;
  std::uint64_t ordinal = 0;  // from 1, among the created streams or among the per-thread ones
};

struct operation;
using operation_pointer = std::shared_ptr<operation>;

struct operation {
  // What the device says about it.
  stream_label stream{};
  std::shared_ptr<const report::host_stack> queued_at{};
  std::shared_ptr<const report::host_stack> graph_launch{};  // null outside graphs
  std::string kernel_name{};                                 // empty unless it is a kernel
  std::weak_ptr<const model::kernel> kernel{};               // expires with its module
  std::vector<operation_pointer> predecessors{};             // until it starts
  operation_pointer overlapped{};  // the kernel that a programmatic dependent launch may overlap, until it ends
  bool follows_all = false;        // every operation so far is a predecessor

  /// What the host knows to be complete once the call that queued this has returned.
  enum class awaited : std::uint8_t { nothing, predecessors, itself } by_call = awaited::nothing;

  position at{};
  vector_clock before{};  // without itself
  bool is_running = false;
  bool has_triggered = false;       // it has executed griddepcontrol.launch_dependents
  bool has_fenced = false;          // it has executed a fence or a release
  bool has_published = false;       // and then a strong write, whose reader is ordered after the whole operation
  bool has_signalled_host = false;  // by a strong write, so the host may know that its reads are done
  std::uint64_t reported_with = 0;  // the sequence of the latest operation that has a finding with it

  [[nodiscard]] bool is_kernel() const { return !kernel_name.empty(); }
};

class timeline {
 public:
  /// Whether the host has waited for it.
  [[nodiscard]] bool is_complete(position at) const {
    return at.sequence != 0 && at.sequence <= chains_[at.chain].awaited;
  }

  /// Whether the host has waited for it, or a host function has run after it.
  [[nodiscard]] bool is_known_to_host(position at) const {
    return is_complete(at) || (at.sequence != 0 && at.sequence <= chains_[at.chain].signalled);
  }

  [[nodiscard]] bool happens_before(position at, const operation& later) const {
    if (at.sequence == 0) return false;
    const auto is_lower = [](const position& entry, std::uint32_t chain) { return entry.chain < chain; };
    const auto entry = std::lower_bound(later.before.begin(), later.before.end(), at.chain, is_lower);
    return (entry != later.before.end() && entry->chain == at.chain && entry->sequence >= at.sequence) ||
           is_complete(at);
  }

  [[nodiscard]] bool is_idle() const { return free_chains_.size() == chains_.size(); }

  /// Its predecessors must have started.
  void start(operation& next) {
    if (next.follows_all) next.before = everything();
    for (const operation_pointer& each : next.predecessors) join(next.before, through(*each));
    next.predecessors = {};
    next.at = {chain_after(next.before), ++count_};
    chains_[next.at.chain].last = count_;
  }

  /// The operation, and all that happens before it.
  [[nodiscard]] vector_clock through(const operation& last) const {
    vector_clock all = last.before;
    join(all, {last.at});
    return all;
  }

  [[nodiscard]] vector_clock everything() const {
    vector_clock all;
    for (std::uint32_t index = 0; index < chains_.size() && !is_idle(); ++index) {
      if (chains_[index].last != chains_[index].awaited) all.push_back({index, chains_[index].last});
    }
    return all;
  }

  void join(vector_clock& into, const vector_clock& other) const {
    vector_clock joined;
    joined.reserve(into.size() + other.size());
    const position* one = into.data();
    const position* two = other.data();
    const position* const one_end = one + into.size();
    const position* const two_end = two + other.size();
    while (one != one_end || two != two_end) {
      const position next = two == two_end || (one != one_end && one->chain <= two->chain) ? *one++ : *two++;
      if (is_complete(next)) continue;
      if (joined.empty() || joined.back().chain != next.chain) joined.push_back(next);
      joined.back().sequence = std::max(joined.back().sequence, next.sequence);
    }
    into.swap(joined);
  }

  /// The host has waited for these.
  void complete(const vector_clock& awaited) {
    for (const position& each : awaited) {
      if (is_complete(each)) continue;
      chains_[each.chain].awaited = each.sequence;
      if (chains_[each.chain].last == each.sequence) free_chains_.push_back(each.chain);
    }
  }

  /// A host function runs after these.
  void signal(const vector_clock& ended) {
    for (const position& each : ended) {
      chains_[each.chain].signalled = std::max(chains_[each.chain].signalled, each.sequence);
    }
  }

 private:
  struct chain {
    std::uint64_t last = 0;
    std::uint64_t awaited = 0;
    std::uint64_t signalled = 0;
  };

  /// A chain whose last operation happens before whatever has this clock.
  [[nodiscard]] std::uint32_t chain_after(const vector_clock& before) {
    for (const position& each : before) {
      if (chains_[each.chain].last == each.sequence) return each.chain;
    }
    if (free_chains_.empty()) {
      chains_.emplace_back();
      return static_cast<std::uint32_t>(chains_.size() - 1);
    }
    const std::uint32_t reused = free_chains_.back();
    free_chains_.pop_back();
    return reused;
  }

  std::vector<chain> chains_;
  std::vector<std::uint32_t> free_chains_;  // the host has waited for all of their operations
  std::uint64_t count_ = 0;
};

}  // namespace ktest::detail::sim::tools::streams
