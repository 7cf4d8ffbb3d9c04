// What HIP's runtime tells a kernel about its launch. The translation makes this the last parameter of every kernel.
#pragma once

#include <cstdint>

#include <ktest/core/shape.hpp>

namespace ktest::detail::sim::amdgcn {

/// LLVM's AMDGPUUsage page has both layouts.
struct alignas(8) hidden_arguments {
  /// The start of an HSA kernel dispatch packet, which code objects up to version 4 read.
  struct {
    std::uint16_t header;
    std::uint16_t dimensions;
    std::uint16_t block_size[3];
    std::uint16_t reserved;
    std::uint32_t threads[3];
    std::uint32_t rest[10];
  } packet;

  /// The implicit arguments of version 5. Before that, they begin with offsets, which HIP never reads.
  struct {
    std::uint32_t blocks[3];
    std::uint16_t block_size[3];
    std::uint16_t rest[119];
  } implicit;

  [[nodiscard]] static hidden_arguments of(const core::launch_shape& shape) {
    hidden_arguments made{};
    const long long blocks[] = {shape.grid.x, shape.grid.y, shape.grid.z};
    const long long sizes[] = {shape.group.x, shape.group.y, shape.group.z};
    made.packet.dimensions = 3;
    for (int axis = 0; axis < 3; ++axis) {
      made.packet.block_size[axis] = made.implicit.block_size[axis] = static_cast<std::uint16_t>(sizes[axis]);
      made.implicit.blocks[axis] = static_cast<std::uint32_t>(blocks[axis]);
      made.packet.threads[axis] = made.implicit.blocks[axis] * made.packet.block_size[axis];
    }
    return made;
  }
};

}  // namespace ktest::detail::sim::amdgcn
