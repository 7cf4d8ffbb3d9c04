// Runs the device's work in the order in which it was given. What has to wait stays queued, and later work that does
// not depend on it goes ahead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <iterator>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/host_call.hpp>
#include <ktest/sim/runtime/reporter.hpp>
#include <ktest/sim/runtime/work.hpp>

namespace ktest::detail::sim::runtime {

struct task;
using task_pointer = std::shared_ptr<task>;

struct task {
  work what;
  std::uint64_t place;    // in the order in which work was given
  std::size_t unmet = 0;  // how many tasks it still waits for
  std::vector<task_pointer> followers{};
  std::unique_ptr<grid> running{};
  std::unique_ptr<host_call> calling{};
  std::uint64_t done_at = 0;  // on the device's clock; 0 until then
};

/// Null stands for no work.
[[nodiscard]] inline bool is_done(const task_pointer& earlier) { return !earlier || earlier->done_at != 0; }

[[nodiscard]] inline bool are_done(const std::vector<task_pointer>& tasks) {
  return std::all_of(tasks.begin(), tasks.end(), is_done);
}

[[nodiscard]] inline cudaError_t error_for(fault_kind kind) {
  switch (kind) {
    case fault_kind::trap: return cudaErrorLaunchFailure;
    case fault_kind::assertion: return cudaErrorAssert;
    case fault_kind::illegal_address: return cudaErrorIllegalAddress;
    case fault_kind::misaligned_address: return cudaErrorMisalignedAddress;
    case fault_kind::invalid_address_space: return cudaErrorInvalidAddressSpace;
    case fault_kind::invalid_pc: return cudaErrorInvalidPc;
    case fault_kind::illegal_instruction: return cudaErrorIllegalInstruction;
    case fault_kind::out_of_memory: return cudaErrorMemoryAllocation;
    case fault_kind::unsupported: return cudaErrorNotSupported;
  }
  return cudaErrorUnknown;
}

class scheduler {
 public:
  scheduler(device_state& state, ledger& memory, reporter& findings)
      : state_(state), memory_(memory), findings_(findings) {}

  task_pointer add(work what, const std::vector<task_pointer>& after) {
    auto added = std::make_shared<task>(task{std::move(what), ++count_});
    for (const task_pointer& earlier : after) {
      if (is_done(earlier)) continue;
      earlier->followers.push_back(added);
      ++added->unmet;
    }
    return (added->unmet == 0 ? ready_ : blocked_)[added->place] = added;
  }

  /// Does all that can be done now. `stuck` says that nothing at all has changed.
  progress run() {
    ++rounds_;
    bool has_moved = false;
    for (auto next = ready_.begin(); next != ready_.end();) {
      const progress result = advance(*next->second);
      findings_.collect(take_findings(state_));
      has_moved |= result != progress::stuck;
      if (result == progress::finished || result == progress::failed) finish(*next->second);
      next = is_done(next->second) ? ready_.erase(next) : std::next(next);
    }
    if (ready_.empty()) return progress::finished;
    return has_moved ? progress::waiting : progress::stuck;
  }

  /// After `stuck`, when nothing else can help.
  void give_up() {
    for (const auto& [place, next] : ready_) {
      if (next->running) findings_.report(next->running->deadlock());
    }
    error_ = cudaErrorLaunchTimeout;
  }

  /// Writes out what kernels have printed.
  void flush_output() {
    for (const auto& [text, file] : {std::pair{&state_.printed, stdout}, std::pair{&state_.asserted, stderr}}) {
      if (text->empty()) continue;
      std::fwrite(text->data(), 1, text->size(), file);
      std::fflush(file);
      text->clear();
    }
  }

  [[nodiscard]] std::vector<task_pointer> pending() const {
    std::vector<task_pointer> all;
    for (const auto* tasks : {&ready_, &blocked_}) {
      for (const auto& [place, each] : *tasks) all.push_back(each);
    }
    return all;
  }

  [[nodiscard]] bool is_busy() const { return !ready_.empty(); }
  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

  progress fail(cudaError_t error) {
    if (error_ == cudaSuccess) error_ = error;
    return progress::failed;
  }

  /// Of the first work that failed. All work after it is dropped.
  [[nodiscard]] cudaError_t error() const { return error_; }

 private:
  /// So that time passes between any two events.
  static constexpr std::uint64_t nanoseconds_per_task = 1000;

  progress advance(task& next) {
    try {
      if (const auto* const call = std::get_if<host_work>(&next.what)) return advance(next, *call);
      if (error_ != cudaSuccess) return progress::failed;
      if (auto* const launched = std::get_if<kernel_work>(&next.what)) return advance(next, *launched);
      return change_memory(next.what);
    } catch (const refusal& failure) {
      return fail(failure.error);
    } catch (const std::bad_alloc&) {
      return fail(cudaErrorMemoryAllocation);
    }
  }

  progress advance(task& next, const host_work& call) {
    if (!next.calling) {
      if (error_ != cudaSuccess && call.callback == nullptr) return progress::failed;
      flush_output();
      next.calling = std::make_unique<host_call>(call, error_);
    }
    return next.calling->has_returned() ? progress::finished : progress::waiting;
  }

  progress advance(task& next, kernel_work& launched) {
    if (!next.running) {
      flush_output();
      next.running = std::make_unique<grid>(state_, launched.code->code(), std::move(launched.what));
    }
    const progress result = next.running->advance();
    if (result == progress::waiting) flush_output();  // it may have paused to let its output out
    if (result != progress::failed) return result;
    const fault& cause = next.running->failure();
    findings_.collect(take_findings(state_));  // what came before it may be its cause
    if (cause.found) findings_.report(*cause.found);
    return fail(error_for(cause.kind));
  }

  /// The memory was there when the work was given, but a stream or a graph may have outlived it.
  progress change_memory(work& what) {
    try {
      if (auto* const copy = std::get_if<copy_work>(&what)) {
        const located_box from = copy->staged.empty() ? reach(source_of(copy->what)) : staging_area(*copy);
        const located_box to = reach(target_of(copy->what));
        note_rows_copied(state_, to, from, copy->what.extent);
        copy_rows(to, from, copy->what.extent);
      } else if (const auto* const fill = std::get_if<fill_work>(&what)) {
        fill_rows(state_, reach(target_of(*fill)), *fill);
      } else if (const auto* const made = std::get_if<allocation_work>(&what)) {
        memory_.revive(made->lease.get());
      } else if (const auto* const freed = std::get_if<free_work>(&what)) {
        memory_.release(given(memory_.starting_at(freed->memory, memory_kind::device)));
      }
      return progress::finished;
    } catch (const refusal&) {
      const char* const deed = std::holds_alternative<free_work>(what) ? "a free" : "a copy or a set";
      findings_.report({finding_kind::use_after_free,
                        deed + std::string(" in a stream or a graph ran after its memory had been freed")});
      return fail(cudaErrorIllegalAddress);
    }
  }

  [[nodiscard]] located_box reach(const box& side) const {
    const located_box place = locate(memory_, side);
    require(!place.is_freed());
    return place;
  }

  /// Events and streams keep a finished task, so it lets go of all that it held.
  void finish(task& done) {
    done.running.reset();
    done.calling.reset();
    done.what.emplace<no_work>();
    done.done_at = state_.clock += nanoseconds_per_task;
    for (const task_pointer& follower : std::exchange(done.followers, {})) {
      if (--follower->unmet == 0) ready_.insert(blocked_.extract(follower->place));
    }
  }

  device_state& state_;
  ledger& memory_;
  reporter& findings_;
  std::map<std::uint64_t, task_pointer> ready_;  // by place
  std::map<std::uint64_t, task_pointer> blocked_;
  std::uint64_t count_ = 0;
  std::uint64_t rounds_ = 0;
  cudaError_t error_ = cudaSuccess;
};

}  // namespace ktest::detail::sim::runtime
