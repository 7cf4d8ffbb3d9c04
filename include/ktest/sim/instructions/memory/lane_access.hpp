// The access of a single lane, for instructions that are too irregular to access memory a warp at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include <ktest/sim/model/events.hpp>

namespace ktest::detail::sim::instructions::memory {

using namespace model;

/// One lane's bytes, which have passed the bounds check. A load or a store must not cross an 8-byte boundary.
struct lane_access {
  const step& now;
  int lane;
  access_target target;
  bool needs_pieces = true;  // see `access_data::optional_pieces`

  [[nodiscard]] std::uint64_t read(std::uint64_t offset, std::uint64_t bytes) const {
    std::uint64_t value = 0;
    std::memcpy(&value, target.bytes + offset, bytes);
    return value;
  }

  /// The caller puts the value into those bits of a result.
  std::uint64_t load(std::uint64_t offset, std::uint64_t bytes, register_bits to,
                     events::load_conversion conversion = events::load_conversion::none) const {
    announce(*now.warp->grid, events::piece_load{now, {&target, lane, offset, bytes}, to, conversion});
    return read(offset, bytes);
  }

  /// Stores a value that the handler has computed.
  void write(std::uint64_t offset, std::uint64_t bytes, std::uint64_t value) const {
    put(offset, bytes, value, {}, {});
  }

  void store(std::uint64_t offset, std::uint64_t bytes, register_bits from) const {
    put(offset, bytes, from.value(now), from, {});
  }

  /// Loads or stores those bits, as the instruction does. It is for the tools: a loaded value is dropped.
  void transfer(std::uint64_t offset, register_bits bits) const {
    const auto bytes = static_cast<std::uint64_t>(bits.count) / 8;
    now.instruction->memory.writes ? store(offset, bytes, bits) : static_cast<void>(load(offset, bytes, bits));
  }

  /// Copies `copied` bytes from the same offset of the source, and fills the rest of `bytes` with zeros.
  void copy(std::uint64_t offset, std::uint64_t bytes, const lane_access& source, std::uint64_t copied) const {
    put(offset, bytes, source.read(offset, copied), {}, {&source.target, lane, offset, copied});
  }

 private:
  __attribute__((noinline)) void put(std::uint64_t offset, std::uint64_t bytes, std::uint64_t value,
                                     const register_bits& from_register,
                                     const events::memory_piece& from_memory) const {
    announce(*now.warp->grid,
             events::piece_store{now, {&target, lane, offset, bytes}, value, from_register, from_memory});
    std::memcpy(target.bytes + offset, &value, bytes);
  }
};

/// Checks one lane's access to `bytes` at an address in `how.space`, which must be aligned to `how.bytes`. Throws
/// `lane_fault`. resolve.hpp defines it.
[[nodiscard]] lane_access resolve_lane(const step& now, int lane, const access_kind& how, std::uint64_t address,
                                       std::uint64_t bytes, std::uint16_t agent = agents::thread,
                                       events::access_data data = events::access_data::pieces);

/// The same for `how.bytes` at addresses that a handler has computed, which it turns into generic ones. The batch must
/// be new, and gets the first of `lanes` and perhaps others. True if a tool needs the access's pieces.
[[nodiscard]] bool resolve_lanes(const step& now, const access_kind& how, std::uint64_t (&addresses)[warp_size],
                                 lane_mask lanes, std::uint16_t agent, access_batch& found);

/// For an access that is out of bounds, misaligned, or a write to read-only memory. Throws `lane_fault`. bad_access.hpp
/// defines it.
[[noreturn]] void stop_at_bad_access(warp_state& warp, int lane, const access_kind& how, std::uint64_t address,
                                     std::uint64_t bytes);

[[nodiscard]] inline const char* access_name(const access_kind& how) {
  return !how.writes ? "read" : how.reads ? "atomic update" : "write";
}

}  // namespace ktest::detail::sim::instructions::memory
