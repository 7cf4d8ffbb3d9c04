// What one access of a warp costs on NVIDIA's GPUs: passes over the banks of shared memory, and sectors of global
// memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/memory/allocation.hpp>
#include <ktest/sim/model/lanes.hpp>

namespace ktest::detail::sim::tools::counters {

using model::lane_mask, model::lanes_of, model::warp_size;

inline constexpr unsigned banks = 32;
inline constexpr unsigned bank_bytes = 4;
inline constexpr unsigned sector_bytes = 32;

struct warp_request {
  std::uint64_t addresses[warp_size];
  lane_mask lanes;
  unsigned bytes;  // of each lane; a power of two, to which the address is aligned
};

/// In passes or in sectors.
struct cost {
  std::uint32_t actual = 0;
  std::uint32_t excess = 0;  // how many of them a better pattern would save
};

/// A bank serves one word in a pass, to any number of lanes.
[[nodiscard]] inline unsigned passes_of_phase(const warp_request& request, lane_mask lanes) {
  constexpr unsigned most_words = 1U << 16;  // no block has more shared memory
  bool is_served[most_words];
  // A lane's further words lie in the following banks, and collide exactly when its first ones do.
  const auto word_of = [&](int lane) { return request.addresses[lane] / bank_bytes % most_words; };
  for (const int lane : lanes_of{lanes}) is_served[word_of(lane)] = false;
  std::uint8_t passes[banks] = {};
  unsigned most = 0;
  for (const int lane : lanes_of{lanes}) {
    const std::uint64_t word = word_of(lane);
    passes[word % banks] += is_served[word] ? 0 : 1;
    is_served[word] = true;
    most = std::max<unsigned>(most, passes[word % banks]);
  }
  return most;
}

[[nodiscard]] inline bool neighbours_agree(const warp_request& request, int distance) {
  for (const int lane : lanes_of{request.lanes}) {
    if (model::has_lane(request.lanes, lane ^ distance) &&
        request.addresses[lane] != request.addresses[lane ^ distance])
      return false;
  }
  return true;
}

/// A phase serves 128 bytes of lanes: the warp, a half of it for 8 bytes, or a quarter for 16. Two phases merge if all
/// lanes share their address with a neighbour, except for the rows of a matrix.
[[nodiscard]] inline cost shared_cost(const warp_request& request, bool is_matrix) {
  const unsigned width = std::min<unsigned>(warp_size, banks * bank_bytes / request.bytes);
  const bool merges = width < warp_size && !is_matrix && (neighbours_agree(request, 1) || neighbours_agree(request, 2));
  const auto phase = [&](unsigned first, unsigned count) {
    return request.lanes & model::all_lanes >> (warp_size - count) << first;
  };
  unsigned passes = 0;
  unsigned demanded = 0;
  for (unsigned first = 0; first < warp_size; first += width) {
    demanded += phase(first, width) != 0 ? 1 : 0;
    if (!merges || first % (2 * width) == 0)
      passes += passes_of_phase(request, phase(first, merges ? 2 * width : width));
  }
  return {passes, passes - std::min(passes, demanded)};
}

/// An access that needs less than a sector, such as a broadcast, cannot do better than one.
/// `usable(address)` is the number of bytes from there on that the lane accounts for.
template <class Usable>
[[nodiscard]] cost sector_cost(std::uint64_t* addresses, int count, Usable usable) {
  for (int sorted = 1; sorted < count; ++sorted) {
    for (int at = sorted; at > 0 && addresses[at] < addresses[at - 1]; --at)
      std::swap(addresses[at], addresses[at - 1]);
  }
  std::uint32_t sectors = 0;
  std::uint32_t bytes = 0;
  for (int at = 0; at < count; ++at) {
    if (at == 0 || addresses[at] != addresses[at - 1]) bytes += usable(addresses[at]);
    if (at == 0 || addresses[at] / sector_bytes != addresses[at - 1] / sector_bytes) ++sectors;
  }
  return {sectors, sectors - std::min(sectors, (bytes + sector_bytes - 1) / sector_bytes)};
}

[[nodiscard]] inline cost global_cost(const warp_request& request) {
  std::uint64_t addresses[warp_size];
  int count = 0;
  for (const int lane : lanes_of{request.lanes}) addresses[count++] = request.addresses[lane];
  return sector_cost(addresses, count, [&](std::uint64_t /*address*/) { return request.bytes; });
}

/// The excess if each row of the tensor began a sector and filled its last one. A test chooses the layout and the
/// length of the rows, so what they cost is not held against the kernel.
[[nodiscard]] inline std::uint32_t excess_in_aligned_rows(const warp_request& request,
                                                          const memory::allocation& tensor) {
  const std::uint64_t aligned_pitch = numeric::round_up(tensor.row_bytes, sector_bytes);
  std::uint64_t addresses[warp_size];
  int count = 0;
  for (const int lane : lanes_of{request.lanes}) {
    const std::uint64_t offset = request.addresses[lane] - tensor.usable.address;
    addresses[count++] = offset / tensor.pitch * aligned_pitch + offset % tensor.pitch;
  }
  const auto usable = [&](std::uint64_t address) {
    const std::uint64_t column = address % aligned_pitch;
    return static_cast<std::uint32_t>(column + request.bytes == tensor.row_bytes ? aligned_pitch - column
                                                                                 : request.bytes);
  };
  return sector_cost(addresses, count, usable).excess;
}

}  // namespace ktest::detail::sim::tools::counters
