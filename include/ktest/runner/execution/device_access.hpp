// Whether this process has a device, and its session on it once a test wants one.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/limits.hpp>
#include <ktest/launch/device_session.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/execution/simulation.hpp>
#include <ktest/runner/format/failures.hpp>
#include <ktest/runner/report/events.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::execution {

class device_access {
 public:
  device_access(const registry& program, const cli::settings& run) : program_(program), run_(run) {}

  /// Asks the driver the first time, and makes no context.
  [[nodiscard]] const report::device_report& report() {
    if (report_) return *report_;
    report_ = probe();
    const bool is_gpu = report_->what == state::ready && limits_.hardware;
    if (run_.require_gpu && !is_gpu && report_->what != state::broken) {
      report_ = {state::broken, "--require-gpu was given, and there is " +
                                    (report_->what == state::absent ? report_->text : "no real GPU")};
    }
    return *report_;
  }

  /// Null where report() says why.
  [[nodiscard]] launch::device_session* open() {
    if (report().what == state::ready && !session_) {
      const core::status status = session_.emplace(*program_.backend, program_.log_symbols, run_.device).open();
      if (!status.ok()) report_ = cannot_start(status);
    }
    return session();
  }

  /// Null until it is opened, and once it is lost.
  [[nodiscard]] launch::device_session* session() {
    return session_ && report_->what == state::ready ? &*session_ : nullptr;
  }

  void lose() {
    report_ = {state::broken,
               "an earlier test's kernel faulted, and only a new process can use the device again: "
               "run without --no-isolation"};
  }

  /// Whether it is a simulator that knows which memory was never written.
  [[nodiscard]] bool tracks_writes() const { return tracks_writes_; }

  [[nodiscard]] const core::device_limits& limits() const { return limits_; }

  [[nodiscard]] static report::device_report cannot_start(const core::status& error) {
    return {state::broken,
            "the device cannot be used: " + format::error_text(error) + "; --compile-only does without it"};
  }

 private:
  using state = report::device_report::state;

  [[nodiscard]] report::device_report probe() {
    if (run_.compile_only) return {state::absent, "--compile-only"};
    if (program_.backend == nullptr) return {state::unneeded, ""};
    if (program_.conflict != nullptr) return {state::broken, program_.conflict};

    int count = 0;
    core::status status = program_.backend->count_devices(count);
    const bool none = status.kind == core::error_kind::no_driver || status.kind == core::error_kind::no_device;
    if (none || (status.ok() && count == 0)) return {state::absent, "no GPU"};
    if (status.ok() && run_.device >= count) {
      return {state::broken, "--device=" + std::to_string(run_.device) + " was given, and this machine has " +
                                 support::counted(static_cast<unsigned>(count), "device") + ", counted from 0"};
    }
    if (status.ok()) status = program_.backend->describe_device(run_.device, limits_);
    if (!status.ok()) return cannot_start(status);
    const std::vector<std::string> disabled = disabled_checks();
    tracks_writes_ = find_simulator() != nullptr && std::count(disabled.begin(), disabled.end(), "uninit") == 0;
    return {state::ready, std::string(limits_.name) + " (" + format::architecture_of(limits_) + ")"};
  }

  const registry& program_;
  const cli::settings& run_;
  std::optional<report::device_report> report_;
  core::device_limits limits_;
  bool tracks_writes_ = false;
  std::optional<launch::device_session> session_;
};

}  // namespace ktest::detail::runner::execution
