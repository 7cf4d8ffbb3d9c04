// Learns each kernel's name in device code, and its module, with no driver and no compiler flag.
//
// clang appends code to every file that passes both to the runtime's two functions of these names. Defined here, they
// are called instead, and pass everything on. They are hidden, so that they see only their own program or library.
#pragma once

#if !defined(__HIP_DEVICE_COMPILE__)

#include <dlfcn.h>

#include <ktest/core/harness.hpp>

namespace ktest::detail::backend {

struct hip_module {
  void** handle;
  const void* wrapper;
  const hip_module* earlier;
};

/// A list, which compiles faster than a std::vector.
__attribute__((visibility("hidden"))) inline const hip_module* latest_hip_module = nullptr;

}  // namespace ktest::detail::backend

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-definitions-in-headers)
/// A simulator that is linked into the same file replaces the next two functions, and calls this itself.
extern "C" __attribute__((weak, visibility("hidden"))) void ktest_note_hip_kernel(const void* kernel, const char* name,
                                                                                  const void* wrapper) {
  ktest::detail::core::register_kernel(kernel, name, wrapper);
}

extern "C" __attribute__((weak, visibility("hidden"))) void** __hipRegisterFatBinary(const void* wrapper) {
  const auto runtime = reinterpret_cast<decltype(&__hipRegisterFatBinary)>(::dlsym(RTLD_NEXT, __func__));
  using namespace ktest::detail::backend;
  latest_hip_module = new hip_module{runtime(wrapper), wrapper, latest_hip_module};
  return latest_hip_module->handle;
}

extern "C" __attribute__((weak, visibility("hidden"))) int __hipRegisterFunction(
    void** module, const void* kernel, char* device_function, const char* entry_name, int thread_limit, void* thread,
    void* group, void* group_size, void* grid_size, int* warp_size) {
  using signature = void(void**, const void*, char*, const char*, int, void*, void*, void*, void*, int*);
  static const auto runtime = reinterpret_cast<signature*>(::dlsym(RTLD_NEXT, __func__));
  const auto* owner = ktest::detail::backend::latest_hip_module;
  while (owner != nullptr && owner->handle != module) owner = owner->earlier;
  ktest_note_hip_kernel(kernel, entry_name, owner != nullptr ? owner->wrapper : nullptr);
  runtime(module, kernel, device_function, entry_name, thread_limit, thread, group, group_size, grid_size, warp_size);
  return 0;  // clang declares a result, which it ignores and the runtime lacks
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-definitions-in-headers)

#endif
