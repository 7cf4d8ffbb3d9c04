// Records the accesses of the running operation, and finds those that race with another operation's. This is the hot
// half of the tool, which tool.hpp defines. The other half is the `checker`.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/streams/shadow_memory.hpp>

namespace ktest::detail::sim::tools::streams {

/// What the running operation is doing.
struct current_access {
  const allocation* home;
  use how;
  site_number site = 0;
  const events::access* event = nullptr;  // null outside a kernel
  bool is_early = false;                  // its block has not waited for the overlapped kernel yet
};

/// The recorder's rare cases.
class listener {
 public:
  virtual ~listener() = default;

  /// `offset` is that of the first common byte, in the allocation.
  virtual void on_race(const current_access& later, const footprint& earlier, std::uint64_t offset) = 0;
  virtual void on_use_before_allocation(const current_access& later, operation& allocated_by, std::uint64_t offset) = 0;
  /// Comes before a run's first access to a page of pinned or managed memory.
  virtual void on_host_page(const allocation& home, std::uint64_t offset) = 0;
  /// Comes before a strong write that the host may be polling.
  virtual void on_signal_to_host() = 0;
};

class recorder {
 public:
  timeline order;
  listener* listening = nullptr;

  /// Null between runs.
  [[nodiscard]] const operation_pointer& running() const { return running_; }

  /// A run lasts until the operation ends or has to wait.
  void begin_run(const operation_pointer& next, bool is_strict);
  void end_run();

  /// For a copy or a fill.
  void access_range(const allocation& home, std::uint64_t offset, std::uint64_t bytes, use how);
  void access(allocation_shadow& shadow, const current_access& now, std::uint64_t offset, std::uint64_t bytes);

  /// The running operation's, if it has one, the bytes lie in one page, and no other operation can race there.
  [[nodiscard]] footprint* uncontended_footprint(const allocation& home, use how, std::uint64_t offset,
                                                 std::uint64_t bytes);

  [[nodiscard]] allocation_shadow& shadow_of(const allocation& home);
  /// Null if nothing is recorded.
  [[nodiscard]] KTEST_DETAIL_INLINE allocation_shadow* find_shadow(const allocation& home) const {
    allocation_shadow* const found = home.slot < shadows_.size() ? shadows_[home.slot].get() : nullptr;
    return found != nullptr && found->serial == home.serial ? found : nullptr;
  }
  /// Removes the footprints that can no longer race.
  void prune(shadow_page& page) const;
  void forget(const allocation& home);
  void forget_all();

 private:
  void add_shadow(const allocation& home);
  void enter_page(allocation_shadow& shadow, shadow_page& page, const current_access& now, std::uint64_t offset);
  footprint& add_footprint(shadow_page& page, use how);
  void check_line(const shadow_page& page, const current_access& now, std::uint64_t offset, std::uint64_t bytes);
  [[nodiscard]] bool is_synchronization(const current_access& now, const footprint& earlier) const;

  operation_pointer running_;
  bool is_strict_ = false;
  std::uint64_t run_ = 0;
  std::vector<shadow_page*> entered_;                        // in this run
  std::vector<std::unique_ptr<allocation_shadow>> shadows_;  // by the allocation's slot
  std::vector<std::uint32_t> used_slots_;
  footprint discarded_{};  // takes the accesses of a copy that the host waits for at once
};

}  // namespace ktest::detail::sim::tools::streams
