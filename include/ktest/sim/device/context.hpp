// Everything that lives on the device, and that a reset destroys.
#pragma once

#include <memory>
#include <utility>

#include <ktest/sim/device/arrays.hpp>
#include <ktest/sim/device/loader.hpp>
#include <ktest/sim/device/streams.hpp>

namespace ktest::detail::sim::device {

struct executable_graph {
  std::shared_ptr<graph> body;
  bool frees_on_launch;      // what its previous launch allocated
  unsigned long long flags;  // the front end's
  task_pointer last_launch{};
};

struct found_node {
  std::shared_ptr<graph> owner;
  node_index index;

  [[nodiscard]] node& get() const { return owner->at(index); }
};

/// A member may refer to those before it.
struct context {
  context(const device_model& chosen, reporter& findings)
      : model(chosen),
        memory(state, chosen.memory_bytes),
        code(state.memory, chosen, findings),
        queue(state, memory, findings) {
    state.multiprocessors = chosen.multiprocessors;
    state.architecture = chosen.architecture;
    state.waves = chosen.waves;
  }

  const device_model& model;
  device_state state;
  allocator memory;
  loader code;
  scheduler queue;
  bool has_reported_failure = false;  // from then on every call returns it

  default_streams defaults;
  number_map<capture> captures;
  handle_table<stream> streams{error::invalid_handle};
  std::uint64_t created_streams = 0;
  handle_table<event> events{error::invalid_handle};
  handle_table<graph> graphs{error::invalid_value};
  handle_table<executable_graph> executables{error::invalid_value};
  handle_table<array> arrays{error::invalid_handle};
  handle_table<pool> pools{error::invalid_value};
  const handle default_pool = pools.add(std::make_shared<pool>());
  handle current_pool = default_pool;
  number_map<attachment> image_descriptions;  // the front end's, for each of `state.images`
  attachment front_end;

  // The size of each is fixed once a kernel that uses it has been launched.
  bool has_used_heap = false;
  bool has_used_printf = false;

  task_pointer enqueue(work what, const task_list& after, stream_label stream) {
    if (what.kind == work_kind::kernel) {
      has_used_heap |= what.launched.code->code().uses_heap;
      has_used_printf |= what.launched.code->code().uses_printf;
    }
    return queue.add(std::move(what), after, stream);
  }

  handle add_stream(bool is_blocking, int priority, const call_site& origin) {
    const stream_label label{is_blocking ? stream_label::kind::blocking : stream_label::kind::non_blocking,
                             ++created_streams};
    const auto made = std::make_shared<stream>(stream{label, origin, priority});
    return streams.add(made, made->number);
  }

  handle add_graph(const std::shared_ptr<graph>& added) { return graphs.add(added, added->number); }

  /// Throws for an allocation or a free that this graph cannot hold.
  node_index add_node(graph& owner, work what, node_list dependencies) {
    require(!owner.is_child || !what.manages_memory(), error::not_supported);
    if (what.kind == work_kind::allocate) memory.note_allocation_node(what.address, owner.number);
    if (what.kind == work_kind::free) memory.note_free_node(what.address, owner.number);
    return owner.add(std::move(what), std::move(dependencies));
  }

  [[nodiscard]] found_node find_node(const void* key) const {
    const std::shared_ptr<graph> owner = graphs.at(as_pointer(number_of(key) / handle_spacing * handle_spacing));
    return {owner, owner->index_of(key)};
  }

  /// By the handle of the node that it was made from, which must still exist.
  [[nodiscard]] node& find_executable_node(const void* executable, const void* original) const {
    const graph& body = *executables.at(executable)->body;
    static_cast<void>(find_node(original));
    return body.at(body.index_of_copy(original));
  }

  void destroy_node(const void* key) {
    const auto [owner, index] = find_node(key);
    require(!owner->manages_memory(), error::not_supported);
    require(!is_capturing_into(*owner), error::illegal_state);
    if (const auto& child = owner->at(index).what.child) drop_handles(*child);
    owner->nodes.erase(index);
    for (const auto [other, each] : owner->nodes) erase(each.dependencies, index);
  }

  void destroy_graph(const void* key) {
    const std::shared_ptr<graph> gone = graphs.at(key);
    require(!gone->is_child && !is_capturing_into(*gone), error::illegal_state);
    drop_handles(*gone);
  }

  /// Its work goes on. A capture that began in it could never end, so it is dropped.
  void destroy_stream(const void* key) {
    const std::shared_ptr<stream> gone = streams.at(key);
    if (const auto current = gone->capturing.lock(); current && current->origin == gone->number) drop_capture(*current);
    streams.remove(key);
  }

  /// The caller must hold a reference to it.
  void drop_capture(const capture& ended) {
    if (ended.owns_graph) drop_handles(*ended.built);
    captures.erase(ended.number);
  }

 private:
  [[nodiscard]] bool is_capturing_into(const graph& built) const {
    for (const auto [number, each] : captures) {
      if (each.built.get() == &built) return true;
    }
    return false;
  }

  /// Those of a graph and of its children.
  void drop_handles(const graph& gone) {
    for (const auto [index, each] : gone.nodes) {
      if (each.what.child) drop_handles(*each.what.child);
    }
    graphs.remove_if_present(gone.number);
  }
};

}  // namespace ktest::detail::sim::device
