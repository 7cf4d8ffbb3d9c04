// Launching kernels, and unloading their modules.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/sim/device/call.hpp>
#include <ktest/sim/device/coverage.hpp>

namespace ktest::detail::sim::device {

/// The key is the kernel's address on the host, or its handle.
[[nodiscard]] inline std::shared_ptr<loaded_kernel> kernel_at(call& now, const void* key) {
  return now.device().code.find_kernel(now.host().code.kernel_at(key));
}

/// Checks the launch, and copies its arguments.
[[nodiscard]] inline kernel_work prepare_launch(call& now, const void* key, const core::launch_shape& shape,
                                                void** arguments) {
  kernel_work result{kernel_at(now, key), key, {shape, {}}};
  const kernel& code = result.code->code();
  result.code->clusters.count_in_blocks(result.request.shape, code);
  result.request.resident_groups = result.code->check_launch(result.request.shape);
  result.request.parameters.resize(code.parameter_bytes);
  for (std::size_t index = 0; index < code.parameters.size(); ++index) {
    require(arguments != nullptr && arguments[index] != nullptr);
    const auto& parameter = code.parameters[index];
    std::memcpy(result.request.parameters.data() + parameter.offset, arguments[index], parameter.size);
  }
  return result;
}

inline void submit_launch(call& now, const void* key, const core::launch_shape& shape, void** arguments,
                          const void* stream_key, bool may_overlap = false) {
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  kernel_work launched = prepare_launch(now, key, shape, arguments);
  launched.may_overlap = may_overlap;
  now.submit(*queue, std::move(launched));
}

/// For code that the program supplies at run time. It is loaded at once, so that this call reports what is wrong.
[[nodiscard]] inline handle load_module(call& now, const std::shared_ptr<code_source>& source) {
  const auto added = std::make_shared<code_module>(code_module{source});
  for (const std::string_view name : now.device().code.load(*added)->linked.kernel_names()) {
    now.host().code.add_symbol(nullptr, {added, std::string(name), true});
  }
  return now.host().code.add_module(added, added->number);
}

inline void unload_module(call& now, const void* key) {
  process& host = now.host();
  if (host.device) {
    host.device->queue.races.check_host(true);  // while the module's variables and source lines are there
    host.device->code.unload(*host.code.module_at(key));
  }
  end_coverage(host, *host.code.module_at(key));
  host.code.remove_module(key);
}

}  // namespace ktest::detail::sim::device
