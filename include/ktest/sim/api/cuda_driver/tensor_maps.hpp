// Tensor maps, which describe a tensor to TMA.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/memory/tensor_map.hpp>

namespace ktest::detail::sim::api::cuda_driver {

/// The error alone would leave the user to guess among a dozen rules.
inline void require_rules(call& now, const char* broken_rule) {
  if (broken_rule == nullptr) return;
  now.host().findings.advise(std::string(now.name()) + " refuses the tensor map: " + broken_rule);
  throw api_error(error::invalid_value);
}

/// NVIDIA documents an alignment of 64 bytes, which its own Python bindings do not keep.
inline void require_place_for_map(call& now, const void* map) {
  require(now.model().architecture >= 90, CUDA_ERROR_NOT_SUPPORTED);
  require(map != nullptr);
}

inline void encode_tiled_map(call& now, void* result, unsigned data_type, unsigned rank, void* first,
                             const std::uint64_t* sizes, const std::uint64_t* strides, const std::uint32_t* box,
                             const std::uint32_t* element_strides, unsigned interleave, unsigned swizzle,
                             unsigned l2_promotion, unsigned fill) {
  require_place_for_map(now, result);
  memory::tensor_map made{};
  require_rules(now, memory::encode_tensor_map({data_type, rank, number_of(first), sizes, strides, box, element_strides,
                                                interleave, swizzle, l2_promotion, fill},
                                               made));
  std::memcpy(result, &made, sizeof made);
}

inline void replace_map_address(call& now, void* map, void* first) {
  require_place_for_map(now, map);
  memory::tensor_map changed{};
  std::memcpy(&changed, map, sizeof changed);
  changed.address = number_of(first);
  require_rules(now, changed.broken_rule());
  std::memcpy(map, &changed, sizeof changed);
}

}  // namespace ktest::detail::sim::api::cuda_driver
