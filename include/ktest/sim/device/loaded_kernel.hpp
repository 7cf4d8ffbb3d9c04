// A kernel on the device: its attributes, its occupancy, and the limits that a launch of it must keep to.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/shape.hpp>
#include <ktest/sim/device/cluster_limits.hpp>
#include <ktest/sim/device/code_source.hpp>
#include <ktest/sim/device/handles.hpp>

namespace ktest::detail::sim::device {

struct loaded_module {
  loaded_module(std::shared_ptr<code_source> from, const device_model& model, address_space& memory)
      : source(std::move(from)), choice(source->images_for(model)), linked(take_texts(), memory) {}

  std::shared_ptr<code_source> source;
  image_choice choice;  // without the texts
  program linked;

 private:
  std::vector<std::string> take_texts() {
    std::vector<std::string> texts;
    texts.reserve(choice.images.size());
    for (ptx_image& each : choice.images) texts.push_back(std::move(each.text));
    return texts;
  }
};

class loaded_kernel {
 public:
  loaded_kernel(std::shared_ptr<loaded_module> home, const kernel& code, const device_model& model)
      : max_dynamic_shared_bytes(model.shared_bytes - std::min(code.static_shared_bytes, model.shared_bytes)),
        clusters(code, model),
        home_(std::move(home)),
        code_(code),
        model_(model) {}

  std::size_t max_dynamic_shared_bytes;
  cluster_limits clusters;
  attachment front_end;

  [[nodiscard]] const kernel& code() const { return code_; }
  [[nodiscard]] const ptx_image& image() const { return home_->choice.images[code_.module_index]; }

  [[nodiscard]] code_source& source() const { return *home_->source; }

  /// 0 if not known. The first call may run the assembler, so ask only when the answer matters.
  [[nodiscard]] int registers() {
    if (registers_ < 0) registers_ = home_->source->count_registers(code_, image(), model_);
    return registers_;
  }

  [[nodiscard]] int max_block_size() {
    const std::uint64_t declared = declared_block_size();
    if (declared == 0) return model_.max_threads_with(registers());
    return static_cast<int>(std::min<std::uint64_t>(declared, model_.max_block_size));
  }

  /// How many blocks one multiprocessor holds at once.
  [[nodiscard]] int occupancy(int threads, std::size_t dynamic_bytes) {
    const int at_worst = occupancy_with(device_model::max_registers_per_thread, threads, dynamic_bytes);
    if (at_worst == occupancy_with(0, threads, dynamic_bytes)) return at_worst;
    return occupancy_with(registers(), threads, dynamic_bytes);
  }

  /// The most dynamic shared memory with which one multiprocessor still holds this many blocks.
  [[nodiscard]] std::size_t available_shared_bytes(int blocks, int threads) {
    require(blocks > 0 && threads > 0 && occupancy(threads, 0) >= blocks);
    const std::size_t unit = model_.multiprocessor().shared_allocation_unit();
    const std::size_t share = model_.shared_bytes_per_multiprocessor / static_cast<std::size_t>(blocks) / unit * unit;
    return std::min(share - model_.reserved_shared_bytes - code_.static_shared_bytes, max_dynamic_shared_bytes);
  }

  /// The most blocks that a cluster of this launch can have.
  [[nodiscard]] int max_cluster_size(const core::launch_shape& shape) {
    if (clusters.has_required()) return static_cast<int>(volume_of(clusters.required));
    return static_cast<int>(std::min(clusters.most_blocks(), resident_blocks(shape)));
  }

  /// How many clusters of this launch the device holds at once. Its multiprocessors count as one pool.
  [[nodiscard]] int max_active_clusters(core::launch_shape shape) {
    clusters.complete(shape);
    require(shape.has_clusters(), error::invalid_cluster_size);
    return static_cast<int>(resident_blocks(shape) / volume_of(shape.cluster));
  }

  /// Throws if a GPU would refuse the launch. Returns how many of its blocks the whole device holds at once. The shape
  /// gets the kernel's required cluster.
  [[nodiscard]] std::size_t check_launch(core::launch_shape& shape) {
    const core::extent block = shape.group;
    const int most = model_.max_block_size;
    require(is_within(shape.grid, model_.max_grid) && is_within(block, {most, most, model_.max_block_depth}) &&
                block.x * block.y * block.z <= most,
            error::invalid_configuration);
    const int threads = static_cast<int>(block.x * block.y * block.z);

    clusters.complete(shape);
    const auto [x, y, z] = code_.required_threads;
    const auto equals = [](std::uint64_t required, long long size) {
      return required == static_cast<std::uint64_t>(size);
    };
    require(x == 0 || (equals(x, block.x) && equals(y, block.y) && equals(z, block.z)));
    require(code_.max_threads == 0 || static_cast<std::uint64_t>(threads) <= code_.max_threads);
    // The assembler uses no more registers than a declared block size allows.
    require(threads <= model_.max_threads_with(device_model::max_registers_per_thread) || threads <= max_block_size(),
            error::too_many_registers);

    const auto on_device = [&](int each) { return static_cast<std::size_t>(each) * model_.multiprocessors; };
    const std::size_t resident = on_device(occupancy_with(0, threads, shape.shared_bytes));
    require(resident != 0);
    if (const core::extent each = shape.cluster; shape.has_clusters()) {
      require(shape.grid.x % each.x == 0 && shape.grid.y % each.y == 0 && shape.grid.z % each.z == 0 &&
                  static_cast<std::size_t>(volume_of(each)) <= resident,
              error::invalid_cluster_size);
    }
    if (!shape.cooperative) return resident;
    const auto blocks = static_cast<std::size_t>(shape.grid.x * shape.grid.y * shape.grid.z);
    const int at_worst = occupancy_with(device_model::max_registers_per_thread, threads, shape.shared_bytes);
    require(blocks <= on_device(at_worst) || blocks <= on_device(occupancy(threads, shape.shared_bytes)),
            error::cooperative_launch_too_large);
    return resident;
  }

 private:
  [[nodiscard]] static bool is_within(core::extent size, const std::array<int, 3>& most) {
    return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= most[0] && size.y <= most[1] && size.z <= most[2];
  }

  [[nodiscard]] long long resident_blocks(const core::launch_shape& shape) {
    const int most = model_.max_block_size;
    require(is_within(shape.group, {most, most, model_.max_block_depth}));
    const int on_each = occupancy(static_cast<int>(volume_of(shape.group)), shape.shared_bytes);
    return static_cast<long long>(on_each) * model_.multiprocessors;
  }

  /// By .maxntid or .reqntid; 0 without them.
  [[nodiscard]] std::uint64_t declared_block_size() const {
    const auto [x, y, z] = code_.required_threads;
    return x != 0 ? x * y * z : code_.max_threads;
  }

  [[nodiscard]] int occupancy_with(int registers, int threads, std::size_t dynamic_bytes) const {
    if (dynamic_bytes > max_dynamic_shared_bytes) return 0;
    return model_.occupancy(threads, code_.static_shared_bytes + dynamic_bytes, registers);
  }

  std::shared_ptr<loaded_module> home_;
  const kernel& code_;
  const device_model& model_;
  int registers_ = -1;
};

}  // namespace ktest::detail::sim::device
