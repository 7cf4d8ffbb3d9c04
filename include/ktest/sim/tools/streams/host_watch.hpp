// Finds the host's accesses to pinned and managed memory that race with an operation which it has not waited for.
//
// A write shows as a difference from a copy of the page. A read shows only if it springs the page's trap. A page is
// not watched while an operation is accessing it.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <ktest/sim/tools/streams/findings.hpp>
#include <ktest/sim/tools/streams/page_traps.hpp>

namespace ktest::detail::sim::tools::streams {

class host_watch {
 public:
  host_watch(address_space& memory, recorder& records, finding_list& found)
      : memory_(memory), records_(records), found_(found) {}
  host_watch(const host_watch&) = delete;
  host_watch& operator=(const host_watch&) = delete;
  ~host_watch() {
    while (!pages_.empty()) suspend(pages_.begin()->first, false);
  }

  [[nodiscard]] bool is_watching() const { return !pages_.empty(); }

  /// Stops watching the page until `resume`, and may first check what the host has done to it.
  void suspend(std::uint64_t address, bool checks) {
    suspended_.push_back(address);
    const auto found = pages_.find(address);
    if (found == pages_.end()) return;
    const watched_page& page = found->second;
    const host_access caught = page_traps::instance().remove(address);
    if (const allocation* const home = memory_.find(address); checks && home != nullptr)
      check(*home, address, page, caught);
    for (const due_key& key : page.keys) due_.erase(key);
    pages_.erase(found);
  }

  /// The pages of the operations that the host is about to wait for.
  void suspend(const vector_clock& awaited, bool checks) {
    for (const position& each : awaited) {
      for (auto next = due_.lower_bound({each.chain, 0, 0});
           next != due_.end() && *next < due_key{each.chain, each.sequence + 1, 0};
           next = due_.lower_bound({each.chain, 0, 0})) {
        suspend((*next)[2], checks);
      }
    }
  }

  void suspend(const region& range) {
    for (auto next = pages_.lower_bound(range.address); next != pages_.end() && range.holds(next->first, 1);
         next = pages_.lower_bound(range.address)) {
      suspend(next->first, true);
    }
  }

  void suspend_sprung() {
    if (!is_watching()) return;
    for (const std::uint64_t address : page_traps::instance().take_sprung()) suspend(address, true);
  }

  /// Watches the suspended pages again, as far as operations that have accessed them are still unfinished.
  void resume() {
    std::sort(suspended_.begin(), suspended_.end());
    std::uint64_t first = 0;  // of a run of pages that need traps
    std::uint64_t count = 0;
    for (const std::uint64_t address : std::exchange(suspended_, {})) {
      if (pages_.count(address) != 0 || !watch(address)) continue;
      if (address != first + count * shadow_page_bytes) {
        if (count != 0) page_traps::instance().set(first, std::exchange(count, 0));
        first = address;
      }
      ++count;
    }
    if (count != 0) page_traps::instance().set(first, count);
  }

 private:
  /// A chain, the sequence of its first operation that has accessed a page, and the page's address.
  using due_key = std::array<std::uint64_t, 3>;

  struct watched_page {
    std::vector<std::byte> content;
    std::vector<due_key> keys;
  };

  /// A strong access never races with the host.
  [[nodiscard]] std::vector<const footprint*> unfinished(const allocation& home, std::uint64_t address) {
    std::vector<const footprint*> found;
    allocation_shadow* const shadow = records_.find_shadow(home);
    if (shadow == nullptr) return found;
    shadow_page& page = shadow->pages.at(address - home.whole.address);
    records_.prune(page);
    for (const std::unique_ptr<footprint>& each : page.footprints) {
      if (is_strong(each->how) || records_.order.is_known_to_host(each->by->at)) continue;
      if (writes(each->how) || !each->by->has_signalled_host) found.push_back(each.get());
    }
    return found;
  }

  [[nodiscard]] static std::uint64_t bytes_in_page(const allocation& home, std::uint64_t address) {
    return std::min(shadow_page_bytes, home.whole.address + home.whole.size - address);
  }

  /// Whether operations have written all of the page's bytes from `first` to `end`.
  [[nodiscard]] static bool are_written(const std::vector<const footprint*>& all, std::uint64_t first,
                                        std::uint64_t end) {
    for (std::uint64_t at = first; at < end; at = next_line(at)) {
      std::uint64_t missing = line_mask(at, end);
      for (const footprint* const each : all) missing &= writes(each->how) ? ~each->bytes[at / line_bytes] : missing;
      if (missing != 0) return false;
    }
    return true;
  }

  /// Returns whether the page needs a trap.
  bool watch(std::uint64_t address) {
    const allocation* const home = memory_.find(address);
    if (home == nullptr) return false;
    const std::vector<const footprint*> all = unfinished(*home, address);
    if (all.empty()) return false;
    const std::uint64_t bytes = bytes_in_page(*home, address);
    watched_page& page = pages_[address];
    page.content.assign(home->whole.at(address), home->whole.at(address) + bytes);
    bool is_written = false;
    for (const footprint* const each : all) {
      is_written |= writes(each->how);
      const position at = each->by->at;
      if (std::any_of(page.keys.begin(), page.keys.end(),
                      [&](const due_key& key) { return key[0] == at.chain && key[1] <= at.sequence; }))
        continue;
      page.keys.push_back({at.chain, at.sequence, address});
      due_.insert(page.keys.back());
    }
    return is_written && (page_traps::instance().is_transparent() || are_written(all, 0, bytes));
  }

  /// The C library's string functions may begin to read at an aligned address before their operand.
  [[nodiscard]] static std::uint64_t bytes_in_doubt(host_access caught) {
    Dl_info code{};
    const void* const instruction = reinterpret_cast<void*>(caught.instruction);  // NOLINT(performance-no-int-to-ptr)
    const bool is_in_libc = ::dladdr(instruction, &code) != 0 && support::contains(code.dli_fname, "libc.so");
    return is_in_libc && caught.address % 16 == 0 && caught.address % shadow_page_bytes != 0
               ? 128 - caught.address % 128
               : 1;
  }

  void check(const allocation& home, std::uint64_t address, const watched_page& page, host_access caught) {
    const std::byte* const now = home.whole.at(address);
    const bool has_changed = std::memcmp(now, page.content.data(), page.content.size()) != 0;
    if (!has_changed && caught.address == 0) return;
    const std::vector<const footprint*> all = unfinished(home, address);
    const auto report = [&](std::uint64_t at, use how) {
      for (const footprint* const each : all) {
        if ((each->bytes[at / line_bytes] >> at % line_bytes & 1) == 0 || !(writes(how) || writes(each->how))) continue;
        found_.add_host_race(home, address - home.whole.address + at, how,
                             address + at == caught.address ? caught.instruction : 0, *each);
      }
    };
    for (std::uint64_t at = 0; has_changed && at < page.content.size(); ++at) {
      if (now[at] != page.content[at]) report(at, use::write);
    }
    const std::uint64_t at = caught.address - address;
    if (at < page.content.size() && are_written(all, at, std::min(at + bytes_in_doubt(caught), page.content.size())))
      report(at, use::read);
  }

  address_space& memory_;
  recorder& records_;
  finding_list& found_;
  std::map<std::uint64_t, watched_page> pages_;
  std::set<due_key> due_;
  std::vector<std::uint64_t> suspended_;
};

}  // namespace ktest::detail::sim::tools::streams
