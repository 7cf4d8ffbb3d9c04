// The copies of boxes, which take CUDA's structures.
#pragma once

#include <cstddef>

#include <ktest/sim/api/common/copies.hpp>
#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/device/copy_forms.hpp>

namespace ktest::detail::sim::api::cudart {

[[nodiscard]] inline copy_request box_copy(call&, const cudaMemcpy3DParms* copy) {
  return request_of(given(copy), given(copy).kind);
}

/// Either side may be the host's.
[[nodiscard]] inline copy_request peer_box_copy(call&, const cudaMemcpy3DPeerParms* copy) {
  require_device(given(copy).dstDevice);
  require_device(copy->srcDevice);
  return request_of(*copy, cudaMemcpyDefault);
}

}  // namespace ktest::detail::sim::api::cudart
