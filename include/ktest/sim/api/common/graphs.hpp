// Graphs as a whole, and their edges.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include <ktest/sim/api/common/basics.hpp>

namespace ktest::detail::sim::api::common {

/// cudaGraphEdgeData, which the first releases of CUDA 12 lack. All zeros for an ordinary edge.
using edge_data = std::array<unsigned char, 8>;

inline void require_plain_edges(const edge_data* edges, std::size_t count) {
  if (edges != nullptr &&
      std::any_of(edges, edges + count, [](const edge_data& edge) { return edge != edge_data{}; })) {
    throw unsupported_feature("programmatic edges in a graph");
  }
}

inline void create_graph(call& now, graph_handle* result, unsigned flags) {
  require(result != nullptr && flags == 0);
  *result = now.device().add_graph(std::make_shared<graph>());
}

inline void destroy_graph(call& now, graph_handle handle) { now.device().destroy_graph(handle); }

inline void clone_graph(call& now, graph_handle* result, graph_handle handle) {
  require(result != nullptr);
  *result = now.device().add_graph(now.device().graphs.at(handle)->clone());
}

inline void find_in_clone(call& now, node_handle* result, node_handle original, graph_handle handle) {
  const std::shared_ptr<graph> clone = now.device().graphs.at(handle);
  given(result) = clone->handle_of(clone->index_of_copy(original));
}

/// Without `results`, returns the count. With it, `count` is its capacity, and unused entries become null.
inline void list_nodes(const graph& owner, const node_list& nodes, node_handle* results, edge_data* edges,
                       std::size_t* count) {
  require(edges == nullptr || results != nullptr);
  const std::size_t room = given(count);
  *count = results == nullptr ? nodes.size() : std::min(room, nodes.size());
  for (std::size_t place = 0; results != nullptr && place < room; ++place) {
    results[place] = place < nodes.size() ? owner.handle_of(nodes[place]) : device::handle{};
    if (edges != nullptr) edges[place] = {};
  }
}

inline void get_nodes(call& now, graph_handle handle, node_handle* results, std::size_t* count) {
  const graph& owner = *now.device().graphs.at(handle);
  list_nodes(owner, owner.indices(), results, nullptr, count);
}

inline void get_roots(call& now, graph_handle handle, node_handle* results, std::size_t* count) {
  const graph& owner = *now.device().graphs.at(handle);
  node_list roots;
  for (const auto [index, each] : owner.nodes) {
    if (each.dependencies.empty()) roots.push_back(index);
  }
  list_nodes(owner, roots, results, nullptr, count);
}

inline void get_edges_with_data(call& now, graph_handle handle, node_handle* from, node_handle* to, edge_data* edges,
                                std::size_t* count) {
  require((from == nullptr) == (to == nullptr));
  const graph& owner = *now.device().graphs.at(handle);
  node_list starts;
  node_list ends;
  for (const auto [index, each] : owner.nodes) {
    starts.insert(starts.end(), each.dependencies.begin(), each.dependencies.end());
    ends.resize(starts.size(), index);
  }
  std::size_t room = given(count);
  list_nodes(owner, starts, from, nullptr, &room);
  list_nodes(owner, ends, to, edges, count);
}

inline void get_dependencies_with_data(call& now, node_handle handle, node_handle* results, edge_data* edges,
                                       std::size_t* count) {
  const found_node found = now.device().find_node(handle);
  list_nodes(*found.owner, found.get().dependencies, results, edges, count);
}

inline void get_dependents_with_data(call& now, node_handle handle, node_handle* results, edge_data* edges,
                                     std::size_t* count) {
  const found_node found = now.device().find_node(handle);
  node_list dependents;
  for (const auto [index, each] : found.owner->nodes) {
    if (contains(each.dependencies, found.index)) dependents.push_back(index);
  }
  list_nodes(*found.owner, dependents, results, edges, count);
}

inline void change_edges(graph& owner, const node_handle* from, const node_handle* to, std::size_t count, bool adds) {
  require(count == 0 || (from != nullptr && to != nullptr));
  for (std::size_t edge = 0; edge < count; ++edge) {
    owner.change_edge(owner.index_of(from[edge]), owner.index_of(to[edge]), adds);
  }
}

inline void add_edges_with_data(call& now, graph_handle handle, const node_handle* from, const node_handle* to,
                                const edge_data* edges, std::size_t count) {
  require_plain_edges(edges, count);
  change_edges(*now.device().graphs.at(handle), from, to, count, true);
}

inline void remove_edges_with_data(call& now, graph_handle handle, const node_handle* from, const node_handle* to,
                                   const edge_data* edges, std::size_t count) {
  require_plain_edges(edges, count);
  graph& owner = *now.device().graphs.at(handle);
  require(!owner.manages_memory(), error::not_supported);
  change_edges(owner, from, to, count, false);
}

inline void destroy_node(call& now, node_handle handle) { now.device().destroy_node(handle); }

// The forms of CUDA 12 and of HIP, which know nothing of an edge's data.

inline void get_edges(call& now, graph_handle handle, node_handle* from, node_handle* to, std::size_t* count) {
  get_edges_with_data(now, handle, from, to, nullptr, count);
}

inline void get_dependencies(call& now, node_handle handle, node_handle* results, std::size_t* count) {
  get_dependencies_with_data(now, handle, results, nullptr, count);
}

inline void get_dependents(call& now, node_handle handle, node_handle* results, std::size_t* count) {
  get_dependents_with_data(now, handle, results, nullptr, count);
}

inline void add_edges(call& now, graph_handle handle, const node_handle* from, const node_handle* to,
                      std::size_t count) {
  add_edges_with_data(now, handle, from, to, nullptr, count);
}

inline void remove_edges(call& now, graph_handle handle, const node_handle* from, const node_handle* to,
                         std::size_t count) {
  remove_edges_with_data(now, handle, from, to, nullptr, count);
}

}  // namespace ktest::detail::sim::api::common
