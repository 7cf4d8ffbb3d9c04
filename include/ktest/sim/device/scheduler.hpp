// Runs the device's work in the order in which it was submitted. Work that has to wait stays queued, and later work
// that does not depend on it goes ahead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/device/host_call.hpp>
#include <ktest/sim/device/reporter.hpp>
#include <ktest/sim/device/work.hpp>
#include <ktest/sim/tools/streams/checker.hpp>

namespace ktest::detail::sim::device {

using tools::streams::operation, tools::streams::stream_label;

struct task;
using task_pointer = std::shared_ptr<task>;  // null stands for no work
using task_list = std::vector<task_pointer>;

struct task {
  work what;
  std::uint64_t sequence = 0;  // in the order of submission
  std::size_t waits_for = 0;   // how many unfinished tasks
  task_list dependents{};
  std::unique_ptr<grid> running{};
  std::unique_ptr<host_call> calling{};
  std::shared_ptr<operation> order{};  // null unless races are checked
  std::uint64_t done_at = 0;           // on the device's clock; 0 until then
};

[[nodiscard]] inline bool is_done(const task_pointer& earlier) { return !earlier || earlier->done_at != 0; }

[[nodiscard]] inline bool are_done(const task_list& tasks) { return std::all_of(tasks.begin(), tasks.end(), is_done); }

/// Tells the race checker if the task is a programmatic dependent launch. Code for a target before sm_90 has no way to
/// wait for its predecessor, so it is taken not to overlap.
inline void allow_overlap(const task& later, const task_pointer& earlier) {
  if (!later.order || !later.what.launched.may_overlap || later.what.launched.code->image().target.number < 90) return;
  if (earlier && earlier->order && earlier->order->is_kernel()) later.order->overlapped = earlier->order;
}

[[nodiscard]] inline error error_for(fault_kind kind) {
  switch (kind) {
    case fault_kind::trap: return error::trap;
    case fault_kind::assertion: return error::assertion;
    case fault_kind::illegal_address: return error::illegal_address;
    case fault_kind::misaligned_address: return error::misaligned_address;
    case fault_kind::invalid_address_space: return error::invalid_address_space;
    case fault_kind::invalid_pc: return error::invalid_pc;
    case fault_kind::illegal_instruction: return error::illegal_instruction;
    case fault_kind::out_of_memory: return error::out_of_memory;
    case fault_kind::unsupported: break;
  }
  return error::not_supported;
}

/// The first failure of the device's work. All later work is dropped.
struct sticky_error {
  error code = error::none;
  std::string kernel_name{};  // mangled; empty if no kernel caused it
};

class scheduler {
 public:
  scheduler(device_state& state, allocator& memory, reporter& findings)
      : races(state, findings.lines), state_(state), memory_(memory), findings_(findings) {}

  sticky_error failure;
  tools::streams::checker races;

  /// All order between streams, events and graph nodes arrives here, as the tasks that new work comes after.
  task_pointer add(work what, const task_list& after, stream_label stream) {
    auto added = std::make_shared<task>();
    added->what = std::move(what);
    added->sequence = ++count_;
    if (races.is_on()) added->order = describe(added->what, after, stream);
    for (const task_pointer& earlier : after) {
      if (is_done(earlier)) continue;
      earlier->dependents.push_back(added);
      ++added->waits_for;
    }
    (added->waits_for == 0 ? ready_ : blocked_).put(added->sequence, added);
    return added;
  }

  /// Does all that can be done now. `stuck` means that nothing at all has changed.
  progress run() {
    ++rounds_;
    bool has_progressed = false;
    for (const auto [sequence, next] : ready_) {
      if (next.order) races.begin_run(next.order);
      const progress result = advance(next);
      const bool has_ended = result == progress::finished || result == progress::failed;
      if (next.order) races.end_run(has_ended);
      collect_findings();
      has_progressed |= result != progress::stuck;
      if (has_ended) finish(next);
    }
    races.end_round();
    if (!is_busy()) return progress::finished;
    return has_progressed ? progress::waiting : progress::stuck;
  }

  /// After `stuck`, when no host thread can help.
  void report_deadlock() {
    for (const auto [sequence, next] : ready_) {
      if (!next.running) continue;
      findings_.report(next.running->deadlock());
      fail(error::deadlock, next.what);
    }
  }

  /// Passes on what the checks have found.
  void collect_findings() {
    std::vector<finding> all = take_findings(state_);
    for (const finding& each : races.take_findings()) all.push_back(each);
    for (finding& each : all) add_origin(each);
    findings_.collect(all);
  }

  /// For the race checker: the host has learnt that these are done.
  void note_awaited(const task_list& tasks) {
    for (const task_pointer& each : tasks) {
      if (each && each->order) races.await(*each->order);
    }
  }

  /// `by` is null if the host has waited for the device.
  void release(allocation& gone, operation* by) {
    if (by != nullptr) races.check_release(gone, *by);
    races.forget(gone);
    collect_findings();
    memory_.release(gone);
  }

  [[nodiscard]] std::vector<finding> describe_running() const {
    std::vector<finding> all;
    for (const auto [sequence, next] : ready_) {
      if (next.running) all.push_back(next.running->hang());
    }
    return all;
  }

  /// Writes out what kernels have printed.
  void flush_output() {
    const auto flush = [](std::string& text, std::FILE* file) {
      if (text.empty()) return;
      std::fwrite(text.data(), 1, text.size(), file);
      std::fflush(file);
      text.clear();
    };
    flush(state_.printed, stdout);
    flush(state_.asserted, stderr);
  }

  [[nodiscard]] task_list pending() const {
    task_list all;
    for (const number_map<task>* const tasks : {&ready_, &blocked_}) {
      for (const auto [sequence, each] : *tasks) all.push_back(tasks->find(sequence));
    }
    return all;
  }

  [[nodiscard]] bool is_busy() const { return ready_.size() != 0; }
  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

 private:
  /// So that time passes between any two events.
  static constexpr std::uint64_t nanoseconds_per_task = 1000;

  [[nodiscard]] static std::shared_ptr<operation> describe(const work& what, const task_list& after,
                                                           stream_label stream) {
    auto made = std::make_shared<operation>();
    made->stream = stream;
    made->queued_at = what.origin;
    for (const task_pointer& each : after) {
      if (each && each->order) made->predecessors.push_back(each->order);
    }
    if (what.kind != work_kind::kernel) return made;
    const kernel& code = what.launched.code->code();
    made->kernel_name = code.name;
    made->kernel = std::shared_ptr<const kernel>(what.launched.code, &code);
    return made;
  }

  void add_origin(finding& found) const {
    if (const call_site origin = memory_.origin_of(found.place)) found.allocated_at = findings_.lines.find(*origin);
  }

  progress fail(error code, const work& cause) {
    if (failure.code != error::none) return progress::failed;
    failure.code = code;
    if (cause.kind == work_kind::kernel) failure.kernel_name = cause.launched.code->code().name;
    return progress::failed;
  }

  progress advance(task& next) {
    try {
      if (next.what.kind == work_kind::host) return advance_host_function(next);
      if (failure.code != error::none) return progress::failed;
      return next.what.kind == work_kind::kernel ? advance_kernel(next) : change_memory(next);
    } catch (const api_error& thrown) {
      return fail(thrown.code, next.what);
    } catch (const std::bad_alloc&) {
      return fail(error::out_of_memory, next.what);
    }
  }

  progress advance_host_function(task& next) {
    if (!next.calling) {
      if (failure.code != error::none && !next.what.host.runs_after_fault) return progress::failed;
      flush_output();
      races.enter_host_function();
      next.calling = std::make_unique<host_call>(next.what.host, failure.code);
    }
    return next.calling->has_returned() ? progress::finished : progress::waiting;
  }

  progress advance_kernel(task& next) {
    if (!next.running) {
      flush_output();
      next.running =
          std::make_unique<grid>(state_, next.what.launched.code->code(), std::move(next.what.launched.request));
    }
    const progress result = next.running->advance();
    if (result == progress::waiting) flush_output();  // it may have paused because its buffer is full
    if (result != progress::failed) return result;
    fault cause = next.running->failure();
    collect_findings();  // first, since one of them may explain the fault
    if (cause.found) {
      add_origin(*cause.found);
      findings_.report(*cause.found);
    }
    return fail(error_for(cause.kind), next.what);
  }

  /// The memory was valid when the work was submitted, but may have been freed since.
  progress change_memory(task& next) {
    work& what = next.what;
    try {
      if (what.kind == work_kind::copy) {
        const copy_request& copy = what.copy.resolved;
        const located_box from = what.copy.staged.empty() ? locate_live(copy.from, copy.size) : staging_area(what.copy);
        const located_box to = locate_live(copy.to, copy.size);
        note_access(from, copy.size, tools::streams::use::read);
        note_access(to, copy.size, tools::streams::use::write);
        note_rows_copied(state_, to, from, copy.size);
        copy_rows(to, from, copy.size);
      } else if (what.kind == work_kind::fill) {
        const located_box to = locate_live({what.fill.target}, what.fill.size);
        if (fill_huge_range(state_, to, what.fill)) return progress::finished;
        note_access(to, what.fill.size, tools::streams::use::write);
        fill_rows(state_, to, what.fill);
      } else if (what.kind == work_kind::allocate) {
        memory_.activate(what.address);
        races.allocate(*memory_.find(what.address), next.order);
      } else if (what.kind == work_kind::free) {
        release(given(memory_.starting_at(what.address, memory_kind::device)), next.order.get());
      }
      return progress::finished;
    } catch (const api_error&) {
      const std::string operation = what.kind == work_kind::free ? "a free" : "a copy or a set";
      findings_.report(
          {finding_kind::use_after_free, operation + " in a stream or a graph ran after its memory had been freed"});
      return fail(error::illegal_address, what);
    }
  }

  void note_access(const located_box& box, box_size size, tools::streams::use how) {
    for (std::size_t z = 0; box.home != nullptr && z < size.depth; ++z) {
      for (std::size_t y = 0; y < size.height; ++y) races.access(*box.home, box.row(y, z), size.width, how);
    }
  }

  [[nodiscard]] located_box locate_live(const copy_side& side, box_size size) const {
    const located_box place = locate(memory_, side, size);
    require(!place.is_freed());
    return place;
  }

  /// Events and streams keep a finished task, so it releases all that it held.
  void finish(task& done) {
    done.running.reset();
    done.calling.reset();
    done.what = work();
    done.done_at = state_.clock += nanoseconds_per_task;
    for (const task_pointer& dependent : std::exchange(done.dependents, {})) {
      if (--dependent->waits_for != 0) continue;
      ready_.put(dependent->sequence, dependent);
      blocked_.erase(dependent->sequence);
    }
    ready_.erase(done.sequence);
  }

  device_state& state_;
  allocator& memory_;
  reporter& findings_;
  number_map<task> ready_;  // by sequence
  number_map<task> blocked_;
  std::uint64_t count_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace ktest::detail::sim::device
