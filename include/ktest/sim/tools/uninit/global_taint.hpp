// The taint of a device's global memory, and what the host does to it by allocating, copying and filling.
//
// The host's own stores to managed and pinned memory cannot be observed. So a word of such memory counts as unwritten
// while it holds the pattern of fresh memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/uninit/origins.hpp>
#include <ktest/sim/tools/uninit/shadow_memory.hpp>

namespace ktest::detail::sim::tools::uninit {

/// Whether the aligned word around this byte holds the pattern.
[[nodiscard]] KTEST_DETAIL_INLINE bool holds_pattern(const std::byte* place) {
  std::uint32_t word = 0;
  std::memcpy(&word, place - reinterpret_cast<std::uintptr_t>(place) % sizeof word, sizeof word);
  return word == fresh_word;
}

struct allocation_taint {
  std::uint64_t serial = 0;  // of the allocation
  bool has_pattern = false;
  shadow_memory shadow{};
};

class global_taint {
 public:
  origin_table origins;

  /// An allocation that the tool has not seen yet counts as written.
  [[nodiscard]] KTEST_DETAIL_INLINE allocation_taint& of(const allocation& home) {
    if (home.slot >= slots_.size() || slots_[home.slot]->serial != home.serial) renew(home);
    return *slots_[home.slot];
  }

  /// An entry that an earlier allocation has left can only say too little, since an unseen allocation is clean.
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_known_clean(const allocation& home) const {
    return home.slot < slots_.size() && slots_[home.slot]->shadow.is_clean() && !slots_[home.slot]->has_pattern;
  }

  void make_unwritten(allocation& fresh) {
    allocation_taint& state = of(fresh);
    if (!host_can_reach(fresh.kind)) {
      const std::uint64_t usable = shadow_offset_of(fresh, fresh.usable.address);
      state.shadow.reset(shadow_bytes_of(fresh), true);
      state.shadow.clear(0, usable);
      state.shadow.clear(usable + fresh.usable.size, shadow_bytes_of(fresh));
    } else {
      state.has_pattern = gets_fresh_words(fresh);
    }
  }

  /// Reports the racing writes whose results are among these bytes, which the host can now read.
  __attribute__((noinline)) void expose_to_host(report::pending_findings& found, const address_space& memory,
                                                shadow_memory& shadow, std::uint64_t offset,
                                                std::uint64_t bytes) const {
    shadow.for_each_origin(offset, bytes, [&](origin from) {
      if (origins.cause_of(from) == origin_record::cause::race &&
          found.is_first(finding_kind::data_race, 0, from.record))
        origins.report_read_by_host(found, memory, from);
    });
  }

  void copy(report::pending_findings& found, const address_space& memory, const events::host_copy& event) {
    const span to = span_at(event.to);
    const span from = span_at(event.from);
    const bool reaches_host = to.state == nullptr || host_can_reach(event.to.home->kind);
    if (from.state != nullptr && reaches_host)
      expose_to_host(found, memory, from.state->shadow, from.offset, event.bytes);
    if (to.state == nullptr) return;
    if (from.state == nullptr || reaches_host) return to.state->shadow.clear(to.offset, event.bytes);
    const std::uint64_t chunk = to.state == from.state ? event.bytes : shadow_page_bytes;
    for (std::uint64_t done = 0; done < event.bytes; done += chunk) {
      const std::uint64_t count = std::min(event.bytes - done, chunk);
      if (may_be_tainted(from.after(done), count)) {
        copy_taint(to.after(done), from.after(done), count);
      } else {
        to.state->shadow.clear(to.offset + done, count);
      }
    }
  }

  /// The runs of whole bytes that are unwritten, or plain copies of unwritten bytes.
  [[nodiscard]] std::vector<region> find_unwritten(const allocation& home, std::uint64_t address, std::uint64_t bytes) {
    std::vector<region> runs;
    shadow_memory& shadow = of(home).shadow;
    const auto add = [&](std::uint64_t first, std::uint64_t count) {
      if (runs.empty() || runs.back().address + runs.back().size != first)
        runs.push_back({first, 0, home.whole.at(first)});
      runs.back().size += count;
    };
    for (const std::uint64_t end = address + bytes; address < end && !shadow.is_clean(); address += bytes) {
      const std::uint64_t offset = shadow_offset_of(home, address);
      bytes = std::min(end - address, shadow_page_bytes - offset % shadow_page_bytes);
      if (shadow.is_untouched(offset)) {
        add(address, bytes);
      } else if (shadow.has_any(offset, bytes)) {
        for (std::uint64_t index = 0; index < bytes; ++index) {
          const taint found = shadow.get(offset + index, 1);
          const bool is_copy =
              found.from.is_computed == 0 && origins.cause_of(found.from) <= origin_record::cause::unset_variable;
          if (found.bits == 0xFF && is_copy) add(address + index, 1);
        }
      }
    }
    return runs;
  }

 private:
  /// One side of a copy.
  struct span {
    allocation_taint* state;  // null for ordinary host memory
    const std::byte* bytes;
    std::uint64_t address;
    std::uint64_t offset;  // in shadow memory

    [[nodiscard]] span after(std::uint64_t count) const {
      return {state, bytes + count, address + count, offset + count};
    }
  };

  [[nodiscard]] span span_at(const events::host_place& place) {
    if (place.home == nullptr) return {};
    const std::uint64_t address =
        place.home->whole.address + static_cast<std::uint64_t>(place.bytes - place.home->whole.bytes);
    return {&of(*place.home), place.bytes, address, shadow_offset_of(*place.home, address)};
  }

  [[nodiscard]] static bool may_be_tainted(const span& from, std::uint64_t bytes) {
    for (std::uint64_t at = 0; from.state->has_pattern && at < bytes; at += sizeof fresh_word) {
      if (holds_pattern(from.bytes + at)) return true;
    }
    if (from.state->has_pattern && holds_pattern(from.bytes + bytes - 1)) return true;
    return from.state->shadow.has_any(from.offset, bytes);
  }

  /// The two sides may overlap, as in memmove.
  static void copy_taint(const span& to, const span& from, std::uint64_t bytes) {
    const std::uint64_t unit = (to.offset | from.offset | bytes) % 4 == 0 ? 4 : 1;
    for (std::uint64_t done = 0; done < bytes; done += unit) {
      const std::uint64_t at = to.address > from.address ? bytes - unit - done : done;
      taint copied = from.state->shadow.get(from.offset + at, unit);
      if (from.state->has_pattern && holds_pattern(from.bytes + at)) copied = {bits_of_bytes(unit), {}};
      if (copied.from.record == 0) copied.from = origin::of(origin_table::anonymous, from.address + at);
      to.state->shadow.set(to.offset + at, unit, copied);
    }
  }

  __attribute__((noinline)) void renew(const allocation& home) {
    while (slots_.size() <= home.slot) slots_.push_back(std::make_unique<allocation_taint>());
    *slots_[home.slot] = {home.serial};
    slots_[home.slot]->shadow.reset(shadow_bytes_of(home), false);
  }

  std::vector<std::unique_ptr<allocation_taint>> slots_;
};

}  // namespace ktest::detail::sim::tools::uninit
