// Instantiating and launching graphs.
#pragma once

#include <memory>

#include <ktest/sim/device/call.hpp>

namespace ktest::detail::sim::device {

/// Throws `cycle_error`, with a node of this graph.
inline void require_no_cycle(const graph& body) {
  for (const node_index index : body.sorted()) {
    try {
      if (const auto& child = body.at(index).what.child) require_no_cycle(*child);
    } catch (const cycle_error&) {
      throw cycle_error(index);
    }
  }
}

[[nodiscard]] inline handle instantiate(call& now, const void* graph_key, bool frees_on_launch,
                                        unsigned long long flags) {
  const std::shared_ptr<graph> source = now.device().graphs.at(graph_key);
  require_no_cycle(*source);
  require(source->instance.expired() || !source->manages_memory(), error::not_supported);
  const auto made = std::make_shared<executable_graph>(executable_graph{source->copy(), frees_on_launch, flags});
  source->instance = made->body;
  return now.device().executables.add(made);
}

/// Makes a task of each node, so that one branch can wait for another. Returns a task that comes after them all.
[[nodiscard]] inline task_pointer enqueue_graph(context& current, const graph& body, const task_list& before,
                                                stream_label stream, const call_site& launched_at) {
  task_list tasks(body.last_index + 1);
  tasks[0] = current.enqueue(work(), before, stream);  // no node has the index 0
  for (const node_index index : body.sorted()) {
    const node& next = body.at(index);
    task_list after{tasks[0]};
    for (const node_index earlier : next.dependencies) after.push_back(tasks[earlier]);
    if (next.what.kind == work_kind::wait_for_event) after.push_back(next.what.target->recorded);
    tasks[index] = next.what.child ? enqueue_graph(current, *next.what.child, after, stream, launched_at)
                                   : current.enqueue(next.is_enabled ? next.what : work(), after, stream);
    if (tasks[index]->order) tasks[index]->order->graph_launch = launched_at;
    if (next.dependencies.size() == 1) allow_overlap(*tasks[index], tasks[next.dependencies.front()]);
    if (next.what.kind == work_kind::record_event) next.what.target->record(tasks[index]);
  }
  return current.enqueue(work(), tasks, stream);
}

/// Launches of one executable never overlap.
inline void launch_graph(call& now, const void* key, const void* stream_key) {
  context& current = now.device();
  executable_graph& launched = *current.executables.at(key);
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  queue->forbid_capture();
  if (!launched.frees_on_launch && !current.queue.is_busy()) {
    // What the previous launch allocated must have been freed.
    for (const auto [index, each] : launched.body->nodes) {
      require(each.what.kind != work_kind::allocate || current.memory.find(each.what.address) == nullptr);
    }
  }
  task_list before = current.defaults.predecessors(*queue);
  before.push_back(launched.last_launch);
  launched.last_launch = enqueue_graph(current, *launched.body, before, queue->label, now.site());
  now.submit(*queue, work(), launched.last_launch);
}

/// There is nothing to upload, but the stream then waits for the executable's earlier launches.
inline void upload_graph(call& now, const void* key, const void* stream_key) {
  const task_pointer earlier = now.device().executables.at(key)->last_launch;
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  if (!queue->active_capture()) now.submit(*queue, work(), earlier);
}

}  // namespace ktest::detail::sim::device
