// A graph of work. A copy of one keeps the indices of its nodes, which is how a clone or an executable finds a node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/device/handles.hpp>
#include <ktest/sim/device/work.hpp>

namespace ktest::detail::sim::device {

using node_index = std::uint64_t;  // from 1
using node_list = number_list;

struct node {
  work what;
  node_list dependencies;
  bool is_enabled = true;
};

struct cycle_error : api_error {
  explicit cycle_error(node_index on_cycle) : api_error(error::invalid_value), through(on_cycle) {}

  node_index through;
};

struct graph {
  number_map<node> nodes{};
  node_index last_index = 0;
  std::uint64_t number = new_handle();
  std::uint64_t original = 0;       // the number of the graph that this is a copy of
  bool is_child = false;            // so the program may not destroy it
  std::weak_ptr<graph> instance{};  // the body of its latest executable

  node_index add(work what, node_list dependencies) {
    require(last_index + 1 < handle_spacing, error::out_of_memory);
    nodes[++last_index] = {std::move(what), std::move(dependencies)};
    return last_index;
  }

  [[nodiscard]] node& at(node_index index) const { return given(nodes.find(index).get()); }

  [[nodiscard]] handle handle_of(node_index index) const { return {number + index}; }
  [[nodiscard]] node_index index_of(const void* key) const { return existing(number_of(key) - number); }

  /// The index of the node that was copied from this one.
  [[nodiscard]] node_index index_of_copy(const void* key) const {
    require(original != 0);
    return existing(number_of(key) - original);
  }

  /// The handles must be distinct.
  template <class Handle>
  [[nodiscard]] node_list indices_of(const Handle* handles, std::size_t count) const {
    require(count == 0 || handles != nullptr);
    node_list indices;
    for (std::size_t each = 0; each < count; ++each) {
      require(!contains(indices, index_of(handles[each])));
      indices.push_back(index_of(handles[each]));
    }
    return indices;
  }

  [[nodiscard]] node_list indices() const {
    node_list all;
    for (const auto [index, each] : nodes) all.push_back(index);
    return all;
  }

  /// These nodes and all that they depend on, in topological order. Throws `cycle_error`.
  [[nodiscard]] node_list sorted(const node_list& last) const {
    enum : std::uint64_t { unseen, entered, placed };
    number_list states(last_index + 1, unseen);
    node_list order;
    for (node_list path(last.rbegin(), last.rend()); !path.empty();) {
      const node_index index = path.back();
      if (states[index] != unseen) {
        if (std::exchange(states[index], placed) == entered) order.push_back(index);
        path.pop_back();
        continue;
      }
      states[index] = entered;
      for (const node_index earlier : at(index).dependencies) {
        if (states[earlier] == entered) throw cycle_error(earlier);
        if (states[earlier] == unseen) path.push_back(earlier);
      }
    }
    return order;
  }

  [[nodiscard]] node_list sorted() const { return sorted(indices()); }

  /// Adds an edge that is not there, or removes one that is.
  void change_edge(node_index from, node_index to, bool adds) const {
    node_list& dependencies = at(to).dependencies;
    require(from != to && contains(dependencies, from) != adds);
    adds ? dependencies.push_back(from) : erase(dependencies, from);
  }

  /// Such a graph owns addresses, so it cannot be cloned or be a child, and can lose no node or edge.
  [[nodiscard]] bool manages_memory() const {
    for (const auto [index, each] : nodes) {
      if (each.what.manages_memory()) return true;
    }
    return false;
  }

  [[nodiscard]] std::shared_ptr<graph> copy() const {
    auto made = std::make_shared<graph>();
    made->last_index = last_index;
    made->original = number;
    for (const auto [index, each] : nodes) {
      work& copied = (made->nodes[index] = each).what;
      if (copied.child) copied.child = copied.child->copy();
    }
    return made;
  }

  /// As `copy`, for the program.
  [[nodiscard]] std::shared_ptr<graph> clone() const {
    require(!manages_memory(), error::not_supported);
    return copy();
  }

 private:
  [[nodiscard]] node_index existing(node_index index) const {
    require(nodes.find(index) != nullptr);
    return index;
  }
};

}  // namespace ktest::detail::sim::device
