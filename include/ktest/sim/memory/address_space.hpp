// The device's global memory: which addresses exist, and the host memory that backs them.
//
// Addresses are handed out in rising order, far apart, from ranges that are reserved in the process. So a stray access
// hits no neighbour, a freed address stays recognisable, and the host faults on a device pointer as it does with a GPU.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/memory/fresh_memory.hpp>
#include <ktest/sim/memory/reservation.hpp>

namespace ktest::detail::sim::memory {

class address_space {
 public:
  address_space() = default;
  address_space(const address_space&) = delete;
  address_space& operator=(const address_space&) = delete;
  ~address_space() {
    for (auto& [address, each] : live_) free_bytes(each);
  }

  /// The memory is zeroed and page-aligned, and a large one is backed only where it is touched. Null if the host has no
  /// room.
  [[nodiscard]] allocation* allocate(memory_kind kind, std::uint64_t size, std::string name) {
    const std::optional<std::uint64_t> address = next_address(size);
    if (!address) return nullptr;
    std::byte* const bytes = host_can_reach(kind) ? reservation::commit(*address, size) : zeroed_bytes(size);
    if (bytes == nullptr) return nullptr;
    used_bytes_[static_cast<std::size_t>(kind)] += cost(kind, size);
    return &insert(kind, {*address, size, bytes}, std::move(name));
  }

  /// Lets kernels reach host memory, as cudaHostRegister does. Null if it overlaps an allocation.
  [[nodiscard]] allocation* adopt(void* bytes, std::uint64_t size, std::string name) {
    const auto address = reinterpret_cast<std::uint64_t>(bytes);
    const auto next = live_.lower_bound(address);
    if (find(address) != nullptr || (next != live_.end() && next->first - address < size)) return nullptr;
    return &insert(memory_kind::registered, {address, size, static_cast<std::byte*>(bytes)}, std::move(name));
  }

  void release(allocation& gone) {
    free_bytes(gone);
    used_bytes_[static_cast<std::size_t>(gone.kind)] -= cost(gone.kind, gone.whole.size);
    gone.is_freed = true;
    free_slots_.push_back(gone.slot);
    gone.whole.bytes = gone.usable.bytes = nullptr;
    if (freed_.size() == remembered_frees) freed_.pop_back();
    const std::uint64_t address = gone.whole.address;
    freed_.push_front(std::move(gone));
    live_.erase(address);
  }

  /// The live allocation that holds this address, or that is empty and starts at it.
  [[nodiscard]] allocation* find(std::uint64_t address) {
    const auto after = live_.upper_bound(address);
    if (after == live_.begin()) return nullptr;
    allocation& before = std::prev(after)->second;
    return address - before.whole.address < std::max<std::uint64_t>(before.whole.size, 1) ? &before : nullptr;
  }

  /// The live or recently freed allocation that an access to this address most likely meant. Null if none is near.
  [[nodiscard]] const allocation* nearest(std::uint64_t address) const {
    const allocation* best = nullptr;
    std::uint64_t least = gap / 2;
    const auto consider = [&](const allocation& each) {
      const std::uint64_t distance = each.whole.distance_to(address);
      // Registered memory has no gap around it, so only a very close address can have meant it.
      if (distance >= least || (each.kind == memory_kind::registered && distance > page_bytes)) return;
      least = distance;
      best = &each;
    };
    const auto after = live_.upper_bound(address);
    if (after != live_.begin()) consider(std::prev(after)->second);
    if (after != live_.end()) consider(after->second);
    for (const allocation& each : freed_) consider(each);
    return best;
  }

  /// Whether the address is in a reserved range, and so cannot be a host pointer.
  [[nodiscard]] bool reserves(std::uint64_t address) const {
    return std::any_of(ranges_.begin(), ranges_.end(), [&](const reservation& range) { return range.holds(address); });
  }

  [[nodiscard]] std::uint64_t latest_serial() const { return allocations_; }

  [[nodiscard]] std::uint64_t used_bytes(memory_kind kind) const { return used_bytes_[static_cast<std::size_t>(kind)]; }

 private:
  static constexpr std::uint64_t gap = 1 << 20;
  static constexpr std::uint64_t range_bytes = std::uint64_t{1} << 36;
  static constexpr std::size_t most_ranges = 256;
  static constexpr std::size_t remembered_frees = 1 << 16;

  [[nodiscard]] static std::uint64_t cost(memory_kind kind, std::uint64_t size) {
    if (kind == memory_kind::registered) return 0;
    return kind == memory_kind::heap ? round_up(std::max<std::uint64_t>(size, 1), 16) : size;
  }

  allocation& insert(memory_kind kind, region whole, std::string name) {
    const bool is_read_only = kind == memory_kind::constant;
    allocation& made =
        live_.emplace(whole.address, allocation{kind, std::move(name), whole, whole, 0, is_read_only}).first->second;
    made.serial = ++allocations_;
    if (free_slots_.empty()) free_slots_.push_back(static_cast<std::uint32_t>(live_.size() - 1));
    made.slot = free_slots_.back();
    free_slots_.pop_back();
    return made;
  }

  /// When the last range is used up this wraps around to the first, and skips the allocations that are still live.
  [[nodiscard]] std::optional<std::uint64_t> next_address(std::uint64_t size) {
    if (size > range_bytes * 16) return std::nullopt;
    const std::uint64_t needed = gap + round_up(size, page_bytes) + gap;
    for (std::size_t moves = 0; moves <= most_ranges + ranges_.size();) {
      if (current_ < ranges_.size() && next_ + needed <= ranges_[current_].end()) {
        const auto obstacle = live_.lower_bound(next_);
        if (obstacle == live_.end() || obstacle->first >= next_ + needed) {
          return std::exchange(next_, next_ + needed - gap) + gap;
        }
        next_ = obstacle->first + round_up(obstacle->second.whole.size + 1, page_bytes);
        continue;
      }
      ++moves;
      if (++current_ >= ranges_.size() && !add_range(needed)) current_ = 0;
      if (ranges_.empty()) break;
      next_ = ranges_[current_].begin();
    }
    return std::nullopt;
  }

  /// Settles for a smaller range if the process's address space is limited.
  bool add_range(std::uint64_t needed) {
    if (ranges_.size() >= most_ranges) return false;
    // Ask for the same addresses in every run, so that a run can be repeated exactly.
    const std::uint64_t wish = ranges_.empty() ? std::uint64_t{0x2000} << 32 : ranges_.back().end();
    for (std::uint64_t size = std::max(range_bytes, needed); size >= needed; size /= 8) {
      if (ranges_.emplace_back(wish, round_up(size, page_bytes)).is_valid()) {
        current_ = ranges_.size() - 1;
        return true;
      }
      ranges_.pop_back();
    }
    return false;
  }

  [[nodiscard]] static std::byte* zeroed_bytes(std::uint64_t size) {
    if (size < least_mapped_bytes) return static_cast<std::byte*>(std::calloc(size + widest_access, 1));
    void* const pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, reservation::lazy_pages, -1, 0);
    return pages != MAP_FAILED ? static_cast<std::byte*>(pages) : nullptr;
  }

  static void free_bytes(const allocation& gone) {
    if (gone.kind == memory_kind::registered) return;
    if (host_can_reach(gone.kind)) return reservation::decommit(gone.whole.address, gone.whole.size);
    if (gone.whole.size < least_mapped_bytes) return std::free(gone.whole.bytes);
    ::munmap(gone.whole.bytes, gone.whole.size);
  }

  std::deque<reservation> ranges_;
  std::size_t current_ = 0;
  std::uint64_t next_ = 0;
  std::map<std::uint64_t, allocation> live_;
  std::deque<allocation> freed_;  // the latest first
  std::vector<std::uint32_t> free_slots_;
  std::uint64_t allocations_ = 0;
  std::uint64_t used_bytes_[static_cast<std::size_t>(memory_kind::heap) + 1] = {};
};

}  // namespace ktest::detail::sim::memory
