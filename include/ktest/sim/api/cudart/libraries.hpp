// Device code that the program loads itself, and its kernels and variables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/sim/api/cudart/library_code.hpp>
#include <ktest/sim/device/launches.hpp>

namespace ktest::detail::sim::api::cudart {

class library_source : public ptxas_source {
 public:
  explicit library_source(std::vector<ptx_image> images) : images_(std::move(images)) {}

  [[nodiscard]] image_choice images_for(const device_model&) const override { return {images_}; }

 private:
  std::vector<ptx_image> images_;
};

inline void add_library(call& now, void** result, std::string_view bytes) {
  require(result != nullptr);
  *result = explaining_refusals(
      now, [&] { return load_module(now, std::make_shared<library_source>(read_images(now, bytes, false))); });
}

/// The options that follow these arguments affect only the assembler.
inline void load_library(call& now, void** result, const char* code) { add_library(now, result, code_at(code)); }

inline void load_library_file(call& now, void** result, const char* path) {
  add_library(now, result, code_in_file(path));
}

inline void unload_library(call& now, void* handle) {
  now.wait_for_device(now.customary_wait());
  unload_module(now, handle);
}

/// A library's only symbols are its kernels.
[[nodiscard]] inline number_list kernels_of(call& now, void* library) {
  return now.host().code.module_at(library)->symbols;
}

inline void get_library_kernel(call& now, void** result, void* library, const char* name) {
  for (const std::uint64_t each : kernels_of(now, library)) {
    if (now.host().code.kernel_at(as_pointer(each)).name != &given(name)) continue;
    given(result) = as_pointer(each);
    return;
  }
  throw cuda_error(cudaErrorSymbolNotFound);
}

inline void count_library_kernels(call& now, unsigned* count, void* library) {
  given(count) = static_cast<unsigned>(kernels_of(now, library).size());
}

inline void list_library_kernels(call& now, void** results, unsigned room, void* library) {
  require(results != nullptr);
  const number_list all = kernels_of(now, library);
  for (std::size_t index = 0; index < std::min<std::size_t>(room, all.size()); ++index) {
    results[index] = as_pointer(all[index]);
  }
}

inline const allocation& library_variable(call& now, void** address, std::size_t* bytes, void* library,
                                          const char* name) {
  require(address != nullptr || bytes != nullptr);
  const allocation* const found =
      now.device().code.load(*now.host().code.module_at(library))->linked.find_variable(&given(name));
  require(found != nullptr, cudaErrorSymbolNotFound);
  if (address != nullptr) *address = as_pointer(found->whole.address);
  if (bytes != nullptr) *bytes = found->whole.size;
  return *found;
}

inline void get_library_global(call& now, void** address, std::size_t* bytes, void* library, const char* name) {
  library_variable(now, address, bytes, library, name);
}

inline void get_library_managed(call& now, void** address, std::size_t* bytes, void* library, const char* name) {
  require(library_variable(now, address, bytes, library, name).kind == memory_kind::managed, cudaErrorSymbolNotFound);
}

}  // namespace ktest::detail::sim::api::cudart
