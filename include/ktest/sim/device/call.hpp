// One call from the program: it holds the lock, submits work to streams, and waits for the device.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/device/process.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

/// The handles of the two default streams, which are the same in CUDA and HIP.
enum class default_stream : std::uint64_t { legacy = 1, per_thread = 2 };

enum class wait_kind {
  promised,    // the program may rely on it
  incidental,  // it orders nothing for the race checker
};

class call {
 public:
  /// `null_stream` is what a null handle stands for in this call.
  call(const char* name, default_stream null_stream) : name_(name), null_stream_(null_stream) {}
  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call() {
    if (!is_locked_) return;
    if (context* const current = process::instance().device.get()) {
      current->queue.races.check_host(false);
      current->queue.collect_findings();
    }
    device_.reset();
    unlock_and_deliver();
  }

  [[nodiscard]] const char* name() const { return name_; }

  [[nodiscard]] default_stream null_stream() const { return null_stream_; }

  [[nodiscard]] const call_site& site() {
    if (!site_) site_ = host_stack::of_caller(name_);
    return site_;
  }

  /// Takes the lock, until the call ends.
  [[nodiscard]] process& host() {
    if (!is_locked_) {
      require(!calls_are_forbidden, error::not_permitted);
      lock();
      ++process::instance().calls;
    }
    return process::instance();
  }

  [[nodiscard]] const device_model& model() { return *host().configured().model; }

  context& device_even_if_failed() {
    if (!device_) {
      if (!host().device) host().create_device();
      device_ = host().device;
    }
    return *device_;
  }

  /// Throws once a kernel's fault has been reported.
  context& device() {
    context& current = device_even_if_failed();
    require(!current.has_reported_failure, current.queue.failure.code);
    return current;
  }

  /// The fault that every call now returns, if there is one.
  [[nodiscard]] error reported_failure() {
    const context* const current = calls_are_forbidden && !is_locked_ ? nullptr : host().device.get();
    return current != nullptr && current->has_reported_failure ? current->queue.failure.code : error::none;
  }

  [[nodiscard]] std::shared_ptr<stream> find_stream(const void* key) {
    const default_stream which = key == nullptr ? null_stream_ : static_cast<default_stream>(number_of(key));
    if (which == default_stream::legacy) return device().defaults.legacy;
    if (which == default_stream::per_thread) return device().defaults.of_thread(this_thread().number);
    return device().streams.at(key);
  }

  [[nodiscard]] bool is_legacy(const stream& queue) { return &queue == device().defaults.legacy.get(); }

  /// As `find_stream`, for work. Work in the legacy stream would depend on any blocking stream that is being captured.
  [[nodiscard]] std::shared_ptr<stream> use_stream(const void* key) {
    std::shared_ptr<stream> found = find_stream(key);
    if (!is_legacy(*found)) return found;
    for (const auto [number, each] : device().captures) {
      if (each.has_blocking_stream) each.invalidate(error::capture_implicit);
    }
    return found;
  }

  /// For calls that take effect at once, so that a graph would miss them. The capture modes say who may make them.
  void forbid_during_capture() {
    const thread_state& me = this_thread();
    if (me.mode == capture_mode::relaxed) return;
    for (const auto [number, each] : device().captures) {
      const bool is_mine = each.thread == me.number && each.mode != capture_mode::relaxed;
      const bool is_global = each.mode == capture_mode::global && me.mode == capture_mode::global;
      if (is_mine || is_global) each.invalidate(error::capture_unsupported);
    }
  }

  /// Runs the work, leaves it queued, or captures it. A fault is left for a later call to report.
  void submit(stream& queue, work what, const task_pointer& also_after = nullptr) {
    if (const std::shared_ptr<capture> current = queue.active_capture()) {
      return current->advance(queue.number,
                              add_node(*current->built, std::move(what), current->dependencies[queue.number]));
    }
    enqueue(queue, std::move(what), also_after);
    run_queued();
  }

  /// The first half of `submit`, for a stream that is not being captured. Returns the work's place in the order, or
  /// null if races are not checked.
  std::shared_ptr<operation> enqueue(stream& queue, work what, const task_pointer& also_after = nullptr) {
    if (what.kind != work_kind::empty && device().queue.races.is_on()) what.origin = site();
    task_list after = device().defaults.predecessors(queue);
    after.push_back(also_after);
    const task_pointer added = device().enqueue(std::move(what), after, queue.label);
    allow_overlap(*added, queue.last);
    device().defaults.append(queue, added);
    return added->order;
  }

  void run_queued() {
    device().queue.run();
    host().ensure_progress();
  }

  node_index add_node(graph& owner, work what, node_list dependencies) {
    what.origin = site();
    return device().add_node(owner, std::move(what), std::move(dependencies));
  }

  /// Whether the tasks are done. Throws a kernel's fault.
  [[nodiscard]] bool poll(const task_list& tasks) {
    device().queue.run();
    device().queue.flush_output();
    if (are_done(tasks)) device_->queue.note_awaited(tasks);
    report_failure();
    return are_done(tasks);
  }

  /// Throws a kernel's fault. Other threads may make calls meanwhile.
  void wait_for(const task_list& tasks, wait_kind kind = wait_kind::promised) {
    device();
    run_until_done(tasks);
    if (kind == wait_kind::promised) device_->queue.note_awaited(tasks);
    report_failure();
  }

  void wait_for(const stream& queue, wait_kind kind = wait_kind::promised) {
    wait_for(device().defaults.unfinished_work(queue), kind);
  }

  void wait_for_device(wait_kind kind = wait_kind::promised) {
    run_until_done(device().queue.pending());
    if (kind == wait_kind::promised) {
      device_->queue.races.await_all();
      device_->defaults.forget_finished_work();
    }
    report_failure();
  }

  /// For a call that waits on a GPU today, though NVIDIA does not promise that. Programs rely on it, except under
  /// `strict`.
  [[nodiscard]] wait_kind customary_wait() {
    return device().queue.races.is_strict() ? wait_kind::incidental : wait_kind::promised;
  }

  /// Waits for the device if there is one, and reports no fault.
  void finish_work() {
    device_ = host().device;
    if (!device_) return;
    run_until_done(device_->queue.pending());
    device_->queue.races.await_all();
    device_->queue.collect_findings();
  }

  /// Lets the device's work end, and destroys it. The next call that needs a device gets a new one.
  void reset_device() {
    finish_work();
    device_ = nullptr;
    host().retire_device();
    for (const auto [key, each] : host().code.modules()) {
      if (each.binds_managed) device_even_if_failed().code.bind_managed_variables(each);
    }
  }

  /// In a catch block: returns the error for the current exception, and reports it if it is a finding.
  [[nodiscard]] error handle_exception() {
    try {
      throw;
    } catch (const api_error& thrown) {
      return thrown.code;
    } catch (const std::bad_alloc&) {
      return error::out_of_memory;
    } catch (const unsupported_feature& feature) {
      return report_unsupported(feature.what(),
                                support::ends_with(feature.what(), name_) ? "" : "in " + std::string(name_));
    } catch (const std::exception& unreadable) {
      return report_unsupported("device code that cannot be read", unreadable.what());
    }
  }

 private:
  void lock() {
    calls_are_forbidden = true;
    process::instance().lock.lock();
    is_locked_ = true;
  }

  /// The receiver of findings may make calls itself.
  void unlock_and_deliver() {
    reporter& findings = process::instance().findings;
    const std::vector<reporter::queued_finding> queued = findings.take_queued();
    is_locked_ = false;
    process::instance().lock.unlock();
    calls_are_forbidden = false;
    if (!queued.empty()) findings.deliver(queued);
  }

  error report_unsupported(const std::string& summary, const std::string& detail) {
    if (calls_are_forbidden && !is_locked_) return error::not_permitted;
    host().findings.report({finding_kind::unsupported, summary, detail});
    return error::not_supported;
  }

  void run_until_done(const task_list& tasks) {
    constexpr unsigned pause_microseconds = 1000;
    scheduler& queue = device_->queue;
    std::uint64_t calls = host().calls;
    for (int quiet_rounds = 0;;) {
      const progress result = queue.run();
      if (are_done(tasks)) break;
      // A thread that keeps making calls looks blocked, since it waits for the lock whenever this one looks.
      const bool has_called = std::exchange(calls, host().calls) != host().calls;
      quiet_rounds = result == progress::stuck && !has_called ? quiet_rounds + 1 : 0;
      if (is_deadlocked(quiet_rounds)) queue.report_deadlock();
      if (host().findings.has_queued()) {  // the kernel may never end, and they may say why
        unlock_and_deliver();
        lock();
      }
      host().waiting_threads[this_thread_id()] = tasks;
      host().lock.yield(result == progress::stuck ? pause_microseconds : 0);
      host().waiting_threads.erase(this_thread_id());
    }
    queue.flush_output();
  }

  /// Another thread may yet write what the kernels wait for. Threads are inspected one by one while they wake each
  /// other, so all must be seen blocked many times in a row.
  [[nodiscard]] bool is_deadlocked(int& quiet_rounds) {
    constexpr int rounds_if_all_blocked = 20;
    constexpr int rounds_if_unknown = 10'000;
    if (quiet_rounds == 0) return false;
    number_list ignored = host().blocked_threads();
    ignored.push_back(this_thread_id());
    const host_activity others = activity_apart_from(ignored);
    if (others == host_activity::some) quiet_rounds = 0;
    return quiet_rounds >= (others == host_activity::none ? rounds_if_all_blocked : rounds_if_unknown);
  }

  void report_failure() {
    device_->has_reported_failure = device_->queue.failure.code != error::none;
    device();
  }

  const char* name_;
  default_stream null_stream_;
  call_site site_;
  bool is_locked_ = false;
  std::shared_ptr<context> device_;  // outlives a reset by another thread
};

}  // namespace ktest::detail::sim::device
