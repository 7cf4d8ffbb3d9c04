// What the host has allocated: within the device's capacity, from which pool, and whether a pointer is good.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/handles.hpp>
#include <ktest/sim/runtime/refusal.hpp>

namespace ktest::detail::sim::runtime {

/// It keeps nothing in reserve, so that freed memory is never handed out again and a late use is found.
struct pool {
  std::uint64_t max_bytes = 0;  // 0 for no limit of its own
  std::uint64_t used_bytes = 0;
  std::uint64_t most_used_bytes = 0;
  std::uint64_t most_reserved_bytes = 0;  // apart from the above only because each can be reset
  std::uint64_t release_threshold = 0;
  int reuse_policies[3] = {1, 1, 1};

  void take(std::uint64_t bytes) {
    used_bytes += bytes;
    most_used_bytes = std::max(most_used_bytes, used_bytes);
    most_reserved_bytes = std::max(most_reserved_bytes, used_bytes);
  }
};

class ledger {
 public:
  ledger(device_state& device, std::uint64_t capacity) : space_(device.memory), device_(device), capacity_(capacity) {}

  [[nodiscard]] std::uint64_t free_bytes() const {
    std::uint64_t used = 0;
    for (const memory_kind kind : {memory_kind::device, memory_kind::variable, memory_kind::heap}) {
      used += space_.used_bytes(kind);
    }
    return capacity_ - std::min(used, capacity_);
  }

  /// "cudaMalloc's allocation 3".
  [[nodiscard]] std::string next_name(const char* call) { return call + ("'s allocation " + std::to_string(++count_)); }

  /// Host memory is held to the device's size too, so that a huge request fails on every machine.
  allocation& allocate(memory_kind kind, std::uint64_t bytes, const char* call) {
    require(bytes <= (kind == memory_kind::device ? free_bytes() : capacity_), cudaErrorMemoryAllocation);
    allocation* const made = space_.allocate(kind, bytes, next_name(call));
    require(made != nullptr, cudaErrorMemoryAllocation);
    forget_content(*made);
    return *made;
  }

  /// From now on it counts as unwritten.
  void forget_content(allocation& block) const { note_undefined(device_, block); }

  allocation& allocate_from(const std::shared_ptr<pool>& source, std::uint64_t bytes, const char* call) {
    require(source->max_bytes == 0 || bytes <= source->max_bytes - source->used_bytes, cudaErrorMemoryAllocation);
    allocation& made = allocate(memory_kind::device, bytes, call);
    source->take(bytes);
    pooled_[made.whole.address] = {source};
    return made;
  }

  /// A graph's allocation has one address for all launches, and counts as freed until `revive`. The address stays
  /// the graph's while the result, which points at it, is kept.
  [[nodiscard]] std::shared_ptr<void> lease(std::uint64_t bytes, const char* call) {
    allocation& made = allocate(memory_kind::device, bytes, call);
    pooled_[made.whole.address] = {graph_pool, true};
    set_freed(made, true);
    return {as_pointer(made.whole.address), [this](void* address) { end_lease(number_of(address)); }};
  }

  void revive(const void* leased) {
    allocation& block = *space_.find(number_of(leased));
    if (block.is_freed) graph_pool->take(block.whole.size);
    set_freed(block, false);
    forget_content(block);
  }

  [[nodiscard]] bool is_leased(const void* pointer) const {
    const auto found = pooled_.find(number_of(pointer));
    return found != pooled_.end() && found->second.is_leased;
  }

  /// By cudaMallocAsync and its kin, outside a graph.
  [[nodiscard]] bool is_from_pool(const void* pointer) const {
    const auto found = pooled_.find(number_of(pointer));
    return found != pooled_.end() && found->second.source != graph_pool;
  }

  [[nodiscard]] bool has_pool_allocations() const {
    return std::any_of(pooled_.begin(), pooled_.end(),
                       [&](const auto& each) { return is_from_pool(as_pointer(each.first)); });
  }

  void note_allocation_node(const void* leased, std::uint64_t graph) { pooled_.at(number_of(leased)).made_in = graph; }

  /// A graph frees it once at most, and if that is the graph that makes it, no other does.
  void note_free_node(const void* leased, std::uint64_t graph) {
    origin& known = pooled_.at(number_of(leased));
    std::vector<std::uint64_t>& all = known.freed_in;
    const auto is_freed_in = [&](std::uint64_t one) { return std::count(all.begin(), all.end(), one) != 0; };
    require(!is_freed_in(graph) && (graph == known.made_in ? all.empty() : !is_freed_in(known.made_in)));
    all.push_back(graph);
  }

  void release(allocation& gone) {
    if (const auto found = pooled_.find(gone.whole.address); found != pooled_.end()) {
      found->second.source->used_bytes -= gone.whole.size;
      if (found->second.is_leased) return set_freed(gone, true);
      pooled_.erase(found);
    }
    space_.release(gone);
  }

  /// The live allocation that holds the byte, or null.
  [[nodiscard]] allocation* find(const void* pointer) const {
    allocation* const found = space_.find(number_of(pointer));
    return found != nullptr && !found->is_freed ? found : nullptr;
  }

  /// The live allocation of this kind that starts here, or null.
  [[nodiscard]] allocation* starting_at(const void* pointer, memory_kind kind) const {
    allocation* const found = find(pointer);
    return found != nullptr && found->kind == kind && found->whole.address == number_of(pointer) ? found : nullptr;
  }

  /// Whether all these bytes are the program's own: mapped, and at none of the simulator's addresses.
  [[nodiscard]] bool is_pageable(std::uint64_t address, std::uint64_t bytes) const {
    if (address == 0 || address + bytes < address || space_.reserves(address)) return false;
    const std::uint64_t lead = address % static_cast<std::uint64_t>(::getpagesize());
    return ::msync(as_pointer(address - lead), lead + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
  }

  [[nodiscard]] address_space& space() const { return space_; }

  const std::shared_ptr<pool> graph_pool = std::make_shared<pool>();

 private:
  struct origin {
    std::shared_ptr<pool> source;
    bool is_leased = false;
    std::uint64_t made_in = 0;  // these two are graphs
    std::vector<std::uint64_t> freed_in{};
  };

  static void set_freed(allocation& block, bool is_freed) {
    block.is_freed = is_freed;
    block.usable.size = is_freed ? 0 : block.whole.size;
  }

  void end_lease(std::uint64_t address) {
    pooled_[address].is_leased = false;
    if (allocation& block = *space_.find(address); block.is_freed) {
      pooled_.erase(address);
      space_.release(block);
    }
  }

  address_space& space_;
  device_state& device_;
  std::uint64_t capacity_;
  std::uint64_t count_ = 0;
  std::map<std::uint64_t, origin> pooled_;
};

}  // namespace ktest::detail::sim::runtime
