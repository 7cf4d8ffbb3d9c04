// All that lives on the device, and that cudaDeviceReset destroys.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/sim/runtime/arrays.hpp>
#include <ktest/sim/runtime/loader.hpp>
#include <ktest/sim/runtime/streams.hpp>

namespace ktest::detail::sim::runtime {

struct executable_graph {
  std::shared_ptr<graph> body;
  unsigned long long flags;
  task_pointer last_launch{};
};

/// A member may refer to those before it.
struct context {
  context(const device_model& chosen, reporter& findings)
      : model(chosen),
        memory(state, chosen.memory_bytes),
        code(state.memory, chosen, findings),
        queue(state, memory, findings) {
    state.multiprocessors = chosen.multiprocessors;
  }

  const device_model& model;
  device_state state;
  ledger memory;
  loader code;
  scheduler queue;
  bool has_reported_error = false;  // from then on every call gives it

  default_streams defaults;
  std::vector<std::shared_ptr<capture>> captures;
  handle_table<cudaStream_t, stream> streams{cudaErrorInvalidResourceHandle};
  handle_table<cudaEvent_t, event> events{cudaErrorInvalidResourceHandle};
  handle_table<cudaGraph_t, graph> graphs{cudaErrorInvalidValue};
  handle_table<cudaGraphExec_t, executable_graph> executables{cudaErrorInvalidValue};
  handle_table<cudaArray_const_t, array> arrays{cudaErrorInvalidResourceHandle};
  handle_table<void*, image_description> image_descriptions{cudaErrorInvalidValue};  // beside `state.images`
  handle_table<cudaMemPool_t, pool> pools{cudaErrorInvalidValue};
  cudaMemPool_t default_pool = pools.add(std::make_shared<pool>());
  cudaMemPool_t current_pool = default_pool;

  // Once a kernel that uses one has been launched, its size is fixed.
  bool has_used_heap = false;
  bool has_used_printf = false;

  // Kept only to be given back: they tune what is not simulated.
  std::size_t printf_bytes = mib;
  std::size_t synchronisation_depth = 2;
  std::size_t pending_launches = 2048;
  std::size_t fetch_bytes = 64;
  std::size_t persisting_bytes = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;

  /// For work that is about to be queued.
  void note_use(const work& what) {
    if (const auto* const launched = std::get_if<kernel_work>(&what)) {
      has_used_heap = has_used_heap || launched->code->uses_heap;
      has_used_printf = has_used_printf || launched->code->uses_printf;
    }
  }

  /// Refuses an allocation or a free that this graph cannot hold.
  node_index add_node(graph& owner, work what, node_list dependencies) {
    const auto* const made = std::get_if<allocation_work>(&what);
    const auto* const freed = std::get_if<free_work>(&what);
    require(!owner.is_child || (made == nullptr && freed == nullptr), cudaErrorNotSupported);
    if (made != nullptr) memory.note_allocation_node(made->asked.dptr, owner.number);
    if (freed != nullptr) memory.note_free_node(freed->memory, owner.number);
    return owner.add(std::move(what), std::move(dependencies));
  }

  [[nodiscard]] bool is_capturing_into(const graph& built) const {
    return std::any_of(captures.begin(), captures.end(), [&](const auto& each) { return each->built.get() == &built; });
  }

  /// Drops the handles of a graph, which must be held elsewhere, and of its children.
  void forget(const graph& gone) {
    for (const auto& [index, each] : gone.nodes) {
      if (const auto* const child = std::get_if<child_work>(&each.what)) forget(*child->body);
    }
    if (const auto handle = as_pointer<cudaGraph_t>(gone.number); graphs.has(handle)) graphs.remove(handle);
  }

  void end(const std::shared_ptr<capture>& ended) {
    if (ended->owns_graph) forget(*ended->built);
    captures.erase(std::find(captures.begin(), captures.end(), ended));
  }
};

}  // namespace ktest::detail::sim::runtime
