// A running test's options, sweeps and launches.
#pragma once

#include <climits>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/launch/fit.hpp>
#include <ktest/launch/plan.hpp>
#include <ktest/launch/request.hpp>
#include <ktest/launch/requirements.hpp>
#include <ktest/runner/execution/loops.hpp>
#include <ktest/runner/execution/registry.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/format/failures.hpp>

namespace ktest::detail {

struct core::sweep_plan {
  const void* kernel;
  std::vector<launch_shape> shapes;
  launch::request options;
};

namespace runner::execution {

[[nodiscard]] inline std::string name_of_kernel(const void* kernel) {
  for (const core::kernel_registration& known : program_registry().kernels) {
    if (known.kernel != kernel) continue;
    const std::string name = codegen::kernel_name(known.entry_name);
    return support::starts_with(name, "ktest::detail::") ? "the test's kernel" : name;
  }
  return "a kernel";
}

inline void reject_mistakes(running_test& test, const std::vector<core::option>& options) {
  for (const core::option& option : options) {
    if (const auto mistake = launch::find_mistake(option)) test.fail_and_stop(failure_at(test.where(), *mistake));
  }
}

[[nodiscard]] inline launch::target target_of(running_test& test, const void* kernel) {
  const core::backend& backend = require_session(test).backend();
  core::kernel_limits limits;
  if (const core::status status = backend.describe_kernel(kernel, limits); !status.ok()) {
    stop_if_explained(test, test.where());
    const std::string remedy = "\n" + format::build_advice(test.device.limits());
    test.fail_and_stop(failure_at(test.where(), "the device cannot load " + name_of_kernel(kernel),
                                  error_text(status) + (status.kind == core::error_kind::no_code ? remedy : "")));
  }
  const auto resident_groups = [&backend, kernel](int threads, std::size_t shared_bytes) {
    int groups = 0;
    const bool known = backend.allow_shared_bytes(kernel, shared_bytes).ok() &&
                       backend.resident_groups(kernel, threads, shared_bytes, groups).ok();
    return known ? groups : 0;
  };
  return {test.device.limits(), limits, resident_groups};
}

/// Skips the test unless it can run as asked. With no kernel, each requirement's own kernel is used.
inline void enforce_needs(running_test& test, const launch::request& wanted, const void* kernel) {
  if (wanted.expects_trap && test.run.no_isolation) test.skip(trap_needs_isolation);
  if (wanted.simulated.edge_groups != 0 && find_simulator() != nullptr && !test.device.tracks_writes())
    test.skip("not run: ktest::edge_groups needs the check uninit, to tell what the other groups would have written");
  for (const core::requirement& needed : wanted.needs) {
    if (const auto reason = launch::find_unmet(needed, test.device.limits())) test.skip(*reason);
  }
  for (const core::requirement& needed : wanted.needs) {
    if (needed.witness == nullptr) continue;
    const launch::target on = target_of(test, kernel != nullptr ? kernel : needed.witness);
    if (const auto reason = launch::find_unmet(needed, on.kernel)) test.skip(*reason);
  }
}

[[nodiscard]] inline core::sweep_plan plan_sweep(running_test& test, const void* kernel,
                                                 const std::vector<core::option>& options) {
  const std::lock_guard lock(test.device_mutex);
  reject_mistakes(test, options);
  require_session(test);
  const launch::request wanted = launch::make_request(options, test.options);
  enforce_needs(test, wanted, kernel);
  if (wanted.timeout) test.record.send(report::time_allowed(report::time_allowance::of(*wanted.timeout, false)));

  const launch::plan plan = launch::make_plan(target_of(test, kernel), wanted, test.run.group_sizes);
  std::vector<std::string> reasons;
  reasons.reserve(plan.omitted.size());
  for (const auto& [group, reason] : plan.omitted) {
    reasons.push_back("group size " + launch::extent_text(group) + " was not run: " + reason);
  }
  if (plan.shapes.empty()) test.empty_sweep = support::join(reasons, "; ");
  test.has_swept = test.has_swept || !plan.shapes.empty();
  for (const std::string& reason : reasons) test.record.send(report::noted(reason));
  return {kernel, plan.shapes, wanted};
}

/// Raises the kernel's limit on dynamic shared memory where that is needed. If it fails, so does the launch.
inline void opt_in_shared_memory(running_test& test, const void* kernel, std::size_t bytes) {
  if (bytes > 0 && bytes <= test.device.limits().max_shared_bytes) {
    require_session(test).backend().allow_shared_bytes(kernel, bytes);
  }
}

[[nodiscard]] inline bool enter_configuration(running_test& test, const core::sweep_plan& plan, std::size_t index) {
  const core::launch_shape& shape = plan.shapes[index];
  opt_in_shared_memory(test, plan.kernel, shape.shared_bytes);
  const std::string group = launch::extent_text(shape.group);
  return enter_iteration(test, {report::iteration::kind::group, "", group, index + 1 == plan.shapes.size()}, group,
                         index, &plan.options);
}

[[noreturn]] inline void fail_launch(running_test& test, const void* kernel, const core::launch_shape& shape,
                                     const core::status& error) {
  const std::optional<std::string> excess = launch::find_excess(target_of(test, kernel), shape);
  test.fail_and_stop(failure_at(test.where(), "the device refused to launch " + name_of_kernel(kernel),
                                "grid " + launch::extent_text(shape.grid) + ", group " +
                                    launch::extent_text(shape.group) + ", " + std::to_string(shape.shared_bytes) +
                                    " bytes of dynamic shared memory\n" + error_text(error) +
                                    (excess ? "\n" + *excess : "")));
}

/// A runtime may accept a launch that is beyond the device's limits, and then do anything.
[[nodiscard]] inline core::status launch_if_allowed(running_test& test, const void* kernel,
                                                    const core::launch_shape& shape, void** arguments) {
  constexpr core::error_kind refused = core::error_kind::refused;
  // Every runtime narrows the size to 32 bits.
  if (shape.shared_bytes > UINT_MAX) return {refused, "too large", "the size does not fit in 32 bits"};
  if (!test.device.limits().enforces_limits && launch::find_excess(target_of(test, kernel), shape)) {
    return {refused, "too large", "it is beyond the limits that the runtime reports"};
  }
  return require_session(test).backend().launch(kernel, shape, arguments);
}

/// Launches and synchronises. Returns false if the device refuses and `may_refuse` allows that.
inline bool launch_and_wait(running_test& test, const void* kernel, const core::launch_shape& shape, void** arguments,
                            bool may_refuse) {
  const std::lock_guard lock(test.device_mutex);
  require_session(test);
  // An error that is still pending would be mistaken for this launch's, and after a reset the log must be bound again.
  synchronize(test, test.where());
  opt_in_shared_memory(test, kernel, shape.shared_bytes);

  const core::status status = launch_if_allowed(test, kernel, shape, arguments);
  if (status.ok()) {
    if (test.iterations.expected_trap() != iteration_stack::trap::unexpected) {
      test.awaited_launch = "the ktest::launch of " + name_of_kernel(kernel);
    }
    synchronize(test, test.where());
    test.awaited_launch.clear();
    return true;
  }
  stop_if_explained(test, test.where());
  if (may_refuse && status.kind == core::error_kind::refused) return false;
  fail_launch(test, kernel, shape, status);
}

}  // namespace runner::execution
}  // namespace ktest::detail
