// The list of tools, and the definitions that connect them to the engine's events and to the device's queries.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ktest/sim/tools/counters/tool.hpp>
#include <ktest/sim/tools/coverage/tool.hpp>
#include <ktest/sim/tools/edges/tool.hpp>
#include <ktest/sim/tools/finite/tool.hpp>
#include <ktest/sim/tools/overflow/tool.hpp>
#include <ktest/sim/tools/queries.hpp>
#include <ktest/sim/tools/races/tool.hpp>
#include <ktest/sim/tools/streams/tool.hpp>
#include <ktest/sim/tools/sync/tool.hpp>
#include <ktest/sim/tools/toolbox.hpp>
#include <ktest/sim/tools/uninit/tool.hpp>
#include <ktest/sim/tools/wgmma/tool.hpp>

namespace ktest::detail::sim::tools {

// `edges` has to see the taint of the bytes that an atomic reads, which `uninit` then clears.
template <class... Others>
using own_tools_and = toolbox<races::tool, edges::tool, uninit::tool, sync::tool, wgmma::tool, streams::tool,
                              counters::tool, coverage::tool, finite::tool, overflow::tool, Others...>;

// A test or a benchmark can add a tool by defining this macro as its class.
#if defined(KTEST_DETAIL_EXTRA_TOOL)
using all_tools = own_tools_and<KTEST_DETAIL_EXTRA_TOOL>;
#else
using all_tools = own_tools_and<>;
#endif

}  // namespace ktest::detail::sim::tools

namespace ktest::detail::sim::model {

struct device_observers : tools::all_tools::of_device {
  tools::report::pending_findings found;  // by the host's copies, and by launches that have paused
};

struct launch_observers : tools::all_tools::of_launch {
  device_observers* device;
  bool is_strict;
  tools::report::pending_findings found;
};

inline device_observers& observers_of(device_state& device) {
  if (!device.observers) device.observers = std::make_shared<device_observers>();
  return *device.observers;
}

std::shared_ptr<launch_observers> start_observers(grid_state& grid) {
  auto observers = std::make_shared<launch_observers>();
  observers->device = &observers_of(grid.device);
  observers->is_strict = grid.settings.wanted.strict;
  return observers->start(*observers->device, grid, observers->found) ? observers : nullptr;
}

template <class Event>
void deliver(launch_observers& observers, const Event& event) {
  observers.deliver(event);
  if constexpr (std::is_same_v<Event, events::launch_pause>)
    observers.found.move_to(observers.device->found, observers.is_strict);
}

template <class Event>
void announce(device_state& device, const Event& event) {
  device_observers& observers = observers_of(device);
  observers.deliver(event, device, observers.found);
}

template void deliver(launch_observers&, const events::launch_pause&);
template void deliver(launch_observers&, const events::block_start&);
template void deliver(launch_observers&, const events::block_exit&);
template void deliver(launch_observers&, const events::function_entry&);
template void deliver(launch_observers&, const events::call&);
template void deliver(launch_observers&, const events::function_exit&);
template void deliver(launch_observers&, const events::instruction&);
template void deliver(launch_observers&, const events::speculative_use&);
template void deliver(launch_observers&, const events::probe&);
template void deliver(launch_observers&, const events::access&);
template void deliver(launch_observers&, const events::piece_load&);
template void deliver(launch_observers&, const events::piece_store&);
template void deliver(launch_observers&, const events::parameter_copy&);
template void deliver(launch_observers&, const events::warp_exchange&);
template void deliver(launch_observers&, const events::register_flow&);
template void deliver(launch_observers&, const events::warp_arrival&);
template void deliver(launch_observers&, const events::warp_sync&);
template void deliver(launch_observers&, const events::wave_sync&);
template void deliver(launch_observers&, const events::wave_exchange&);
template void deliver(launch_observers&, const events::barrier_arrival&);
template void deliver(launch_observers&, const events::barrier_release&);
template void deliver(launch_observers&, const events::cluster_arrival&);
template void deliver(launch_observers&, const events::cluster_release&);
template void deliver(launch_observers&, const events::cluster_wait&);
template void deliver(launch_observers&, const events::fence&);
template void deliver(launch_observers&, const events::grid_dependency&);
template void deliver(launch_observers&, const events::copy_group&);
template void deliver(launch_observers&, const events::proxy_fence&);
template void deliver(launch_observers&, const events::wgmma_issue&);
template void deliver(launch_observers&, const events::wgmma_order&);
template void deliver(launch_observers&, const events::mbarrier_access&);
template void deliver(launch_observers&, const events::mbarrier_use&);
template void announce(device_state&, const events::undefined_content&);
template void announce(device_state&, const events::defined_content&);
template void announce(device_state&, const events::host_copy&);

}  // namespace ktest::detail::sim::model

namespace ktest::detail::sim::tools {

std::vector<finding> take_findings(device_state& device) { return observers_of(device).found.take(); }

edges::tool& left_out_blocks(device_state& device) { return observers_of(device); }

std::string take_access_counts(device_state& device) {
  return static_cast<counters::tool&>(observers_of(device)).totals.take_text();
}

streams::recorder& stream_recorder(device_state& device) {
  return static_cast<streams::tool&>(observers_of(device)).records;
}

std::vector<region> find_unwritten(device_state& device, const allocation& home, std::uint64_t address,
                                   std::uint64_t bytes) {
  if (home.is_exempt || host_can_reach(home.kind)) return {};
  return static_cast<uninit::tool&>(observers_of(device)).global.find_unwritten(home, address, bytes);
}

}  // namespace ktest::detail::sim::tools
