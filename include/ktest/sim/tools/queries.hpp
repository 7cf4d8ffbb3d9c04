// What a device can ask of the tools. dispatch.hpp has the definitions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/model/launch.hpp>

namespace ktest::detail::sim::tools {

namespace edges {
struct tool;
}
namespace streams {
class recorder;
}

[[nodiscard]] streams::recorder& stream_recorder(model::device_state& device);

/// The findings since the last call. None of them ended a kernel.
[[nodiscard]] std::vector<model::finding> take_findings(model::device_state& device);

[[nodiscard]] edges::tool& left_out_blocks(model::device_state& device);

/// A line for each source line whose accesses have been counted since the last call.
[[nodiscard]] std::string take_access_counts(model::device_state& device);

/// The runs of bytes among these that nothing has written, or that are plain copies of such bytes. It finds none in
/// memory that the host can write to directly, since those writes cannot be observed.
[[nodiscard]] std::vector<memory::region> find_unwritten(model::device_state& device, const memory::allocation& home,
                                                         std::uint64_t address, std::uint64_t bytes);

}  // namespace ktest::detail::sim::tools
