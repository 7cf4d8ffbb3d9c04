// A hash of simulated state, for noticing that a state has come back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/model/warp.hpp>

namespace ktest::detail::sim::execution {

using namespace model;

struct state_hash {
  std::uint64_t value = 0;

  void add(std::uint64_t word) {
    value = (value ^ word) * 0x9E3779B97F4A7C15;
    value ^= value >> 29;
  }

  /// `count` must be a multiple of 8.
  void add(const void* bytes, std::size_t count) {
    for (std::size_t offset = 0; offset < count; offset += sizeof value) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const std::byte*>(bytes) + offset, sizeof word);
      add(word);
    }
  }

  void add(const path& lanes) {
    add(bits_as<std::uint64_t>(lanes.pc));
    add(std::uint64_t{lanes.lanes} << 8 | static_cast<std::uint64_t>(lanes.state));
  }

  void add(const call_frame& call) {
    add(bits_as<std::uint64_t>(call.call) ^ call.local_end);
    add(call.registers.data(), call.body->register_lines * sizeof(cache_line));
  }
};

}  // namespace ktest::detail::sim::execution
