// The state of streams, events and stream captures.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/device/graph.hpp>
#include <ktest/sim/device/scheduler.hpp>

namespace ktest::detail::sim::device {

/// The values are those of both CUDA and HIP.
enum class capture_mode : unsigned { global, per_thread, relaxed };

struct capture {
  std::shared_ptr<graph> built;
  capture_mode mode;
  std::uint64_t thread;
  std::uint64_t origin;                  // the stream in which it began
  number_map<node_list> dependencies{};  // for each stream, those of its next node
  node_list leaves{};                    // captured nodes that nothing depends on, which the origin has to join
  bool owns_graph = false;
  bool has_blocking_stream = false;
  bool is_invalidated = false;
  std::uint64_t number = new_handle();

  [[noreturn]] void invalidate(error code) {
    is_invalidated = true;
    throw api_error(code);
  }

  /// The nodes that the stream depended on no longer have to be joined.
  void clear_dependencies(std::uint64_t stream_number) {
    for (const node_index each : std::exchange(dependencies[stream_number], {})) erase(leaves, each);
  }

  /// After a node has been added with the stream's dependencies.
  void advance(std::uint64_t stream_number, node_index added) {
    clear_dependencies(stream_number);
    dependencies[stream_number].push_back(added);
    leaves.push_back(added);
  }

  /// Whether the origin has waited for the work of all the other streams.
  [[nodiscard]] bool is_joined() {
    const node_list covered = built->sorted(dependencies[origin]);
    for (const node_index leaf : leaves) {
      if (!contains(covered, leaf)) return false;
    }
    return true;
  }
};

struct stream {
  stream_label label{};
  call_site origin{};
  int priority = 0;
  std::uint64_t number = new_handle();
  task_pointer last{};
  std::weak_ptr<capture> capturing{};  // expires when the capture ends
  attachment front_end{};

  /// Whether it synchronizes with the legacy default stream.
  [[nodiscard]] bool is_blocking() const { return label.what != stream_label::kind::non_blocking; }

  void join(const std::shared_ptr<capture>& joined, const node_list& after) {
    capturing = joined;
    joined->has_blocking_stream |= is_blocking();
    node_list& dependencies = joined->dependencies[number];
    for (const node_index each : after) {
      if (!contains(dependencies, each)) dependencies.push_back(each);
    }
  }

  /// Null unless it is being captured. Throws if that capture has been invalidated.
  [[nodiscard]] std::shared_ptr<capture> active_capture() const {
    std::shared_ptr<capture> current = capturing.lock();
    require(!current || !current->is_invalidated, error::capture_invalidated);
    return current;
  }

  void forbid_capture() const {
    if (const auto current = active_capture()) current->invalidate(error::capture_unsupported);
  }
};

struct event {
  bool has_timing = true;
  call_site origin{};
  std::uint64_t number = new_handle();
  task_pointer recorded{};
  bool is_captured = false;  // it was last recorded in a capture, so it stands for these nodes
  std::weak_ptr<capture> captured_in{};
  node_list nodes{};

  void record(task_pointer after) { *this = {has_timing, origin, number, std::move(after)}; }

  void record(const std::shared_ptr<capture>& in, const node_list& after) {
    *this = {has_timing, origin, number, nullptr, true, in, after};
  }

  /// For the host to wait on. Null if it was never recorded, which counts as done.
  [[nodiscard]] task_pointer last_record() const {
    if (const auto current = captured_in.lock()) current->invalidate(error::captured_event);
    require(!is_captured, error::captured_event);
    return recorded;
  }
};

/// The legacy and per-thread default streams, and the implicit synchronization of the legacy one with blocking streams.
class default_streams {
 public:
  const std::shared_ptr<stream> legacy = std::make_shared<stream>();
  task_pointer barrier;  // the next work of every stream waits for it

  [[nodiscard]] std::shared_ptr<stream> of_thread(std::uint64_t thread) {
    stream_label& label = per_thread_[thread].label;
    if (label.ordinal == 0) label = {stream_label::kind::per_thread, per_thread_.size()};
    return per_thread_.find(thread);
  }

  /// What synchronizing the stream waits for.
  [[nodiscard]] task_list unfinished_work(const stream& queue) const {
    task_list all{queue.last};
    if (&queue != legacy.get()) return all;
    for (const auto [number, each] : blocking_work_) all.push_back(blocking_work_.find(number));
    return all;
  }

  /// What the stream's next work has to wait for.
  [[nodiscard]] task_list predecessors(const stream& queue) const {
    task_list all = unfinished_work(queue);
    if (queue.is_blocking()) all.push_back(legacy->last);
    all.push_back(barrier);
    return all;
  }

  /// The task must come after the stream's `predecessors`.
  void append(stream& queue, const task_pointer& added) {
    if (&queue == legacy.get()) {
      blocking_work_ = {};
    } else if (queue.is_blocking()) {
      blocking_work_.put(queue.number, added);
    }
    queue.last = added;
  }

  /// Once the host has waited for the whole device.
  void forget_finished_work() {
    for (const auto [number, each] : blocking_work_) {
      if (each.done_at != 0) blocking_work_.erase(number);
    }
  }

 private:
  number_map<stream> per_thread_;
  number_map<task> blocking_work_;  // each blocking stream's last task since the legacy stream's
};

}  // namespace ktest::detail::sim::device
