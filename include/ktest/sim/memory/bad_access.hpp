// Says what is wrong with an access, and what it most likely meant.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/decoding/source_name.hpp>
#include <ktest/sim/execution/state.hpp>
#include <ktest/sim/memory/target.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim {

struct named_region {
  std::string name;
  region place;
  bool is_freed = false;
};

[[nodiscard]] inline std::string shared_name_of(const shared_block& block) {
  if (block.variable != nullptr) return "the shared variable " + source_name(block.variable->name);
  return block.address == dynamic_shared_address ? "the dynamic shared memory" : "the reserved shared memory";
}

[[nodiscard]] inline std::optional<named_region> nearest_shared(const grid_state& grid, std::uint32_t address) {
  const shared_block* best = nullptr;
  const auto distance = [&](const shared_block& block) {
    return region{block.address, block.size}.distance_to(address);
  };
  for (const shared_block& each : grid.shared_blocks) {
    if (best == nullptr || distance(each) < distance(*best)) best = &each;
  }
  if (best == nullptr || (best->address == reserved_shared_address && distance(*best) != 0)) return std::nullopt;
  return named_region{shared_name_of(*best), {window_of(ptx::space::shared) + best->address, best->size}};
}

[[nodiscard]] inline std::optional<named_region> nearest_region(warp& of, std::uint64_t address) {
  const auto offset = static_cast<std::uint32_t>(address);
  switch (space_of(address)) {
    case ptx::space::shared: return nearest_shared(*of.grid, offset);
    case ptx::space::local: {
      const frame& owner = frame_at(of, offset);
      return named_region{"the local memory of " + source_name(owner.callee->self->name),
                          target_of(of, ptx::space::local, address)};
    }
    case ptx::space::param: return named_region{"the kernel's parameters", target_of(of, ptx::space::param, address)};
    default: {
      const allocation* const near = of.grid->device.memory.nearest(address);
      if (near == nullptr) return std::nullopt;
      return named_region{near->name, near->is_freed && near->usable.size == 0 ? near->whole : near->usable,
                          near->is_freed};
    }
  }
}

[[nodiscard]] inline std::string stray_address_text(const address_space& memory, std::uint64_t address) {
  const std::string text = "at " + binary::hexadecimal(address);
  if (space_of(address) == ptx::space::shared) return text + ", where the group has no shared memory";
  if (address < page_bytes) return text + ", through a null pointer";
  return text + (memory.reserves(address) ? ", far from any allocation" : ", which is not memory of the device");
}

[[nodiscard]] inline std::string access_text(const access& how, std::uint64_t bytes) {
  return (!how.writes ? "read of " : how.reads ? "atomic update of " : "write of ") + support::counted(bytes, "byte");
}

/// For an access that no target holds, that is not aligned, or that writes to what is read-only.
[[noreturn]] __attribute__((cold, noinline)) inline void report_access(warp& of, int lane, const access& how,
                                                                       std::uint64_t address, std::uint64_t bytes) {
  const std::optional<named_region> near = nearest_region(of, address);
  finding_kind kind = finding_kind::out_of_bounds;
  std::string detail;
  if (!near) {
    detail = stray_address_text(of.grid->device.memory, address);
  } else {
    detail =
        "at offset " + std::to_string(static_cast<std::int64_t>(address - near->place.address)) + " of " + near->name;
    const bool means_global = how.space == ptx::space::global || how.space == ptx::space::constant;
    if (near->is_freed) {
      kind = finding_kind::use_after_free;
      detail += ", which had " + support::counted(near->place.size, "byte") + " and was freed";
    } else if (!near->place.holds(address, bytes)) {
      detail += ", which has " + support::counted(near->place.size, "byte");
    } else if (address % how.bytes != 0) {
      kind = finding_kind::misaligned;
      detail += "; its address must be a multiple of " + std::to_string(how.bytes);
    } else {
      detail += means_global && space_of(address) != ptx::space::global ? ", as if that were global memory"
                                                                        : ", which is read-only";
    }
  }
  stop_with(lane, kind == finding_kind::misaligned ? fault_kind::misaligned_address : fault_kind::illegal_address, kind,
            access_text(how, bytes), detail + "\n");
}

}  // namespace ktest::detail::sim
