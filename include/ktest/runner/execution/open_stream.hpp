// One text stream on the host: the memory that kernels write to, and what has been read from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include <ktest/core/backend.hpp>
#include <ktest/core/simulator.hpp>
#include <ktest/core/stream_log.hpp>
#include <ktest/runner/format/stream_text.hpp>

namespace ktest::detail::runner::execution {

class open_stream {
 public:
  const std::string name;
  core::stream_handle handle;
  format::stream_text content;
  std::size_t references = 1;

  open_stream(const core::backend& backend, std::string called, std::size_t size, std::size_t work_item_buffer_size)
      : name(std::move(called)),
        handle{nullptr, record_bytes_for(size), nullptr, size, work_item_buffer_size, this},
        content(size, work_item_buffer_size),
        backend_(backend) {}
  open_stream(const open_stream&) = delete;
  open_stream& operator=(const open_stream&) = delete;

  /// These fail only where the memory is gone anyway.
  ~open_stream() {
    if (handle.records != nullptr) backend_.unmap_host_memory(records());
    if (handle.counters != nullptr) backend_.release(handle.counters);
  }

  [[nodiscard]] static open_stream& of(const core::stream_handle& handle) {
    return *static_cast<open_stream*>(handle.owner);
  }

  [[nodiscard]] core::status open() {
    if (!memory_) memory_.reset(static_cast<char*>(std::calloc(handle.record_bytes + page_bytes, 1)));
    if (!memory_) return {core::error_kind::other, "out of memory", "the host has too little"};
    void* on_device = nullptr;
    core::status status = backend_.map_host_memory(records(), handle.record_bytes, on_device);
    if (!status.ok()) return status;
    handle.records = static_cast<char*>(on_device);
    status = backend_.allocate(on_device, sizeof(core::stream_counters));
    if (!status.ok()) return status;
    handle.counters = static_cast<core::stream_counters*>(on_device);
    core::exempt_from_checks(backend_.find_simulator(), handle.records);
    core::exempt_from_checks(backend_.find_simulator(), handle.counters);
    return clear_counters();
  }

  [[nodiscard]] bool is_open() const { return handle.counters != nullptr; }

  /// After a reset of the device, which has freed and unmapped everything.
  void forget_device() {
    read_without_runtime();
    handle.records = nullptr;
    handle.counters = nullptr;
  }

  /// The device must be idle.
  [[nodiscard]] core::status drain() {
    core::stream_record first{};
    std::memcpy(&first, records(), sizeof first);
    if (!is_open() || first.item == core::stream_item::none) return {};
    core::stream_counters counters{};
    const core::status status = backend_.copy(&counters, handle.counters, sizeof counters);
    content.dropped_operands += counters.lost_records;
    take(counters.lost_records != 0);
    return status.ok() ? clear_counters() : status;
  }

  /// With no call to the runtime: after a fault, or while a kernel hangs.
  void read_without_runtime() { take(false); }

 private:
  // Threads interleave, so many have begun a line before the first has ended one.
  static constexpr std::size_t spare_records = 250'000;
  static constexpr std::size_t most_records = 15'000'000;
  static constexpr std::size_t page_bytes = 1 << 16;

  [[nodiscard]] static std::size_t record_bytes_for(std::size_t size) {
    const std::size_t bytes =
        std::min(size + spare_records, most_records) * (sizeof(core::stream_record) + sizeof(core::value));
    return (bytes / page_bytes + 1) * page_bytes;
  }

  [[nodiscard]] char* records() const {
    return memory_.get() + (0 - reinterpret_cast<std::size_t>(memory_.get())) % page_bytes;
  }

  void take(bool some_were_lost) {
    std::memset(records(), 0, content.take({records(), handle.record_bytes}, some_were_lost));
  }

  [[nodiscard]] core::status clear_counters() const {
    const core::stream_counters zeros{};
    return backend_.copy(handle.counters, &zeros, sizeof zeros);
  }

  const core::backend& backend_;
  std::unique_ptr<char, void (*)(void*)> memory_{nullptr, std::free};
};

}  // namespace ktest::detail::runner::execution
