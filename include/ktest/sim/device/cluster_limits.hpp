// Which clusters a kernel may be launched with.
#pragma once

#include <algorithm>

#include <ktest/core/shape.hpp>
#include <ktest/sim/device/errors.hpp>
#include <ktest/sim/device/models.hpp>
#include <ktest/sim/model/cluster.hpp>
#include <ktest/sim/model/kernel.hpp>

namespace ktest::detail::sim::device {

[[nodiscard]] inline long long volume_of(core::extent size) { return size.x * size.y * size.z; }

class cluster_limits {
 public:
  cluster_limits(const model::kernel& code, const device_model& model) : declared_(code.clusters), model_(model) {
    const auto [x, y, z] = declared_.required_blocks;
    required = {static_cast<long long>(x), static_cast<long long>(y), static_cast<long long>(z)};
  }

  core::extent required;  // by __cluster_dims__, or else by attributes that the program has set; zeros if by neither
  bool allows_non_portable = false;

  [[nodiscard]] bool is_fixed_by_code() const { return declared_.required_blocks[0] != 0; }
  [[nodiscard]] bool must_be_given() const { return declared_.is_explicit; }
  [[nodiscard]] bool has_required() const { return required.x != 0 || required.y != 0 || required.z != 0; }

  [[nodiscard]] long long most_blocks() const {
    constexpr long long portable = 8;
    const long long most = !model_.has_clusters() ? 1 : allows_non_portable ? model::most_blocks_in_cluster : portable;
    return declared_.most_blocks != 0 ? std::min(most, static_cast<long long>(declared_.most_blocks)) : most;
  }

  /// Gives the shape the required cluster if it has none, and throws if its cluster is not allowed.
  void complete(core::launch_shape& shape) const {
    if (!shape.has_clusters()) shape.cluster = required;
    if (!shape.has_clusters()) return require(!must_be_given(), error::invalid_cluster_size);
    const auto [x, y, z] = shape.cluster;
    const bool is_in_range = std::min({x, y, z}) >= 1 && std::max({x, y, z}) <= most_blocks();
    require(is_in_range && x * y * z <= most_blocks(), error::invalid_cluster_size);
    require(!has_required() || (x == required.x && y == required.y && z == required.z), error::invalid_cluster_size);
  }

  /// For a kernel with __block_size__, whose launch gives only the number of clusters.
  void count_in_blocks(core::launch_shape& shape, const model::kernel& code) const {
    if (!declared_.blocks_are_clusters) return;
    const auto [x, y, z] = code.required_threads;
    shape.grid = {shape.grid.x * required.x, shape.grid.y * required.y, shape.grid.z * required.z};
    if (volume_of(shape.group) == 1)
      shape.group = {static_cast<long long>(x), static_cast<long long>(y), static_cast<long long>(z)};
  }

 private:
  const ptx::cluster_directives& declared_;
  const device_model& model_;
};

}  // namespace ktest::detail::sim::device
