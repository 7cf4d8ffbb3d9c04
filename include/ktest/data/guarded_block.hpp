// The device memory of one buffer or tensor: its elements, the guard bytes around them, and the padding between rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/simulator.hpp>
#include <ktest/data/buffer_layout.hpp>
#include <ktest/data/distributions.hpp>
#include <ktest/data/unwritten.hpp>

namespace ktest::detail::data {

/// On each side. A multiple of the runtime's own alignment, so that a buffer is aligned as cudaMalloc's memory is.
inline constexpr std::size_t least_guard_bytes = 256;

/// From this size on the simulator fills only the pages that are touched.
inline constexpr std::size_t least_lazy_bytes = 64 << 20;

struct guard_damage {
  enum class side { before, after, between_rows };

  buffer_layout buffer;
  side where;
  long long first;  // indices of the elements written, negative before the start; or else of rows
  long long last;
};

class guarded_block {
 public:
  buffer_layout layout;

  /// `serial` differs from block to block, and so do the guards: otherwise a copy that overran two buffers by the same
  /// amount would go unnoticed.
  guarded_block(const core::backend& backend, const buffer_layout& wanted, word serial)
      : layout(wanted), backend_(backend), simulator_(backend.find_simulator()), serial_(serial) {}

  [[nodiscard]] char* start() const { return start_; }

  /// Call `release` even if this fails.
  [[nodiscard]] core::status allocate() {
    const std::size_t guard = std::max(least_guard_bytes, layout.alignment);
    const std::size_t slack = layout.alignment > least_guard_bytes ? layout.alignment : 0;
    const std::size_t before = guard + layout.offset * layout.element_bytes;
    const std::size_t after = guard + layout.padding * layout.element_bytes;
    core::status status = backend_.allocate(base_, slack + before + layout.span() + after);
    if (!status.ok()) return status;

    start_ = static_cast<char*>(base_) + (0 - reinterpret_cast<std::uintptr_t>(base_)) % layout.alignment + before;
    guards_[0] = make_guard(before, 0);
    guards_[1] = make_guard(after, 1);
    std::string element(layout.element_bytes % 2 == 0 || layout.has_inner_padding() ? layout.element_bytes : 2, '\0');
    repeat_bits(element, poison);
    status = fill(element.data(), element.size());
    for (const int side : {0, 1}) {
      if (status.ok()) status = backend_.copy(guard_address(side), guards_[side].data(), guards_[side].size());
    }
    if (status.ok()) confine();
    return status;
  }

  void release() const {
    if (base_ != nullptr) backend_.release(base_);  // fails only where the memory is gone anyway
  }

  void rename(const std::string& name) {
    layout.name = name;
    if (simulator_ != nullptr) simulator_->rename(start_, full_name().c_str());
  }

  /// `from` holds one element, or all of them without padding.
  [[nodiscard]] core::status fill(const void* from, std::size_t bytes) const {
    const std::string_view values(static_cast<const char*>(from), bytes);
    const bool has_all = bytes == layout.bytes();
    if (!layout.has_inner_padding() || (!has_all && is_lazy())) return repeat(values);

    std::string rows;
    const std::string padding = padding_pattern();
    if (has_all) {
      rows.reserve(layout.span() + padding.size());
      layout.for_each_piece(0, bytes, [&](std::size_t dense, std::size_t /*place*/, std::size_t size) {
        rows.append(values.substr(dense, size)).append(padding);
      });
    } else {
      while (rows.size() < layout.row_bytes()) rows += values;
      rows += padding;
    }
    return repeat(rows);
  }

  /// Copies these dense bytes to the host.
  [[nodiscard]] core::status read(void* to, std::size_t first, std::size_t bytes) const {
    if (!layout.has_inner_padding()) return download(to, start_ + first, bytes);
    core::status status;
    std::string rows;
    for (std::size_t done = 0; status.ok() && done < bytes; done += chunk_bytes) {
      const std::size_t size = std::min(chunk_bytes, bytes - done);
      const std::size_t from = layout.place_of(first + done);
      rows.resize(layout.place_of(first + done + size - 1) + 1 - from);
      status = download(rows.data(), start_ + from, rows.size());
      layout.for_each_piece(first + done, size, [&](std::size_t dense, std::size_t place, std::size_t piece) {
        std::memcpy(static_cast<char*>(to) + (dense - first), &rows[place - from], piece);
      });
    }
    return status;
  }

  /// What the simulator knows of the first so many dense bytes.
  [[nodiscard]] write_record find_unwritten(std::size_t bytes) const {
    write_record found;
    found.is_known = simulator_ != nullptr;
    layout.for_each_piece(0, found.is_known ? bytes : 0, [&](std::size_t dense, std::size_t place, std::size_t size) {
      found.is_known = found.is_known && found.add_from(*simulator_, start_ + place, size, dense);
    });
    found.is_partial = !found.unwritten.empty() && simulator_->has_left_out(start_);
    return found;
  }

  /// Restores what was overwritten, so that each stray write is reported once. The device must be idle.
  [[nodiscard]] core::status check_guards(bool with_padding, std::vector<guard_damage>& damage) const {
    core::status status = check_guard(0, damage);
    if (status.ok()) status = check_guard(1, damage);
    return status.ok() && with_padding && layout.has_inner_padding() && !is_lazy() ? check_padding(damage) : status;
  }

 private:
  static constexpr std::size_t chunk_bytes = 1 << 18;  // of padded rows on the host; it fits in a cache

  [[nodiscard]] bool is_lazy() const { return simulator_ != nullptr && layout.span() >= least_lazy_bytes; }
  [[nodiscard]] char* guard_address(int side) const {
    return side == 0 ? start_ - guards_[0].size() : start_ + layout.span();
  }

  [[nodiscard]] core::status download(void* to, const void* from, std::size_t bytes) const {
    if (simulator_ != nullptr) simulator_->exempt_copy(to);
    return backend_.copy(to, from, bytes);
  }

  [[nodiscard]] std::string full_name() const {
    return layout.description() + " made at " + layout.made_at.file + ":" + std::to_string(layout.made_at.line);
  }

  /// The simulator stops a kernel at the bad access itself, even a read. The guards still catch the host's copies.
  void confine() const {
    if (simulator_ == nullptr) return;
    simulator_->confine(start_, layout.span(), full_name().c_str());
    simulator_->set_element_bytes(start_, layout.element_bytes);
    if (layout.is_tensor) simulator_->set_rows(start_, layout.row_bytes(), layout.pitch());
  }

  static void repeat_bits(std::string& bytes, unsigned bits) {
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(bits >> at % 2 * 8);
  }

  /// The bytes avoid those of small integers and of poison.
  [[nodiscard]] std::string make_guard(std::size_t bytes, word side) const {
    std::string guard(bytes, '\0');
    for (std::size_t at = 0; at < bytes; ++at)
      guard[at] = static_cast<char>(0x81 + random_bits(serial_, 2 * at + side) % 0x70);
    return guard;
  }

  /// NaNs other than poison, so that a kernel which reads them gives wrong results.
  [[nodiscard]] std::string padding_pattern() const {
    std::string padding(layout.padding * layout.element_bytes, '\0');
    repeat_bits(padding, static_cast<unsigned>(0x7FF1 + serial_ % 9));
    return padding;
  }

  /// Repeats a pattern from the first element to the last.
  [[nodiscard]] core::status repeat(std::string_view pattern) const {
    const std::size_t total = layout.span();
    if (total == 0) return {};
    if (pattern.size() >= total) return backend_.copy(start_, pattern.data(), total);
    if (is_lazy() && simulator_->fill(start_, total, pattern.data(), pattern.size())) return {};
    // A short pattern is first repeated here, and the device doubles the rest.
    std::string repeated(pattern);
    while (repeated.size() < std::min<std::size_t>(total, 1 << 16)) repeated += repeated;
    std::size_t done = std::min(total, repeated.size());
    core::status status = backend_.copy(start_, repeated.data(), done);
    for (; status.ok() && done < total; done *= 2)
      status = backend_.copy(start_ + done, start_, std::min(done, total - done));
    return status;
  }

  [[nodiscard]] core::status check_guard(int side, std::vector<guard_damage>& damage) const {
    const std::string& expected = guards_[side];
    std::string found(expected.size(), '\0');
    const core::status status = backend_.copy(found.data(), guard_address(side), found.size());
    if (!status.ok() || found == expected) return status;

    std::size_t first = 0;
    std::size_t last = found.size() - 1;
    while (found[first] == expected[first]) ++first;
    while (found[last] == expected[last]) --last;
    const auto element_at = [&](std::size_t offset_in_guard) {
      const long long offset = guard_address(side) + offset_in_guard - start_;
      const auto size = static_cast<long long>(layout.element_bytes);
      return offset >= 0 ? offset / size : (offset + 1) / size - 1;
    };
    damage.push_back({layout, static_cast<guard_damage::side>(side), element_at(first), element_at(last)});
    return backend_.copy(guard_address(side), expected.data(), expected.size());
  }

  [[nodiscard]] core::status check_padding(std::vector<guard_damage>& damage) const {
    const std::string expected = padding_pattern();
    const std::size_t pitch = layout.pitch();
    const std::size_t gaps = layout.bytes() / layout.row_bytes() - 1;
    const std::size_t rows_at_once = chunk_bytes / pitch + 1;
    guard_damage found{layout, guard_damage::side::between_rows, -1, -1};
    core::status status;
    std::string rows;
    for (std::size_t first = 0; status.ok() && first < gaps; first += rows_at_once) {
      char* const on_device = start_ + first * pitch + layout.row_bytes();
      rows.resize((std::min(rows_at_once, gaps - first) - 1) * pitch + expected.size());
      status = download(rows.data(), on_device, rows.size());
      for (std::size_t at = 0; status.ok() && at < rows.size(); at += pitch) {
        if (std::memcmp(&rows[at], expected.data(), expected.size()) == 0) continue;
        const std::size_t row = first + at / pitch;
        found.last = static_cast<long long>(row);
        if (found.first < 0) found.first = found.last;
        status = backend_.copy(on_device + at, expected.data(), expected.size());
      }
    }
    if (found.first >= 0) damage.push_back(found);
    return status;
  }

  const core::backend& backend_;
  const core::simulator* simulator_;
  word serial_;
  void* base_ = nullptr;
  char* start_ = nullptr;
  std::string guards_[2];  // what the one before and the one after must hold
};

}  // namespace ktest::detail::data
