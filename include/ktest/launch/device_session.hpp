// One process's use of one device: its assertion log, its buffers, and what a synchronisation finds.
#pragma once

#include <utility>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/limits.hpp>
#include <ktest/data/guarded_heap.hpp>
#include <ktest/launch/log_reader.hpp>

namespace ktest::detail::launch {

struct sync_result {
  log_content log;
  std::vector<data::guard_damage> damage;
  core::status error;
  bool was_reset = false;
  bool is_capturing = false;  // a stream capture is open, so the device could not be awaited or read
  bool context_lost = false;  // the error is sticky, and only a new process can use the device again
};

class device_session {
 public:
  device_session(const core::backend& table, std::vector<const void*> log_symbols, int ordinal)
      : backend_(table), ordinal_(ordinal), log_(table, std::move(log_symbols)), heap_(table) {}

  [[nodiscard]] core::status open() {
    const core::status status = select();
    return status.ok() ? log_.open() : status;
  }

  /// Before each test, since the one before may have chosen another device.
  [[nodiscard]] core::status select() const { return backend_.select_device(ordinal_); }

  /// Waits for the device, and takes everything that has gone wrong since the last call.
  [[nodiscard]] sync_result collect(data::guard_scope guards) {
    sync_result found;
    found.error = backend_.take_pending_error();
    const core::status waited = backend_.wait();
    found.is_capturing = waited.kind == core::error_kind::capturing;
    if (found.is_capturing) return found;
    if (!waited.ok()) found.error = waited;
    // Which errors are sticky differs between runtimes and versions, so the device is simply asked again.
    found.context_lost = !found.error.ok() && !backend_.wait().ok();
    if (found.context_lost) {
      found.log.failures = log_.peek();
      return found;
    }

    core::status status;
    if (log_.was_reset()) {
      found.log.failures = log_.peek();
      heap_.forget_all();
      found.was_reset = true;
      status = log_.open();
    }
    if (status.ok()) status = log_.take(found.log);
    if (status.ok()) status = heap_.check_guards(guards, found.damage);
    if (!status.ok()) {
      found.error = status;
      found.context_lost = true;
    }
    return found;
  }

  [[nodiscard]] const core::backend& backend() const { return backend_; }
  [[nodiscard]] const log_reader& log() const { return log_; }
  [[nodiscard]] log_reader& log() { return log_; }
  [[nodiscard]] data::guarded_heap& heap() { return heap_; }

 private:
  const core::backend& backend_;
  int ordinal_;
  log_reader log_;
  data::guarded_heap heap_;
};

}  // namespace ktest::detail::launch
