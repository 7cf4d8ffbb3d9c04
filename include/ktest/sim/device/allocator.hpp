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

namespace ktest::detail::sim::device {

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
  allocation& allocate(memory_kind kind, std::uint64_t bytes, const char* call) {
    require_room(bytes <= (kind == memory_kind::device ? free_bytes() : capacity_));
    allocation* const made = state_.memory.allocate(kind, bytes, next_name(call));
    require_room(made != nullptr);
    note_undefined(state_, *made);
    return *made;
  }

  allocation& allocate_from(const std::shared_ptr<pool>& source, std::uint64_t bytes, const char* call) {
    require_room(source->max_bytes == 0 || bytes <= source->max_bytes - source->used_bytes);
    allocation& made = allocate(memory_kind::device, bytes, call);
    source->take(bytes);
    pooled_[made.whole.address].source = source;
    return made;
  }

  /// Lets kernels access memory of the program's own.
  allocation& register_host_memory(void* first, std::uint64_t bytes, const char* call) {
    require(bytes != 0 && is_pageable(number_of(first), bytes));
    allocation* const added = state_.memory.adopt(first, bytes, next_name(call));
    require(added != nullptr, error::already_registered);
    return *added;
  }

  /// An allocation node has the same address in every launch of its graph, and counts as freed until `activate`.
  /// The result points at that address, and keeps it reserved.
  [[nodiscard]] std::shared_ptr<void> reserve_for_graph(std::uint64_t bytes, const char* call) {
    allocation& made = allocate(memory_kind::device, bytes, call);
    pooled_[made.whole.address] = {graph_pool, true};
    set_freed(made, true);
    return {as_pointer(made.whole.address), [this](void* address) { end_reservation(number_of(address)); }};
  }

  void activate(const void* reserved) {
    allocation& block = *state_.memory.find(number_of(reserved));
    if (block.is_freed) graph_pool->take(block.whole.size);
    set_freed(block, false);
    note_undefined(state_, block);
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
    state_.memory.release(gone);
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

  void require_room(bool fits) {
    if (!fits) ++failures_;
    require(fits, error::out_of_memory);
  }

  /// "cudaMalloc's allocation 3".
  [[nodiscard]] std::string next_name(const char* call) { return call + ("'s allocation " + std::to_string(++count_)); }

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
};

}  // namespace ktest::detail::sim::device
