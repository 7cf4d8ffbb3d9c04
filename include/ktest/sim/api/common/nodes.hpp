// Adding and changing nodes. Each kind has the same three calls, which differ only in how its work is described.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ktest/sim/api/common/graphs.hpp>
#include <ktest/sim/api/common/node_work.hpp>
#include <ktest/sim/device/graph_update.hpp>

namespace ktest::detail::sim::api::common {

inline void add_node(call& now, node_handle* result, graph_handle handle, const node_handle* after, std::size_t count,
                     work what) {
  require(result != nullptr);
  graph& owner = *now.device().graphs.at(handle);
  *result = owner.handle_of(now.add_node(owner, std::move(what), owner.indices_of(after, count)));
}

template <auto Describe>
struct nodes_of;

template <class... Description, work (*Describe)(call&, Description...)>
struct nodes_of<Describe> {
  static void add(call& now, node_handle* result, graph_handle handle, const node_handle* after, std::size_t count,
                  Description... asked) {
    add_node(now, result, handle, after, count, Describe(now, asked...));
  }

  static void add_with_edges(call& now, node_handle* result, graph_handle handle, const node_handle* after,
                             const edge_data* edges, std::size_t count, Description... asked) {
    require_plain_edges(edges, count);
    add(now, result, handle, after, count, asked...);
  }

  static void set(call& now, node_handle handle, Description... asked) {
    set_parameters(now.device().find_node(handle).get(), Describe(now, asked...));
  }

  static void update(call& now, executable_handle executable, node_handle original, Description... asked) {
    update_parameters(now.device().find_executable_node(executable, original), Describe(now, asked...));
  }
};

[[nodiscard]] inline bool& enabled_flag(call& now, executable_handle executable, node_handle original) {
  node& found = now.device().find_executable_node(executable, original);
  const work_kind kind = found.what.kind;
  require(kind == work_kind::kernel || kind == work_kind::copy || kind == work_kind::fill);
  return found.is_enabled;
}

inline void enable_node(call& now, executable_handle executable, node_handle original, unsigned is_enabled) {
  enabled_flag(now, executable, original) = is_enabled != 0;
}

inline void get_node_enabled(call& now, executable_handle executable, node_handle original, unsigned* result) {
  given(result) = enabled_flag(now, executable, original) ? 1 : 0;
}

}  // namespace ktest::detail::sim::api::common
