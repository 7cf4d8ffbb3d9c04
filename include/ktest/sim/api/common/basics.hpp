// HIP's runtime mirrors CUDA's, so the calls that mean the same in both are written once, in this folder. A call is
// exported under an assembler label, so its handles need not have the vendor's types.
#pragma once

#include <ktest/sim/device/call.hpp>

namespace ktest::detail::sim::api::common {

using namespace device;

using stream_handle = void*;
using event_handle = void*;
using pool_handle = void*;
using graph_handle = void*;
using node_handle = void*;
using executable_handle = void*;

inline void require_only(unsigned long long flags, unsigned long long known) { require((flags & ~known) == 0); }

/// There is one device.
inline void require_device(int ordinal) { require(ordinal == 0, error::invalid_device); }

inline void count_devices(call& now, int* count) {
  static_cast<void>(now.model());
  given(count) = 1;
}

inline void get_device(call&, int* ordinal) { given(ordinal) = 0; }

inline void set_device(call& now, int ordinal) {
  require_device(ordinal);
  static_cast<void>(now.model());
}

/// For calls that control a cache or a profiler, neither of which is simulated.
inline void accept_hint(call& now) { now.device(); }

inline void can_access_peer(call&, int* answer, int ordinal, int peer) {
  require_device(ordinal);
  require_device(peer);
  given(answer) = 0;
}

}  // namespace ktest::detail::sim::api::common
