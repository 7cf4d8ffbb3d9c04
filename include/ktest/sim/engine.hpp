// All that a simulated device needs from the engine: memory, loading PTX, running a kernel, and the findings.
// engine_parts.hpp includes the definitions.
#pragma once

#include <cstdint>

#include <ktest/sim/decoding/program.hpp>
#include <ktest/sim/execution/grid.hpp>
#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/queries.hpp>

namespace ktest::detail::sim {

using decoding::program, execution::grid, execution::pause_requests;
using memory::address_mode, memory::channel_kind, memory::image, memory::image_object, memory::sampling,
    memory::texel_format;
using memory::address_space, memory::allocation, memory::host_can_reach, memory::memory_kind, memory::region;
using model::checks, model::device_state, model::kernel, model::launch, model::settings, model::slot;
using model::fault, model::fault_kind, model::finding, model::finding_kind, model::progress;
using model::events::host_place;
using numeric::round_up;
using tools::find_unwritten, tools::take_findings;

/// The part of the allocation that kernels can use has no defined content. Its bytes stay as they are.
inline void note_undefined(device_state& device, allocation& fresh) {
  model::announce(device, model::events::undefined_content{fresh});
}

/// For a new allocation, as from cudaMalloc. It is undefined, and reads as NaNs.
inline void note_fresh(device_state& device, allocation& fresh) {
  memory::fill_fresh(fresh);
  note_undefined(device, fresh);
}

inline void note_defined(device_state& device, allocation& filled) {
  model::announce(device, model::events::defined_content{filled});
}

/// The allocation holds ktest's own bookkeeping, so no check applies to it.
inline void note_exempt(device_state& /*device*/, allocation& own) { own.is_exempt = true; }

/// Call it before the bytes are copied.
inline void note_copy(device_state& device, const host_place& to, const host_place& from, std::uint64_t bytes) {
  model::announce(device, model::events::host_copy{to, from, bytes});
}

inline void note_fill(device_state& device, const host_place& to, std::uint64_t bytes) {
  note_copy(device, to, {}, bytes);
}

}  // namespace ktest::detail::sim
