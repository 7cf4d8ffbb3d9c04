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

#include <ktest/sim/device/host_threads.hpp>
#include <ktest/sim/device/reporter.hpp>
#include <ktest/sim/device/work.hpp>

namespace ktest::detail::sim::device {

/// A stream's host function. As with a GPU it has a thread of its own, since it may wait for the one that submitted it.
class host_call {
 public:
  host_call(const host_work& what, error status) : thread_(start(what, status)) {}

  /// The first call waits longer, so that a function which does not block keeps its place in the order.
  [[nodiscard]] bool has_returned() { return thread_.joins_within(std::exchange(timeout_microseconds_, 20)); }

 private:
  struct arguments {
    host_work what;
    error status;
  };

  static background_thread start(const host_work& what, error status) {
    const auto run = [](void* owned) -> void* {
      const arguments mine = *static_cast<arguments*>(owned);
      delete static_cast<arguments*>(owned);
      calls_are_forbidden = true;
      mine.what.invoke(mine.what, mine.status);
      return nullptr;
    };
    auto* const handed = new arguments{what, status};
    try {
      return {run, handed};
    } catch (const api_error&) {
      delete handed;
      throw;
    }
  }

  background_thread thread_;
  long timeout_microseconds_ = 100'000;
};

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
  std::uint64_t done_at = 0;  // on the device's clock; 0 until then
};

[[nodiscard]] inline bool is_done(const task_pointer& earlier) { return !earlier || earlier->done_at != 0; }

[[nodiscard]] inline bool are_done(const task_list& tasks) { return std::all_of(tasks.begin(), tasks.end(), is_done); }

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
      : state_(state), memory_(memory), findings_(findings) {}

  sticky_error failure;

  /// All order between streams, events and graph nodes arrives here, as the tasks that new work comes after.
  task_pointer add(work what, const task_list& after) {
    auto added = std::make_shared<task>();
    added->what = std::move(what);
    added->sequence = ++count_;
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
      const progress result = advance(next);
      findings_.collect(take_findings(state_));
      has_progressed |= result != progress::stuck;
      if (result == progress::finished || result == progress::failed) finish(next);
    }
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
      return next.what.kind == work_kind::kernel ? advance_kernel(next) : change_memory(next.what);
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
    const fault& cause = next.running->failure();
    findings_.collect(take_findings(state_));  // first, since one of them may explain the fault
    if (cause.found) findings_.report(*cause.found);
    return fail(error_for(cause.kind), next.what);
  }

  /// The memory was valid when the work was submitted, but may have been freed since.
  progress change_memory(work& what) {
    try {
      if (what.kind == work_kind::copy) {
        const copy_request& copy = what.copy.resolved;
        const located_box from = what.copy.staged.empty() ? locate_live(copy.from, copy.size) : staging_area(what.copy);
        const located_box to = locate_live(copy.to, copy.size);
        note_rows_copied(state_, to, from, copy.size);
        copy_rows(to, from, copy.size);
      } else if (what.kind == work_kind::fill) {
        fill_rows(state_, locate_live({what.fill.target}, what.fill.size), what.fill);
      } else if (what.kind == work_kind::allocate) {
        memory_.activate(what.address);
      } else if (what.kind == work_kind::free) {
        memory_.release(given(memory_.starting_at(what.address, memory_kind::device)));
      }
      return progress::finished;
    } catch (const api_error&) {
      const std::string operation = what.kind == work_kind::free ? "a free" : "a copy or a set";
      findings_.report(
          {finding_kind::use_after_free, operation + " in a stream or a graph ran after its memory had been freed"});
      return fail(error::illegal_address, what);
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
