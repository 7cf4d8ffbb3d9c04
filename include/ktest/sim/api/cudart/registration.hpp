// The calls that nvcc writes into a program, to register its device code before main.
#pragma once

#include <memory>

#include <ktest/sim/api/cudart/fat_binaries.hpp>
#include <ktest/sim/device/launches.hpp>

namespace ktest::detail::sim::api::cudart {

inline void* register_module(call& now, void* wrapper) {
  const auto added = std::make_shared<code_module>(code_module{std::make_shared<embedded_source>(wrapper)});
  return now.host().code.add_module(added, number_of(static_cast<void*>(&added->front_end_word)));
}

inline void end_registration(call& now, void* handle) { static_cast<void>(now.host().code.module_at(handle)); }

/// nvcc passes further arguments to this and the next two, which the PTX makes redundant.
inline void register_kernel(call& now, void* handle, const void* on_host, const char*, const char* name) {
  registry& code = now.host().code;
  code.add_symbol(on_host, {code.module_at(handle), name, true});
}

inline void register_variable(call& now, void* handle, const void* on_host, const char*, const char* name) {
  registry& code = now.host().code;
  code.add_symbol(on_host, {code.module_at(handle), name, false});
}

inline void register_managed_variable(call& now, void* handle, void* pointer, const char*, const char* name) {
  registry& code = now.host().code;
  const std::shared_ptr<code_module> home = code.module_at(handle);
  home->managed.push_back({static_cast<void**>(pointer), name});
  code.add_symbol(pointer, {home, name, false});
}

/// Comes before the host's first use of a __managed__ variable in each file.
inline bool initialize_module(call& now, void* handle) {
  now.device_even_if_failed().code.bind_managed_variables(*now.host().code.module_at(handle));
  return true;
}

}  // namespace ktest::detail::sim::api::cudart
