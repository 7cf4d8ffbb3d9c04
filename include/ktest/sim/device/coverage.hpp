// Coverage of the modules that the program has registered, whether or not it launches their kernels.
#pragma once

#include <stdexcept>
#include <string>

#include <ktest/sim/device/process.hpp>
#include <ktest/sim/tools/coverage/recorder.hpp>

namespace ktest::detail::sim::device {

struct line_information {
  bool is_in_some_module = false;
  std::string missing_for;  // a kernel

  [[nodiscard]] std::string advice() const {
    return "the coverage leaves out " + binary::reported_name(missing_for) +
           " and the rest of its file, which has no line information: compile it with " + model::line_flag;
  }
};

inline void add_to_coverage(process& host, const code_module& home, line_information& found) {
  try {
    for (const ptx_image& each : home.source->images_for(*host.configured().model).images) {
      const std::string kernel = tools::coverage::add_module(each.text);
      if (!kernel.empty()) found.missing_for = kernel;
      found.is_in_some_module |= kernel.empty() && support::contains(each.text, ".file");
    }
  } catch (const std::runtime_error& error) {
    say(std::string("the coverage leaves out a module that cannot be read: ") + error.what());
  }
}

/// For a ktest program, before its tests. Returns an error message, or nothing.
[[nodiscard]] inline std::string begin_coverage(process& host) {
  if (!host.configured().engine.measures_coverage) return "";
  line_information found;
  for (const auto [number, each] : host.code.modules()) add_to_coverage(host, each, found);
  std::string error = tools::coverage::write_file(true);
  if (!found.is_in_some_module)
    return "coverage needs PTX with line information, and the program has none: compile its kernels with " +
           std::string(model::line_flag);
  if (!found.missing_for.empty()) say(found.advice());
  return error;
}

/// For any other program, which unloads each module at its end.
inline void end_coverage(process& host, const code_module& home) {
  if (!host.configured().engine.measures_coverage || exit_state::instance().runner_repeats) return;
  line_information found;
  add_to_coverage(host, home, found);
  if (!found.missing_for.empty()) say(found.advice());
  if (const std::string error = tools::coverage::write_file(false); !error.empty()) exit_for_wrong_usage(error);
}

}  // namespace ktest::detail::sim::device
