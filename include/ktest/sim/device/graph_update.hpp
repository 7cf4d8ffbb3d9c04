// What may change in a node, and in a graph that has been instantiated.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <ktest/sim/device/graph.hpp>

namespace ktest::detail::sim::device {

enum class update_failure { none, topology, node_type, attributes, parameters };

struct update_result {
  update_failure failure = update_failure::none;
  handle node{};
  handle dependency{};  // of a changed edge
};

/// Managed memory counts as both the host's and the device's.
[[nodiscard]] inline bool are_compatible(residence before, residence after) {
  const auto either_is = [&](residence one) { return before == one || after == one; };
  return before == after || (either_is(residence::managed) && !either_is(residence::array));
}

/// For work of the same kind. Memory must stay on the same side, and a fill of several rows must keep its shape.
[[nodiscard]] inline bool allows_parameters(const work& before, const work& after) {
  if (after.kind == work_kind::copy) {
    return are_compatible(before.copy.to, after.copy.to) && are_compatible(before.copy.from, after.copy.from);
  }
  if (after.kind != work_kind::fill) return true;
  const fill_work& old = before.fill;
  const fill_work& fill = after.fill;
  const bool has_same_rows = old.size.width == fill.size.width && old.target.pitch == fill.target.pitch &&
                             old.element_bytes == fill.element_bytes;
  return are_compatible(old.to, fill.to) && old.size.height == fill.size.height &&
         (old.size.height == 1 || has_same_rows);
}

[[nodiscard]] inline update_result compare(const graph& before, const graph& after);

[[nodiscard]] inline update_failure compare(const work& before, const work& after) {
  if (before.kind != after.kind) return update_failure::node_type;
  if (after.child) return compare(*before.child, *after.child).failure;
  if (before.launched.request.shape.cooperative != after.launched.request.shape.cooperative)
    return update_failure::attributes;
  return allows_parameters(before, after) ? update_failure::none : update_failure::parameters;
}

/// Nodes are paired in the order in which they were added.
inline update_result compare(const graph& before, const graph& after) {
  if (before.nodes.size() != after.nodes.size()) return {update_failure::topology};
  const node_list old_indices = before.indices();
  node_list partners(after.last_index + 1);
  std::size_t position = 0;
  for (const auto [index, each] : after.nodes) partners[index] = old_indices[position++];

  for (const auto [index, each] : after.nodes) {
    const node& partner = before.at(partners[index]);
    if (each.dependencies.size() != partner.dependencies.size())
      return {update_failure::topology, after.handle_of(index)};
    for (std::size_t edge = 0; edge < each.dependencies.size(); ++edge) {
      const node_index earlier = each.dependencies[edge];
      if (partners[earlier] == partner.dependencies[edge]) continue;
      return {update_failure::topology, after.handle_of(index), after.handle_of(earlier)};
    }
    const update_failure failure = compare(partner.what, each.what);
    if (failure != update_failure::none) return {failure, after.handle_of(index)};
  }
  return {};
}

/// Takes all of the other graph's parameters, or none.
[[nodiscard]] inline update_result update(graph& body, const graph& from) {
  const update_result result = compare(body, from);
  if (result.failure != update_failure::none) return result;
  const std::shared_ptr<graph> fresh = from.copy();
  const node_list indices = fresh->indices();
  std::size_t position = 0;
  for (const auto [index, each] : body.nodes) each.what = std::move(fresh->at(indices[position++]).what);
  return result;
}

/// A kernel node keeps its attributes.
inline void set_parameters(node& changed, work what) {
  require(what.kind == changed.what.kind && !what.manages_memory());
  what.launched.request.shape.cooperative = changed.what.launched.request.shape.cooperative;
  if (core::launch_shape& shape = what.launched.request.shape; !shape.has_clusters() &&
                                                               changed.what.launched.request.shape.has_clusters() &&
                                                               !changed.what.launched.code->clusters.has_required()) {
    shape.cluster = changed.what.launched.request.shape.cluster;
    what.launched.request.resident_groups = what.launched.code->check_launch(shape);
  }
  what.launched.may_overlap = changed.what.launched.may_overlap;
  what.origin = changed.what.origin;
  changed.what = std::move(what);
}

/// For a node of an executable graph, whose copies can change this way only if they are of one row.
inline void update_parameters(node& changed, work what) {
  require(what.kind == changed.what.kind);
  if (what.child) return require(update(*changed.what.child, *what.child).failure == update_failure::none);
  require(what.kind != work_kind::copy ||
          (what.copy.resolved.size.is_one_row() && changed.what.copy.resolved.size.is_one_row()));
  require(allows_parameters(changed.what, what));
  set_parameters(changed, std::move(what));
}

}  // namespace ktest::detail::sim::device
