// The kinds of graph node whose parameters are the same for both vendors.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <ktest/sim/api/common/copies.hpp>
#include <ktest/sim/api/common/streams.hpp>

namespace ktest::detail::sim::api::common {

[[nodiscard]] inline work range_copy_node(call& now, void* to, const void* from, std::size_t bytes,
                                          copy_direction direction) {
  return check_copy(now, range_copy(now, to, from, bytes, direction)).what;
}

[[nodiscard]] inline work to_symbol_node(call& now, const void* on_host, const void* from, std::size_t bytes,
                                         std::size_t offset, copy_direction direction) {
  return check_copy(now, copy_to_variable(now, on_host, from, bytes, offset, direction)).what;
}

[[nodiscard]] inline work from_symbol_node(call& now, void* to, const void* on_host, std::size_t bytes,
                                           std::size_t offset, copy_direction direction) {
  return check_copy(now, copy_from_variable(now, to, on_host, bytes, offset, direction)).what;
}

template <class Parameters>
[[nodiscard]] work fill_node_from(call& now, const Parameters* asked) {
  const unsigned element = given(asked).elementSize;
  std::size_t width = 0;
  require((element == 1 || element == 2 || element == 4) && number_of(asked->dst) % element == 0);
  require(!__builtin_mul_overflow(asked->width, element, &width));
  fill_work fill = rows_fill(asked->dst, asked->pitch, asked->value, width, asked->height);
  fill.element_bytes = element;
  check_fill(now, fill);
  return fill;
}

/// As the vendors lay it out.
struct host_node_parameters {
  host_function_pointer function;
  void* data;
};

[[nodiscard]] inline work host_node(call&, const host_node_parameters* asked) {
  return host_function(given(asked).function, given(asked).data);
}

[[nodiscard]] inline work child_node(call& now, graph_handle handle) {
  work made(work_kind::child_graph);
  made.child = now.device().graphs.at(handle)->clone();
  return made;
}

[[nodiscard]] inline work empty_node(call&) { return work(); }

[[nodiscard]] inline work record_node(call& now, event_handle handle) {
  return {work_kind::record_event, now.device().events.at(handle)};
}

[[nodiscard]] inline work wait_node(call& now, event_handle handle) {
  return {work_kind::wait_for_event, now.device().events.at(handle)};
}

[[nodiscard]] inline work& work_of(call& now, node_handle handle, work_kind kind) {
  work& found = now.device().find_node(handle).get().what;
  require(found.kind == kind);
  return found;
}

/// Each vendor has its own `dim3`.
template <class Dim3>
[[nodiscard]] Dim3 extent_as(core::extent size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

/// A pointer to each argument of a kernel node. The node owns the list.
[[nodiscard]] inline void** argument_list(work& node) {
  auto& arguments = node.front_end.as<std::vector<void*>>();
  arguments.clear();
  for (const slot& each : node.launched.code->code().parameters)
    arguments.push_back(node.launched.request.parameters.data() + each.offset);
  return arguments.data();
}

inline void get_host_node(call& now, node_handle handle, host_node_parameters* result) {
  const auto& called = work_of(now, handle, work_kind::host).host;
  given(result) = {reinterpret_cast<host_function_pointer>(called.function), called.data};
}

inline void get_child_node(call& now, node_handle handle, graph_handle* result) {
  const std::shared_ptr<graph>& body = work_of(now, handle, work_kind::child_graph).child;
  body->is_child = true;
  given(result) = now.device().add_graph(body);
}

template <work_kind Kind>
void get_event_node(call& now, node_handle handle, event_handle* result) {
  given(result) = device::handle{work_of(now, handle, Kind).target->number};
}

inline void get_free_node(call& now, node_handle handle, void** result) {
  given(result) = work_of(now, handle, work_kind::free).address;
}

inline void destroy_executable(call& now, executable_handle handle) { now.device().executables.remove(handle); }

}  // namespace ktest::detail::sim::api::common
