// Defines the member functions of `recorder`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/tools/streams/recorder.hpp>

namespace ktest::detail::sim::tools::streams {

void recorder::begin_run(const operation_pointer& next, bool is_strict) {
  running_ = next;
  is_strict_ = is_strict;
  ++run_;
}

/// Whatever would race with the older access also races with the newer one, which happens after it.
inline void supersede(footprint& older, const footprint& newer) {
  if (newer.how != use::write && newer.how != older.how) return;
  for (std::uint64_t common = older.lines & newer.lines; common != 0; common &= common - 1) {
    const int line = __builtin_ctzll(common);
    older.bytes[line] &= ~newer.bytes[line];
    if (older.bytes[line] == 0) older.lines &= ~(std::uint64_t{1} << line);
  }
}

void recorder::end_run() {
  for (shadow_page* const page : entered_) {
    for (const std::unique_ptr<footprint>& older : page->footprints) {
      if (older->by == running_ || !order.happens_before(older->by->at, *running_)) continue;
      for (const footprint* const newer : page->own) {
        if (newer != nullptr && newer != &discarded_) supersede(*older, *newer);
      }
    }
    prune(*page);
  }
  entered_.clear();
  running_ = nullptr;
}

__attribute__((noinline)) void recorder::prune(shadow_page& page) const {
  std::size_t kept = 0;
  for (std::unique_ptr<footprint>& each : page.footprints) {
    if (each->lines != 0 && !order.is_complete(each->by->at)) page.footprints[kept++].swap(each);
  }
  while (page.footprints.size() > kept) page.footprints.pop_back();
}

allocation_shadow& recorder::shadow_of(const allocation& home) {
  if (find_shadow(home) == nullptr) add_shadow(home);
  return *shadows_[home.slot];
}

__attribute__((noinline)) void recorder::add_shadow(const allocation& home) {
  while (shadows_.size() <= home.slot) shadows_.emplace_back();
  if (!shadows_[home.slot]) used_slots_.push_back(home.slot);
  shadows_[home.slot].reset(new allocation_shadow{home.serial, page_table<shadow_page>(home.whole.size)});
}

void recorder::forget(const allocation& home) {
  if (find_shadow(home) != nullptr) add_shadow(home);
}

void recorder::forget_all() {
  for (const std::uint32_t slot : used_slots_) shadows_[slot].reset();
  used_slots_.clear();
}

__attribute__((noinline)) void recorder::enter_page(allocation_shadow& shadow, shadow_page& page,
                                                    const current_access& now, std::uint64_t offset) {
  const memory_kind kind = now.home->kind;
  if (kind == memory_kind::pinned || kind == memory_kind::managed)
    listening->on_host_page(*now.home, offset - offset % shadow_page_bytes);
  if (shadow.allocated_by && !order.happens_before(shadow.allocated_by->at, *running_)) {
    listening->on_use_before_allocation(now, *shadow.allocated_by, offset);
  }
  prune(page);
  entered_.push_back(&page);
  page.run = run_;
  page.contended[0] = page.contended[1] = 0;
  for (footprint*& each : page.own) each = nullptr;
  for (const std::unique_ptr<footprint>& each : page.footprints) {
    if (each->by == running_) {
      page.own[static_cast<std::size_t>(each->how)] = each.get();
    } else if (each->by == running_->overlapped || !order.happens_before(each->by->at, *running_)) {
      page.contended[0] |= writes(each->how) ? each->lines : 0;
      page.contended[1] |= each->lines;
    }
  }
}

__attribute__((noinline)) footprint& recorder::add_footprint(shadow_page& page, use how) {
  footprint*& own = page.own[static_cast<std::size_t>(how)];
  if (running_->by_call == operation::awaited::itself) return *(own = &discarded_);
  page.footprints.emplace_back(own = new footprint{running_, how});
  return *own;
}

/// Whether two unordered accesses, of which one writes, are a way to synchronize rather than a race.
bool recorder::is_synchronization(const current_access& now, const footprint& earlier) const {
  if (is_strong(now.how) == is_strong(earlier.how)) return is_strong(now.how);
  // Programs use a copy to set a flag that a kernel polls, or to poll a kernel's progress. But a copy and an atomic
  // update that did not run at the same time are most likely a counter that is cleared or read too early.
  const bool kernel_is_later = is_strong(now.how);
  const operation& kernel = kernel_is_later ? *running_ : *earlier.by;
  const operation& other = kernel_is_later ? *earlier.by : *running_;
  const bool ran_together = kernel.is_running && kernel.at.sequence < other.at.sequence;
  return !is_strict_ && !other.is_kernel() &&
         (ran_together || (kernel_is_later ? now.how : earlier.how) != use::atomic_update);
}

__attribute__((noinline)) void recorder::check_line(const shadow_page& page, const current_access& now,
                                                    std::uint64_t offset, std::uint64_t bytes) {
  operation& own = *running_;
  const std::size_t line = line_of(offset);
  const bool observes =
      now.event != nullptr ? now.event->how.reads && !now.event->how.discards_result : !writes(now.how);
  const footprint* source = nullptr;
  for (const std::unique_ptr<footprint>& each : page.footprints) {
    const std::uint64_t common = each->bytes[line] & bytes;
    if (common == 0 || each->by == running_ || !(writes(each->how) || writes(now.how))) continue;
    const bool overlaps =
        now.is_early && each->by == own.overlapped && (writes(each->how) || each->how == use::read_after_trigger);
    if (overlaps ? order.is_complete(each->by->at) : order.happens_before(each->by->at, own)) continue;
    if (is_synchronization(now, *each)) {
      if (observes && writes(each->how)) source = each.get();
    } else if (each->by->reported_with != own.at.sequence) {
      listening->on_race(now, *each, offset - offset % line_bytes + static_cast<unsigned>(__builtin_ctzll(common)));
    }
  }
  if (source == nullptr) return;
  // The reader knows that the writer has started, and after a fence also what it has done.
  for (const std::unique_ptr<footprint>& each : page.footprints) {
    if ((each->bytes[line] & bytes) == 0 || each->by == running_ || !writes(each->how)) continue;
    const operation& writer = *each->by;
    const bool is_whole = writer.has_published || !writer.is_kernel();
    const bool is_known = is_whole ? order.happens_before(writer.at, own)
                                   : std::all_of(writer.before.begin(), writer.before.end(),
                                                 [&](position at) { return order.happens_before(at, own); });
    if (!is_known) order.join(own.before, is_whole ? order.through(writer) : writer.before);
    if (is_whole && each->by == own.overlapped) own.overlapped = nullptr;
  }
}

KTEST_DETAIL_INLINE void recorder::access(allocation_shadow& shadow, const current_access& now, std::uint64_t offset,
                                          std::uint64_t bytes) {
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    shadow_page& page = shadow.pages.at(offset);
    if (page.run != run_) enter_page(shadow, page, now, offset);
    footprint* const known = page.own[static_cast<std::size_t>(now.how)];
    footprint& own = known != nullptr ? *known : add_footprint(page, now.how);
    const std::uint64_t contended = page.contended[writes(now.how) ? 1 : 0];
    do {
      const std::size_t line = line_of(offset);
      const std::uint64_t mask = line_mask(offset, end);
      if ((contended >> line & 1) != 0) check_line(page, now, offset, mask);
      own.mark(line, mask, now.site);
      offset = next_line(offset);
    } while (offset < end && offset % shadow_page_bytes != 0);
  }
}

KTEST_DETAIL_INLINE footprint* recorder::uncontended_footprint(const allocation& home, use how, std::uint64_t offset,
                                                               std::uint64_t bytes) {
  allocation_shadow* const shadow = find_shadow(home);
  if (shadow == nullptr || offset % shadow_page_bytes + bytes > shadow_page_bytes) return nullptr;
  const shadow_page& page = shadow->pages.at(offset);
  return page.run == run_ && page.contended[writes(how) ? 1 : 0] == 0 ? page.own[static_cast<std::size_t>(how)]
                                                                      : nullptr;
}

void recorder::access_range(const allocation& home, std::uint64_t offset, std::uint64_t bytes, use how) {
  const bool is_awaited = running_->by_call == operation::awaited::itself;
  if (home.is_exempt || (is_awaited && find_shadow(home) == nullptr)) return;
  access(shadow_of(home), {&home, how}, offset, bytes);
}

}  // namespace ktest::detail::sim::tools::streams
