// The checker of races between streams and with the host, as a device sees it. The device tells it when operations
// run, what copies access, and what the host waits for.
//
// All host threads count as one, since the simulator cannot see how they synchronize.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/tools/queries.hpp>
#include <ktest/sim/tools/streams/host_watch.hpp>

namespace ktest::detail::sim::tools::streams {

class checker : listener {
 public:
  checker(device_state& device, report::host_lines& lines)
      : device_(device), records_(stream_recorder(device)), found_(lines), host_(device.memory, records_, found_) {
    records_.listening = this;
  }

  [[nodiscard]] bool is_on() const { return device_.asked.wanted.race; }
  [[nodiscard]] bool is_strict() const { return device_.asked.wanted.strict; }

  /// The operation starts, or goes on. Its predecessors have ended.
  void begin_run(const operation_pointer& next) {
    if (next->at.sequence == 0) records_.order.start(*next);
    // With no trigger the next kernel starts only once all blocks have exited. PTX does not promise that it then sees
    // their writes, but CUB's merge sort relies on that.
    if (next->overlapped && !next->overlapped->has_triggered && !is_strict()) next->overlapped = nullptr;
    next->is_running = true;
    records_.begin_run(next, is_strict());
    // The search for deadlocks reads memory without announcing it.
    if (host_.is_watching()) page_traps::instance().ignored_thread = ignored_thread_ = ::syscall(SYS_gettid);
  }

  void end_run(bool has_ended) {
    const operation_pointer last = records_.running();
    records_.end_run();
    if (std::exchange(ignored_thread_, 0) != 0) page_traps::instance().ignored_thread = 0;
    if (has_ended) {
      last->is_running = false;
      last->overlapped = nullptr;
      if (last->by_call == operation::awaited::itself) return await(*last);
      if (last->by_call == operation::awaited::predecessors) return complete(last->before, true);
    }
    host_.resume();
  }

  /// For the running copy or fill, before it accesses these bytes.
  void access(const allocation& home, const std::byte* first, std::uint64_t bytes, use how) {
    if (records_.running())
      records_.access_range(home, static_cast<std::uint64_t>(first - home.whole.bytes), bytes, how);
  }

  /// Only operations that come after this one may use the memory.
  void allocate(const allocation& fresh, const operation_pointer& by) {
    if (by) records_.shadow_of(fresh).allocated_by = by;
  }

  /// For a release that does not wait for the device: every use of the memory must happen before it.
  void check_release(const allocation& gone, operation& by) {
    allocation_shadow* const shadow = records_.find_shadow(gone);
    if (shadow == nullptr) return;
    bool is_reported = false;
    const auto check = [&](const party& earlier, std::uint64_t offset) {
      if (records_.order.happens_before(earlier.by->at, by) || std::exchange(is_reported, true)) return;
      found_.add(finding_kind::use_after_free, gone, offset, {&by, "release"}, earlier);
    };
    shadow->pages.for_each([&](const shadow_page& page, std::uint64_t start) {
      for (const std::unique_ptr<footprint>& each : page.footprints) {
        const auto line = static_cast<unsigned>(__builtin_ctzll(each->lines));
        const std::uint64_t offset =
            start + line * line_bytes + static_cast<unsigned>(__builtin_ctzll(each->bytes[line]));
        check(party::of(*each, offset), offset);
      }
    });
    if (shadow->allocated_by) check({shadow->allocated_by.get(), "allocation"}, 0);
  }

  /// Comes before any release.
  void forget(const allocation& gone) {
    host_.suspend(gone.whole);
    records_.forget(gone);
  }

  /// The host has waited for the operation, which has ended.
  void await(const operation& last) { complete(records_.order.through(last), true); }
  void await_all() { complete(records_.order.everything(), true); }

  /// A host function may tell any host thread that its predecessors are complete.
  void enter_host_function() {
    if (!records_.running()) return;
    const vector_clock& ended = records_.running()->before;
    host_.suspend(ended, true);
    records_.order.signal(ended);
    if (!is_strict()) records_.order.join(signalled_, ended);
    host_.resume();
  }

  /// Such a thread may queue work once it has been told. Work that was queued before, such as another branch of the
  /// same graph, gains no order from that.
  void end_round() {
    if (!signalled_.empty()) complete(std::exchange(signalled_, {}), true);
  }

  /// Checks the host's reads so far. Its writes are checked when it waits, or here if `writes_too`.
  void check_host(bool writes_too) {
    if (!host_.is_watching()) return;
    writes_too ? host_.suspend(region{0, UINT64_MAX}) : host_.suspend_sprung();
    host_.resume();
  }

  [[nodiscard]] std::vector<finding> take_findings() { return found_.take(); }

 private:
  void complete(const vector_clock& awaited, bool checks_host) {
    host_.suspend(awaited, checks_host && is_on());
    records_.order.complete(awaited);
    if (records_.running()) return;
    if (records_.order.is_idle()) records_.forget_all();
    host_.resume();
  }

  void on_race(const current_access& later, const footprint& earlier, std::uint64_t offset) override {
    found_.add(finding_kind::data_race, *later.home, offset, party_of(later), party::of(earlier, offset));
  }

  void on_use_before_allocation(const current_access& later, operation& allocated_by, std::uint64_t offset) override {
    found_.add(finding_kind::use_after_free, *later.home, offset, party_of(later), {&allocated_by, "allocation"});
  }

  void on_host_page(const allocation& home, std::uint64_t offset) override {
    host_.suspend(home.whole.address + offset, true);
    if (records_.running()->is_kernel()) end_round();  // it may be polling a flag that the host function has set
  }

  /// It cannot be seen whether the host reads the flag, so assume that it does. It may have seen an earlier signal, and
  /// acted on it, while the kernel ran.
  void on_signal_to_host() override {
    operation& own = *records_.running();
    const bool is_first = !std::exchange(own.has_signalled_host, true);
    if (own.has_published ? records_.order.is_complete(own.at) : !is_first) return;
    complete(own.has_published ? records_.order.through(own) : own.before, is_first);
  }

  [[nodiscard]] party party_of(const current_access& now) const {
    return {records_.running().get(), action_of(now.how), now.site, now.event};
  }

  device_state& device_;
  recorder& records_;
  finding_list found_;
  host_watch host_;
  vector_clock signalled_;  // by the host functions of this round
  long ignored_thread_ = 0;
};

}  // namespace ktest::detail::sim::tools::streams
