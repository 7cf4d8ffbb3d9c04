// The host's allocations: the device's capacity, memory pools, and the addresses that graphs own.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>

#include <ktest/sim/device/handles.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/tools/report/host_stack.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

using tools::report::host_stack;
using call_site = std::shared_ptr<const host_stack>;

struct allocation_origin {
  call_site call;
  std::uint64_t address;
  std::uint64_t number;  // a handle, which tells what was created before and after it
};

/// It keeps nothing in reserve, so that freed memory is never reused and a use after free is found.
struct pool {
  std::uint64_t max_bytes = 0;  // 0 for no limit
  std::uint64_t used_bytes = 0;
  std::uint64_t most_used_bytes = 0;
  std::uint64_t most_reserved_bytes = 0;  // differs from the above only because each can be reset
  std::uint64_t release_threshold = 0;
  int reuse_policies[3] = {1, 1, 1};

  void take(std::uint64_t bytes) {
    used_bytes += bytes;
    most_used_bytes = std::max(most_used_bytes, used_bytes);
    most_reserved_bytes = std::max(most_reserved_bytes, used_bytes);
  }
};

class allocator {
 public:
  allocator(device_state& state, std::uint64_t capacity) : state_(state), capacity_(capacity) {}

  const std::shared_ptr<pool> graph_pool = std::make_shared<pool>();

  [[nodiscard]] std::uint64_t free_bytes() const {
    std::uint64_t used = 0;
    for (const memory_kind kind : {memory_kind::device, memory_kind::variable, memory_kind::heap}) {
      used += state_.memory.used_bytes(kind);
    }
    return capacity_ - std::min(used, capacity_);
  }

  /// The host's, and those of malloc in kernels.
  [[nodiscard]] std::uint64_t failed_allocations() const { return failures_ + state_.failed_heap_allocations; }

  /// Host memory is limited to the device's size too, so that a huge request fails on every machine.
  allocation& allocate(memory_kind kind, std::uint64_t bytes, const call_site& call) {
    require_room(bytes <= (kind == memory_kind::device ? free_bytes() : capacity_));
    allocation* const made = state_.memory.allocate(kind, bytes, next_name(call));
    require_room(made != nullptr);
    origins_[made->serial] = {call, made->whole.address, new_handle()};
    note_fresh(state_, *made);
    return *made;
  }

  allocation& allocate_from(const std::shared_ptr<pool>& source, std::uint64_t bytes, const call_site& call) {
    require_room(source->max_bytes == 0 || bytes <= source->max_bytes - source->used_bytes);
    allocation& made = allocate(memory_kind::device, bytes, call);
    source->take(bytes);
    pooled_[made.whole.address].source = source;
    return made;
  }

  /// Lets kernels access memory of the program's own.
  allocation& register_host_memory(void* first, std::uint64_t bytes, const call_site& call) {
    require(bytes != 0 && is_pageable(number_of(first), bytes));
    allocation* const added = state_.memory.adopt(first, bytes, next_name(call));
    require(added != nullptr, error::already_registered);
    origins_[added->serial] = {call, added->whole.address, new_handle()};
    return *added;
  }

  /// An allocation node has the same address in every launch of its graph, and counts as freed until `activate`.
  /// The result points at that address, and keeps it reserved.
  [[nodiscard]] std::shared_ptr<void> reserve_for_graph(std::uint64_t bytes, const call_site& call) {
    allocation& made = allocate(memory_kind::device, bytes, call);
    pooled_[made.whole.address] = {graph_pool, true};
    set_freed(made, true);
    return {as_pointer(made.whole.address), [this](void* address) { end_reservation(number_of(address)); }};
  }

  void activate(const void* reserved) {
    allocation& block = *state_.memory.find(number_of(reserved));
    if (block.is_freed) graph_pool->take(block.whole.size);
    set_freed(block, false);
    note_fresh(state_, block);
  }

  [[nodiscard]] bool is_reserved(const void* pointer) const {
    const auto found = pooled_.find(number_of(pointer));
    return found && found->is_reserved;
  }

  /// Whether it is a stream-ordered allocation, outside any graph.
  [[nodiscard]] bool is_from_pool(const void* pointer) const {
    const auto found = pooled_.find(number_of(pointer));
    return found && found->source != graph_pool;
  }

  [[nodiscard]] bool has_pool_allocations() const {
    for (const auto [address, each] : pooled_) {
      if (each.source != graph_pool) return true;
    }
    return false;
  }

  void note_allocation_node(const void* reserved, std::uint64_t graph) {
    pooled_[number_of(reserved)].allocated_in = graph;
  }

  /// A graph frees it at most once. If the graph that allocates it frees it, no other graph may.
  void note_free_node(const void* reserved, std::uint64_t graph) {
    pooled_allocation& known = pooled_[number_of(reserved)];
    const bool is_own = graph == known.allocated_in;
    require(!contains(known.freed_in, graph) &&
            (is_own ? known.freed_in.empty() : !contains(known.freed_in, known.allocated_in)));
    known.freed_in.push_back(graph);
  }

  void release(allocation& gone) {
    if (const auto found = pooled_.find(gone.whole.address)) {
      found->source->used_bytes -= gone.whole.size;
      if (found->is_reserved) return set_freed(gone, true);
      pooled_.erase(gone.whole.address);
    }
    freed_.push_back(gone.serial);
    if (freed_.size() == 2 * remembered_origins) forget_oldest_origins();
    state_.memory.release(gone);
  }

  /// By serial number: of the live allocations, and of some that were freed.
  [[nodiscard]] const number_map<allocation_origin>& origins() const { return origins_; }

  /// The call that made the memory which a finding names. Null for a name that is not `next_name`'s.
  [[nodiscard]] call_site origin_of(const model::memory_place& place) const {
    if (!support::contains(place.name, "'s allocation ")) return nullptr;
    const allocation* home = state_.memory.find(place.address);
    if (home == nullptr) home = state_.memory.nearest(place.address);
    const auto origin = home != nullptr && home->name == place.name ? origins_.find(home->serial) : nullptr;
    return origin ? origin->call : nullptr;
  }

  /// The live allocation that holds the byte, or null.
  [[nodiscard]] allocation* find(const void* pointer) const {
    allocation* const found = find_even_if_freed(number_of(pointer));
    return found != nullptr && !found->is_freed ? found : nullptr;
  }

  /// Also finds a graph's allocation between launches.
  [[nodiscard]] allocation* find_even_if_freed(std::uint64_t address) const { return state_.memory.find(address); }

  /// The live allocation of this kind that starts here, or null.
  [[nodiscard]] allocation* starting_at(const void* pointer, memory_kind kind) const {
    allocation* const found = find(pointer);
    return found != nullptr && found->kind == kind && found->whole.address == number_of(pointer) ? found : nullptr;
  }

  /// Whether all these bytes are the program's own: mapped, and at none of the simulator's addresses.
  [[nodiscard]] bool is_pageable(std::uint64_t address, std::uint64_t bytes) const {
    if (address == 0 || address + bytes < address || state_.memory.reserves(address)) return false;
    const std::uint64_t lead = address % static_cast<std::uint64_t>(::getpagesize());
    return ::msync(as_pointer(address - lead), lead + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
  }

 private:
  struct pooled_allocation {
    std::shared_ptr<pool> source;
    bool is_reserved = false;
    std::uint64_t allocated_in = 0;  // this and the next are the numbers of graphs
    number_list freed_in{};
  };

  static constexpr std::size_t remembered_origins = 4096;  // of freed memory

  void forget_oldest_origins() {
    for (std::size_t index = 0; index < remembered_origins; ++index) origins_.erase(freed_[index]);
    freed_.erase(freed_.begin(), freed_.begin() + remembered_origins);
  }

  void require_room(bool fits) {
    if (!fits) ++failures_;
    require(fits, error::out_of_memory);
  }

  /// "cudaMalloc's allocation 3".
  [[nodiscard]] std::string next_name(const call_site& call) {
    return call->call + ("'s allocation " + std::to_string(++count_));
  }

  static void set_freed(allocation& block, bool is_freed) {
    block.is_freed = is_freed;
    block.usable.size = is_freed ? 0 : block.whole.size;
  }

  void end_reservation(std::uint64_t address) {
    pooled_[address].is_reserved = false;
    if (allocation& block = *state_.memory.find(address); block.is_freed) {
      pooled_.erase(address);
      state_.memory.release(block);
    }
  }

  device_state& state_;
  std::uint64_t capacity_;
  std::uint64_t count_ = 0;
  std::uint64_t failures_ = 0;
  number_map<pooled_allocation> pooled_;  // by address
  number_map<allocation_origin> origins_;
  number_list freed_;  // serial numbers
};

}  // namespace ktest::detail::sim::device
