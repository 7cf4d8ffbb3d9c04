// Collects the facts of two operations that nothing orders. Each pair has one finding, since one wait cures it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/tools/report/host_lines.hpp>
#include <ktest/sim/tools/streams/recorder.hpp>

namespace ktest::detail::sim::tools::streams {

[[nodiscard]] inline std::string name_of(stream_label stream) {
  const std::string ordinal = std::to_string(stream.ordinal);
  switch (stream.what) {
    case stream_label::kind::legacy: break;
    case stream_label::kind::per_thread: return "per-thread default stream " + ordinal;
    case stream_label::kind::blocking: return "stream " + ordinal;
    case stream_label::kind::non_blocking: return "non-blocking stream " + ordinal;
  }
  return "the legacy default stream";
}

[[nodiscard]] inline const char* action_of(use how) {
  return how == use::atomic_update ? "atomic update" : writes(how) ? "write" : "read";
}

/// One operation's part in a finding.
struct party {
  operation* by;
  const char* action;
  site_number site = 0;
  const events::access* event = nullptr;

  [[nodiscard]] static party of(const footprint& done, std::uint64_t offset) {
    return {done.by.get(), action_of(done.how), done.sites[line_of(offset)]};
  }
};

class finding_list {
 public:
  explicit finding_list(report::host_lines& lines) : lines_(lines) {}

  /// `later` has no position if it is a call of the host's that is in no stream.
  void add(finding_kind kind, const allocation& home, std::uint64_t offset, const party& later, const party& earlier) {
    const std::uint64_t sequence = later.by->at.sequence;
    if ((sequence != 0 && std::exchange(earlier.by->reported_with, sequence) == sequence) ||
        found_.size() >= most_at_once)
      return;
    finding& found = begin(kind, home, offset);
    describe(found, later);
    describe(found, earlier);
    found.wait = wait_between(*later.by, *earlier.by);
    if (sequence == 0) found.operations.front().stream.clear();
  }

  void add_host_race(const allocation& home, std::uint64_t offset, use how, std::uint64_t instruction,
                     const footprint& earlier) {
    constexpr std::uint64_t host = UINT64_MAX;
    if (std::exchange(earlier.by->reported_with, host) == host || found_.size() >= most_at_once) return;
    finding& found = begin(finding_kind::data_race, home, offset);
    void* const as_return_address = reinterpret_cast<void*>(instruction + 1);  // NOLINT(performance-no-int-to-ptr)
    const stack_entry line = instruction != 0 ? lines_.find({"", 1, {as_return_address}}) : stack_entry{};
    found.operations.push_back({"", "", "", line});
    found.accesses.push_back({{}, {}, {{line}}, action_of(how)});
    describe(found, party::of(earlier, offset));
    found.wait = missing_wait::by_host;
  }

  [[nodiscard]] std::vector<finding> take() { return std::exchange(found_, {}); }

 private:
  /// An operation may race with thousands, which mostly come from the same few lines.
  static constexpr std::size_t most_at_once = 16;

  finding& begin(finding_kind kind, const allocation& home, std::uint64_t offset) {
    found_.push_back({kind, ""});
    const std::uint64_t address = home.whole.address + offset;
    found_.back().place = {address, home.name, static_cast<std::int64_t>(address - home.usable.address)};
    return found_.back();
  }

  [[nodiscard]] static missing_wait wait_between(const operation& later, const operation& earlier) {
    using kind = stream_label::kind;
    const auto either_is = [&](kind one) { return later.stream.what == one || earlier.stream.what == one; };
    if (later.at.sequence == 0) return missing_wait::by_host;
    if (later.overlapped.get() == &earlier) return missing_wait::grid_dependency;
    if (later.graph_launch && later.graph_launch == earlier.graph_launch) return missing_wait::graph_edge;
    return either_is(kind::legacy) && either_is(kind::non_blocking) ? missing_wait::with_legacy_stream
                                                                    : missing_wait::by_stream;
  }

  /// Findings are merged and suppressed by a kernel's line, or else by the host's.
  void describe(finding& found, const party& one) {
    const operation& by = *one.by;
    operation_side side{by.queued_at->call, by.kernel_name, name_of(by.stream),
                        lines_.find(*by.queued_at, by.kernel_name)};
    side.is_graph_node = by.graph_launch != nullptr;
    if (side.is_graph_node) side.launched_at = lines_.find(*by.graph_launch);
    if (side.is_graph_node && !by.is_kernel()) side.call = "the node from " + side.call;

    thread_action done{{}, {}, {{side.queued_at}}, one.action};
    if (by.is_kernel()) done.where.entries = {{by.kernel_name, "", 0, false, true}};
    if (const auto code = by.kernel.lock(); code && one.site != 0)
      done.where = site_table::of(*code).backtrace_of(one.site);
    if (done.where.statement.empty() || !by.is_kernel())
      done.where.entries.push_back(by.is_kernel() ? side.queued_at : stack_entry{by.queued_at->call});
    for (const int lane : lanes_of{one.event != nullptr ? one.event->batch.offsets.lanes : 0}) {
      const access_batch& batch = one.event->batch;
      if (side.has_thread || found.place.address - (batch.target.address + batch.offsets.of[lane]) >= one.event->bytes)
        continue;
      const warp_state& warp = *one.event->now.warp;
      side.has_thread = true;
      done.block = warp.block->id;
      done.thread = thread_index(*warp.grid, warp.index, lane);
    }
    found.operations.push_back(side);
    found.accesses.push_back(done);
  }

  report::host_lines& lines_;
  std::vector<finding> found_;
};

}  // namespace ktest::detail::sim::tools::streams
