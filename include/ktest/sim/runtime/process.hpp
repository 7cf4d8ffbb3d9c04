// The runtime's state in this process. One lock guards all of it, and is held while a kernel runs.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/runtime/configuration.hpp>
#include <ktest/sim/runtime/context.hpp>
#include <ktest/sim/runtime/host_threads.hpp>
#include <ktest/sim/runtime/registry.hpp>
#include <ktest/sim/runtime/reporter.hpp>

namespace ktest::detail::sim::runtime {

/// What stands between <<< and >>>, on its way to the kernel's stub.
struct pushed_configuration {
  std::uint64_t thread;
  dim3 grid;
  dim3 group;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

/// It has no destructor, so that it lasts through those of the program.
struct thread_state {
  std::uint64_t number = new_handle();
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};

[[nodiscard]] inline thread_state& this_thread() {
  static thread_local thread_state mine;
  return mine;
}

class process {
 public:
  /// Never destroyed: the program may call the runtime before and after everything else.
  [[nodiscard]] static process& instance() {
    static process& only = *new process;
    return only;
  }

  turnstile lock;
  reporter findings;
  registry code;
  std::shared_ptr<context> device;  // null until a call needs it
  std::vector<pushed_configuration> configurations;
  std::map<long, const std::vector<task_pointer>*> waiting_threads;  // and what each waits for
  std::uint64_t calls = 0;
  unsigned device_flags = 0;
  std::string complaint;  // about a setting, kept for whoever made it

  [[nodiscard]] const configuration& configured() {
    try {
      return settings_.get();
    } catch (const wrong_setting& error) {
      stop_for_wrong_usage(error.what());
    }
  }

  void select_seed(std::uint64_t seed) {
    static_cast<void>(configured());
    settings_.select_seed(seed);
    if (device) apply_settings();
  }

  [[nodiscard]] const device_model& model() { return *configured().model; }

  void make_device() {
    device = std::make_shared<context>(model(), findings);
    apply_settings();
    const settings& asked = configured().asked;
    if (asked.threads > 1 && asked.wanted.any()) say("checks need one thread: to use more, set the checks to none");
  }

  /// For cudaDeviceReset. A kernel's fault outlasts it, and so do the allocations from pools.
  void retire_device() {
    const std::shared_ptr<context> old = std::exchange(device, nullptr);
    if (!old) return;
    if (old->memory.has_pool_allocations()) retired_.push_back(old);
    const cudaError_t error = old->queue.error();
    // These two are the simulator's own shortcomings.
    if (error == cudaSuccess || error == cudaErrorNotSupported || error == cudaErrorMemoryAllocation) return;
    make_device();
    device->queue.fail(error);
    device->has_reported_error = true;
  }

  /// Frees it, if it came from a pool before a reset.
  bool free_retired(const void* pointer) {
    const auto is_its = [&](const std::shared_ptr<context>& old) { return old->memory.is_from_pool(pointer); };
    const auto found = std::find_if(retired_.begin(), retired_.end(), is_its);
    if (found == retired_.end()) return false;
    ledger& memory = (*found)->memory;
    memory.release(*memory.find(pointer));
    if (!memory.has_pool_allocations()) retired_.erase(found);
    return true;
  }

  /// Throws `wrong_setting`.
  void change_setting(const std::string& name, const std::string& value) {
    settings_.set(name, value, device != nullptr);
    if (device) apply_settings();
  }

  /// Work that is left waiting must go on even if the program never calls again, as when it polls pinned memory.
  void look_after_pending_work() {
    if (!device || !device->queue.is_busy() || has_caretaker_ || is_exiting_) return;
    [[maybe_unused]] static const int once = std::atexit([] {
      instance().is_exiting_ = true;
      if (is_barred_from_calling) return;
      const std::lock_guard<turnstile> after_the_caretakers_turn(instance().lock);
    });
    const own_thread caretaker([](void*) { return instance().take_care(), static_cast<void*>(nullptr); }, nullptr);
    has_caretaker_ = true;
  }

  /// Those that can do nothing until the device goes on.
  [[nodiscard]] std::vector<long> blocked_threads() const {
    std::vector<long> blocked;
    for (const auto& [thread, tasks] : waiting_threads) {
      if (tasks == nullptr || !are_done(*tasks)) blocked.push_back(thread);
    }
    return blocked;
  }

 private:
  /// Structures and parameters differ between CUDA 12 and 13, so preloading the wrong simulator would corrupt memory.
  process() {
    const std::string other = CUDART_VERSION >= 13000 ? "12" : "13";
    if (::dlopen(("libcudart.so." + other).c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
    stop_for_wrong_usage("this program uses CUDA " + other + ": compile the simulator with that toolkit's headers");
  }

  void apply_settings() {
    const configuration& now = configured();
    device->state.asked = now.in_effect();
    findings.suppressions = now.suppressions;
    epilogue::instance().schedules = now.schedules;
    epilogue::instance().seed = now.asked.seed;
    const std::lock_guard<std::mutex> held(epilogue::instance().mutex);
    epilogue::instance().user = ::getpid();
    epilogue::instance().disabled_checks = disabled_checks(now.asked.wanted);
    epilogue::instance().suppressions = now.suppressions;
  }

  /// Steps in only when no call has run the queue for a while.
  void take_care() {
    constexpr unsigned pause_microseconds = 10'000;
    const std::lock_guard<turnstile> held(lock);
    waiting_threads[this_thread_id()] = nullptr;
    for (std::uint64_t seen = 0; device && device->queue.is_busy() && !is_exiting_;) {
      const bool has_moved = device->queue.rounds() == seen && device->queue.run() == progress::waiting;
      seen = device->queue.rounds();
      lock.give_way(has_moved ? 0 : pause_microseconds);
    }
    waiting_threads.erase(this_thread_id());
    has_caretaker_ = false;
  }

  configurator settings_;
  std::vector<std::shared_ptr<context>> retired_;  // they keep their addresses from being given out again
  bool has_caretaker_ = false;
  std::atomic<bool> is_exiting_{false};
};

}  // namespace ktest::detail::sim::runtime
