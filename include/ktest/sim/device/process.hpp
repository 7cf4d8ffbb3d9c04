// The simulator's state in this process. One lock guards all of it, and is held while a kernel runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <ktest/sim/device/configuration.hpp>
#include <ktest/sim/device/context.hpp>
#include <ktest/sim/device/host_activity.hpp>
#include <ktest/sim/device/host_threads.hpp>
#include <ktest/sim/device/registry.hpp>
#include <ktest/sim/device/reporter.hpp>

namespace ktest::detail::sim::device {

/// It has no destructor, so it stays usable in the program's own destructors.
struct thread_state {
  std::uint64_t number = new_handle();
  capture_mode mode = capture_mode::global;
};

[[nodiscard]] inline thread_state& this_thread() {
  static thread_local thread_state mine;
  return mine;
}

class process {
 public:
  /// Never destroyed: the program may make calls before and after everything else.
  [[nodiscard]] static process& instance() {
    static process& only = *new process;
    return only;
  }

  fair_mutex lock;
  reporter findings;
  registry code;
  std::shared_ptr<context> device;        // null until a call needs it
  number_map<task_list> waiting_threads;  // what each waits for, by thread id
  std::uint64_t calls = 0;
  std::uint64_t leak_check_began = 0;          // a handle
  bool synchronous_calls_always_wait = false;  // copies and fills, even within device memory
  attachment front_end;

  /// Exits if a variable has a wrong value.
  [[nodiscard]] configuration& configured() {
    try {
      return settings_.get();
    } catch (const wrong_setting& mistake) {
      exit_for_wrong_usage(mistake.what());
    }
  }

  /// Throws `wrong_setting`.
  void change_setting(const std::string& name, const std::string& value) {
    settings_.set(name, value, device != nullptr);
    apply_settings();
  }

  void select_seed(std::uint64_t seed) {
    configured().engine.seed = seed;
    number_launches_from(0);
  }

  void number_launches_from(std::uint64_t first) {
    configured().engine.salt = first;
    if (device) device->state.launch_counts.clear();
    apply_settings();
  }

  void set_options(const core::simulator_options& wanted) {
    configured().engine.options = wanted;
    if (device) device->state.asked.options = wanted;
  }

  void create_device() {
    device = std::make_shared<context>(*configured().model, findings);
    apply_settings();
    const settings& asked = configured().engine;
    if (asked.threads > 1 && asked.wanted.any()) say("checks need one thread: to use more, set the checks to none");
  }

  /// For a reset. A kernel's fault outlasts it, and so do allocations from pools.
  void retire_device() {
    const std::shared_ptr<context> old = std::exchange(device, nullptr);
    if (!old) return;
    if (old->memory.has_pool_allocations()) retired_.put(new_handle(), old);
    earlier_failed_allocations_ += old->memory.failed_allocations();
    const error failure = old->queue.failure.code;
    // The last two come from the simulator's own limits, and a GPU would not have them.
    if (failure == error::none || failure == error::not_supported || failure == error::out_of_memory) return;
    create_device();
    device->queue.failure = old->queue.failure;
    device->has_reported_failure = true;
  }

  /// Frees it and returns true, if it came from a pool before a reset.
  bool free_retired(const void* pointer) {
    for (const auto [number, old] : retired_) {
      if (!old.memory.is_from_pool(pointer)) continue;
      old.memory.release(*old.memory.find(pointer));
      if (!old.memory.has_pool_allocations()) retired_.erase(number);
      return true;
    }
    return false;
  }

  [[nodiscard]] std::uint64_t failed_allocations() const {
    return earlier_failed_allocations_ + (device ? device->memory.failed_allocations() : 0);
  }

  /// Queued work must go on even if the program makes no further call, as when it polls pinned memory.
  void ensure_progress() {
    if (!device || !device->queue.is_busy() || has_progress_thread_ || is_exiting_) return;
    [[maybe_unused]] static const int once = std::atexit([] {
      instance().is_exiting_ = true;
      if (calls_are_forbidden) return;
      const std::lock_guard<fair_mutex> wait_for_progress_thread(instance().lock);
    });
    const auto body = [](void*) -> void* {
      instance().run_progress_thread();
      return nullptr;
    };
    const background_thread progress_thread(body, nullptr);
    has_progress_thread_ = true;
  }

  /// The threads that can do nothing until the device makes progress.
  [[nodiscard]] number_list blocked_threads() const {
    number_list blocked{progress_thread_id_};
    for (const auto [thread, tasks] : waiting_threads) {
      if (!are_done(tasks)) blocked.push_back(thread);
    }
    return blocked;
  }

 private:
  process() = default;

  void apply_settings() {
    if (!device) return;
    device->state.asked = configured().in_effect();
    exit_state& state = exit_state::instance();
    const std::lock_guard<std::mutex> held(state.mutex);
    state.process_with_device = ::getpid();
    state.used = configured();
  }

  /// Runs the queue only when no call has done so for a while.
  void run_progress_thread() {
    constexpr unsigned pause_microseconds = 10'000;
    const std::lock_guard<fair_mutex> held(lock);
    progress_thread_id_ = this_thread_id();
    for (std::uint64_t seen = 0; device && device->queue.is_busy() && !is_exiting_;) {
      const bool has_progressed = device->queue.rounds() == seen && device->queue.run() == progress::waiting;
      seen = device->queue.rounds();
      lock.yield(has_progressed ? 0 : pause_microseconds);
    }
    progress_thread_id_ = 0;
    has_progress_thread_ = false;
  }

  configuration_source settings_;
  number_map<context> retired_;  // they keep their addresses from being reused
  std::uint64_t earlier_failed_allocations_ = 0;
  bool has_progress_thread_ = false;
  std::uint64_t progress_thread_id_ = 0;
  std::atomic<bool> is_exiting_{false};
};

}  // namespace ktest::detail::sim::device
