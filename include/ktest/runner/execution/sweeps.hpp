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
#include <ktest/runner/execution/failures.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/registry.hpp>

namespace ktest::detail {

struct core::sweep_plan {
  const void* kernel;
  std::vector<launch_shape> shapes;
  bool expects_trap;
};

namespace runner {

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
    if (const auto mistake = launch::find_mistake(option)) test.fail_and_stop(failure_at(test.self.where(), *mistake));
  }
}

[[nodiscard]] inline launch::target target_of(running_test& test, const void* kernel) {
  const core::backend& backend = test.session().backend();
  core::kernel_limits limits;
  if (const core::status status = backend.describe_kernel(kernel, limits); !status.ok()) {
    test.look_for_cause(test.self.where());
    const std::string remedy = "\n" + build_advice(test.device.limits());
    test.fail_and_stop(failure_at(test.self.where(), "the device cannot load " + name_of_kernel(kernel),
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

/// Skips the test unless it can run as asked. With no kernel, each requirement's own witness stands in.
inline void enforce_needs(running_test& test, const launch::request& wanted, const void* kernel) {
  if (wanted.expects_trap && test.run.no_isolation) {
    test.skip("not run: after a trap only a new process can use the device, and --no-isolation starts none");
  }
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
  static_cast<void>(test.session());
  const launch::request wanted = launch::make_request(options, test.options);
  enforce_needs(test, wanted, kernel);
  if (wanted.timeout) test.record.tell(&observer::allowed, allowance{*wanted.timeout, false});

  const launch::plan plan = launch::make_plan(target_of(test, kernel), wanted, test.run.group_sizes);
  std::vector<std::string> reasons;
  reasons.reserve(plan.omitted.size());
  for (const auto& [group, reason] : plan.omitted) {
    reasons.push_back("group size " + launch::extent_text(group) + " was not run: " + reason);
  }
  if (plan.shapes.empty()) test.empty_sweep = support::join(reasons, "; ");
  test.swept_any = test.swept_any || !plan.shapes.empty();
  for (const std::string& reason : reasons) test.record.tell(&observer::noted, reason);
  return {kernel, plan.shapes, wanted.expects_trap};
}

/// Raises the kernel's limit on dynamic shared memory where that is needed. If it fails, so does the launch.
inline void opt_in_shared_memory(running_test& test, const void* kernel, std::size_t bytes) {
  if (bytes > 0 && bytes <= test.device.limits().max_shared_bytes) {
    test.session().backend().allow_shared_bytes(kernel, bytes);
  }
}

[[nodiscard]] inline bool enter_configuration(running_test& test, const core::sweep_plan& plan, std::size_t index) {
  const core::launch_shape& shape = plan.shapes[index];
  opt_in_shared_memory(test, plan.kernel, shape.shared_bytes);
  const std::string group = launch::extent_text(shape.group);
  return test.enter({core::iteration::kind::group, "", group}, group, plan.expects_trap);
}

[[noreturn]] inline void fail_launch(running_test& test, const void* kernel, const core::launch_shape& shape,
                                     const core::status& error) {
  const std::optional<std::string> excess = launch::find_excess(target_of(test, kernel), shape);
  test.fail_and_stop(failure_at(test.self.where(), "the device refused to launch " + name_of_kernel(kernel),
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
  return test.session().backend().launch(kernel, shape, arguments);
}

/// Launches and synchronises. False when the device refuses and `may_refuse` allows that.
inline bool launch_and_wait(running_test& test, const void* kernel, const core::launch_shape& shape, void** arguments,
                            bool may_refuse) {
  const std::lock_guard lock(test.device_mutex);
  static_cast<void>(test.session());
  // An error that is still pending would be taken for this launch's, and after a reset the log must be bound again.
  test.synchronize(test.self.where());
  opt_in_shared_memory(test, kernel, shape.shared_bytes);

  const core::status status = launch_if_allowed(test, kernel, shape, arguments);
  if (status.ok()) {
    test.synchronize(test.self.where());
    return true;
  }
  test.look_for_cause(test.self.where());
  if (may_refuse && status.kind == core::error_kind::refused) return false;
  fail_launch(test, kernel, shape, status);
}

}  // namespace runner
}  // namespace ktest::detail
