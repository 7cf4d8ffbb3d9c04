// The host's side of the assertion log: sets it up, and takes out what kernels have written.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/assertion_log.hpp>
#include <ktest/core/backend.hpp>
#include <ktest/core/simulator.hpp>

namespace ktest::detail::launch {

struct failed_assertion {
  std::string site;
  bool required = false;
  std::optional<core::log_sample> lowest;  // missing when a fault stopped the thread first
  std::optional<core::log_counter> count;  // missing when device memory can no longer be read
};

struct log_content {
  bool checked = false;
  bool used_seed = false;
  bool overflowed = false;
  std::vector<failed_assertion> failures;
};

class log_reader {
 public:
  /// `symbols` are the files' pointers to the log.
  log_reader(const core::backend& backend, std::vector<const void*> symbols)
      : backend_(backend), symbols_(std::move(symbols)) {}
  log_reader(const log_reader&) = delete;
  log_reader& operator=(const log_reader&) = delete;
  ~log_reader() { backend_.unmap_host_memory(records_->slots); }

  [[nodiscard]] core::status open() {
    void* records_on_device = nullptr;
    bound_symbol_ = nullptr;
    core::status status = backend_.map_host_memory(records_->slots, sizeof *records_, records_on_device);
    if (status.ok()) status = backend_.allocate(log_, sizeof(core::assertion_log));
    if (!status.ok()) return status;
    for (const void* own : {records_on_device, log_}) core::exempt_from_checks(backend_.find_simulator(), own);
    empty_header_.records = static_cast<core::log_record*>(records_on_device);

    for (const void* symbol : symbols_) {
      status = backend_.write_symbol(symbol, static_cast<const void*>(&log_), sizeof log_);
      if (status.ok()) bound_symbol_ = symbol;
      // A file with no code for this device launches nothing, and the test that tries is told so.
      if (!status.ok() && status.kind != core::error_kind::no_code) return status;
    }
    return clear();
  }

  /// Whether the device was reset since open(), which has freed the log and everything else.
  [[nodiscard]] bool was_reset() const {
    return bound_symbol_ != nullptr && backend_.was_reset(bound_symbol_, log_, sizeof(core::assertion_log));
  }

  /// For ktest::random. The log must be empty, or else have this seed already.
  [[nodiscard]] core::status set_seed(unsigned long long seed) {
    if (std::exchange(empty_header_.seed, seed) == seed) return {};
    return backend_.copy(log_, &empty_header_, sizeof empty_header_);
  }

  /// Kernels may be running, so this writes only its own field.
  [[nodiscard]] core::status set_poison_sizes(unsigned sizes) {
    if (std::exchange(empty_header_.poison_sizes, sizes) == sizes) return {};
    return backend_.copy(static_cast<char*>(log_) + offsetof(core::log_header, poison_sizes), &sizes, sizeof sizes);
  }

  /// For ktest::test_stream(). The log must be empty.
  [[nodiscard]] core::status set_stream(const core::stream_handle& stream) {
    empty_header_.stream = stream;
    return backend_.copy(log_, &empty_header_, sizeof empty_header_);
  }

  /// Empties the log. The device must be idle.
  [[nodiscard]] core::status take(log_content& content) {
    core::log_header header{};
    core::status status = backend_.copy(&header, log_, sizeof header);
    if (!status.ok() || (header.checked == 0 && header.used_seed == 0)) return status;
    content.checked = header.checked != 0;
    content.used_seed = header.used_seed != 0;
    content.overflowed = header.overflowed != 0;
    if (header.failed == 0) return backend_.copy(log_, &empty_header_, sizeof empty_header_);

    core::log_counter counters[core::log_sites];
    status = backend_.copy(counters, static_cast<char*>(log_) + offsetof(core::assertion_log, counters),
                           sizeof(core::assertion_log::counters));
    content.failures = read_records(status.ok() ? counters : nullptr);
    return status.ok() ? clear() : status;
  }

  /// Reads the failures without a call to the runtime, so it works after a fault and while a kernel hangs.
  [[nodiscard]] std::vector<failed_assertion> peek() const { return read_records(nullptr); }

 private:
  /// Not allocated by the runtime, or a reset of the device would free it while peek() may still need it.
  struct alignas(65536) record_pages {
    core::log_record slots[core::log_sites];
  };

  [[nodiscard]] core::status clear() {
    std::memset(records_->slots, 0, sizeof records_->slots);
    std::string empty(sizeof(core::assertion_log), '\0');
    std::memcpy(empty.data(), &empty_header_, sizeof empty_header_);
    return backend_.copy(log_, empty.data(), empty.size());
  }

  [[nodiscard]] std::vector<failed_assertion> read_records(const core::log_counter* counters) const {
    std::vector<failed_assertion> failures;
    for (unsigned slot = 0; slot < core::log_sites; ++slot) {
      const core::log_record& record = records_->slots[slot];
      if (record.complete == 0) continue;
      failed_assertion failure{{record.site, ::strnlen(record.site, sizeof record.site)}, record.required != 0, {}, {}};
      if (counters != nullptr) failure.count = counters[slot];
      for (const core::log_sample& sample : record.samples) {
        const bool lower = !failure.lowest || sample.by.global_rank < failure.lowest->by.global_rank;
        if (sample.complete != 0 && lower) failure.lowest = sample;
      }
      failures.push_back(std::move(failure));
    }
    return failures;
  }

  const core::backend& backend_;
  std::vector<const void*> symbols_;
  const void* bound_symbol_ = nullptr;  // one of them that points at the log
  void* log_ = nullptr;
  std::unique_ptr<record_pages> records_ = std::make_unique<record_pages>();
  core::log_header empty_header_{};
};

}  // namespace ktest::detail::launch
