// What a synchronisation found, worded as failures.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/core/failure.hpp>
#include <ktest/core/location.hpp>
#include <ktest/data/guarded_block.hpp>
#include <ktest/launch/log_reader.hpp>
#include <ktest/runner/format/number_text.hpp>
#include <ktest/runner/format/value_text.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::format {

[[nodiscard]] inline core::failure failure_at(core::location where, std::string heading, std::string detail = "") {
  return {where.file, where.line, std::move(heading), std::move(detail)};
}

[[nodiscard]] inline core::failure failed_check(core::failure failure) {
  failure.of_check = true;
  return failure;
}

/// A site is "line\nfile\ntext", which the device's log may have cut short.
[[nodiscard]] inline core::failure failure_at_site(std::string_view site, std::string detail) {
  std::vector<std::string_view> parts = support::split(site, '\n');
  parts.resize(3);
  return failed_check({std::string(parts[1]), support::parse_integer<int>(parts[0]).value_or(0), std::string(parts[2]),
                       std::move(detail)});
}

/// This is a usage error, which no decorator excuses.
[[nodiscard]] inline core::failure invalid_tolerance(std::string_view site, const core::tolerance& allowed) {
  core::failure failure = failure_at_site(site, invalid_tolerance_text(allowed));
  failure.of_check = false;
  return failure;
}

[[nodiscard]] inline std::string error_text(const core::status& error) {
  const std::string name = error.name;
  return name == error.description ? name : name + ": " + error.description;  // HIP 5.2 has no descriptions
}

/// "sm_90" or "gfx90a".
[[nodiscard]] inline std::string architecture_of(const core::device_limits& device) {
  return device.made_by == core::vendor::amd ? device.processor : "sm_" + std::to_string(device.architecture);
}

/// What to do for a program that has no code for the device.
[[nodiscard]] inline std::string build_advice(const core::device_limits& device) {
  return (device.made_by == core::vendor::amd ? "build with --offload-arch=" : "build with -arch=") +
         architecture_of(device);
}

[[nodiscard]] inline std::string thread_text(const core::thread_identity& lowest, const core::log_counter* count) {
  const auto triple = [](const unsigned(&index)[3]) {
    return "(" + std::to_string(index[0]) + "," + std::to_string(index[1]) + "," + std::to_string(index[2]) + ")";
  };
  std::string text = "group " + triple(lowest.group) + ", thread " + triple(lowest.thread);
  if (count == nullptr) return text + " and perhaps more threads";
  if (count->beyond_known_threads != 0) {
    return count->failures > 1 ? text + " and " + support::counted(count->failures - 1, "more time") : text;
  }
  if (count->threads > 1) text += " and " + support::counted(count->threads - 1, "more thread");
  return count->failures > count->threads ? text + ", " + std::to_string(count->failures) + " times" : text;
}

/// "lanes 1, 32-63 of 64".
[[nodiscard]] inline std::string lanes_text(unsigned long long lanes, int warp_size) {
  const auto has = [&](int lane) { return lane < 64 && (lanes >> lane & 1) != 0; };
  std::vector<std::string> runs;
  for (int lane = 0; lane < 64; ++lane) {
    if (!has(lane)) continue;
    const int first = lane;
    while (has(lane + 1)) ++lane;
    runs.push_back(std::to_string(first) + (lane > first ? "-" + std::to_string(lane) : ""));
  }
  return ((lanes & (lanes - 1)) == 0 ? "lane " : "lanes ") + support::join(runs, ", ") + " of " +
         std::to_string(warp_size);
}

[[nodiscard]] inline std::string sample_text(const core::log_sample& sample, const core::backend& backend) {
  // A stray write can corrupt the log, so even the sizes are checked.
  const auto to_number = [](const core::value& value) {
    return core::number{{value.kind, std::clamp(value.size, 1U, 8U)}, value.words[0]};
  };
  if (sample.allowed.what != core::tolerance::kind::none) {
    return distance_text(to_number(sample.left), to_number(sample.right), sample.allowed);
  }
  return comparison_text(value_text(sample.left, &backend), sample.compared, value_text(sample.right, &backend));
}

[[nodiscard]] inline core::failure to_failure(const launch::failed_assertion& assertion, const core::backend& backend,
                                              int warp_size) {
  if (!assertion.lowest) return failure_at_site(assertion.site, "the kernel ended before it could store the values");
  const core::log_sample& lowest = *assertion.lowest;
  core::failure failure = data::makes_sense(lowest.allowed)
                              ? failure_at_site(assertion.site, sample_text(lowest, backend))
                              : invalid_tolerance(assertion.site, lowest.allowed);
  failure.thread = thread_text(lowest.by, assertion.count ? &*assertion.count : nullptr);
  // Much code assumes 32 lanes. On a wider warp, the lanes that fail show that.
  if (assertion.count && warp_size > 32) failure.thread += "\nin " + lanes_text(assertion.count->lanes, warp_size);
  return failure;
}

[[nodiscard]] inline core::failure to_failure(const data::guard_damage& damage) {
  using side = data::guard_damage::side;
  const data::buffer_layout& buffer = damage.buffer;
  const std::string noun = buffer.is_tensor ? "tensor" : "buffer";
  const std::string subject = buffer.name.empty() ? "a " + noun : "the " + noun + " \"" + buffer.name + '"';
  const std::string indices = damage.first == damage.last
                                  ? " " + std::to_string(damage.first)
                                  : "s " + std::to_string(damage.first) + " to " + std::to_string(damage.last);
  if (damage.where == side::between_rows) {
    return failed_check(failure_at(buffer.made_at, subject + " was written in its padding",
                                   "after row" + indices + ": rows have " +
                                       support::counted(buffer.shape.back(), "element") + ", and their stride is " +
                                       std::to_string(buffer.shape.back() + buffer.padding)));
  }
  return failed_check(failure_at(
      buffer.made_at,
      subject + (damage.where == side::before ? " was written before its start" : " was written past its end"),
      "element" + indices + " of " + std::to_string(buffer.span() / buffer.element_bytes) +
          (buffer.has_inner_padding() ? ", with the padding counted" : "")));
}

/// An error that was pending at a synchronisation.
[[nodiscard]] inline core::failure to_failure(const core::status& error, bool context_lost, bool trap_expected,
                                              core::vendor made_by, core::location where) {
  if (!context_lost) {
    const char* const taker = made_by == core::vendor::amd ? "hipGetLastError()" : "cudaGetLastError()";
    return failure_at(where, "a <<<>>> launch or a call to the runtime failed before this synchronisation",
                      error_text(error) + "\nif the test expects this error, take it with " + taker);
  }
  if (error.kind == core::error_kind::trapped) {
    return failure_at(where, "a kernel trapped or failed an assert()", error_text(error));
  }
  return failure_at(where, trap_expected ? "a kernel faulted where it had to trap" : "a kernel faulted",
                    error_text(error));
}

}  // namespace ktest::detail::runner::format
