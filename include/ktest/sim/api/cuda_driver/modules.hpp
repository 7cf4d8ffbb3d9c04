// Modules, libraries and the linker. A module is a library that goes with the contexts.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <ktest/sim/api/cuda_driver/contexts.hpp>
#include <ktest/sim/api/cudart/libraries.hpp>

namespace ktest::detail::sim::api::cuda_driver {

/// The options of the just-in-time compiler. Only those that return something have an effect.
class jit_log {
 public:
  jit_log(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options != nullptr && values != nullptr));
    for (unsigned index = 0; index < count; ++index) {
      switch (options[index]) {
        case CU_JIT_INFO_LOG_BUFFER: information_.text = static_cast<char*>(values[index]); break;
        case CU_JIT_ERROR_LOG_BUFFER: errors_.text = static_cast<char*>(values[index]); break;
        case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: information_.take_size(values[index]); break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: errors_.take_size(values[index]); break;
        case CU_JIT_WALL_TIME: values[index] = nullptr; break;  // a float of 0
        default: break;
      }
    }
    information_.write("");
    errors_.write("");
  }

  /// Calls `load`, and logs why the code is refused.
  template <class Load>
  void around(const Load& load) const {
    try {
      load();
    } catch (const cudart::refused_code& refusal) {
      errors_.write(refusal.reason);
      throw;
    }
  }

 private:
  struct buffer {
    char* text = nullptr;
    void** size = nullptr;  // gives the capacity, and receives the length
    std::size_t capacity = 0;

    void take_size(void*& value) {
      size = &value;
      capacity = static_cast<unsigned>(number_of(value));
    }

    void write(std::string_view message) const {
      if (text == nullptr || capacity == 0) return;
      const std::size_t length = message.copy(text, capacity - 1);
      text[length] = '\0';
      *size = as_pointer(length);
    }
  };

  buffer information_;
  buffer errors_;
};

inline void load_library(call& now, void** result, const char* code, const CUjit_option* options, void** values,
                         unsigned count) {
  jit_log(count, options, values).around([&] { cudart::load_library(now, result, code); });
}

inline void load_library_file(call& now, void** result, const char* path, const CUjit_option* options, void** values,
                              unsigned count) {
  jit_log(count, options, values).around([&] { cudart::load_library_file(now, result, path); });
}

inline void load_module_with_options(call& now, void** result, const char* code, unsigned count,
                                     const CUjit_option* options, void** values) {
  load_library(now, result, code, options, values, count);
  driver(now).modules.push_back(number_of(*result));
}

inline void load_module_data(call& now, void** result, const char* code) {
  load_module_with_options(now, result, code, 0, nullptr, nullptr);
}

inline void load_module_file(call& now, void** result, const char* path) {
  cudart::load_library_file(now, result, path);
  driver(now).modules.push_back(number_of(*result));
}

inline void unload_own_module(call& now, void* key) {
  static_cast<void>(now.host().code.module_at(key));
  require(contains(driver(now).modules, number_of(key)), CUDA_ERROR_NOT_PERMITTED);  // it is a library's
  cudart::unload_library(now, key);
  erase(driver(now).modules, number_of(key));
}

inline void unload_library(call& now, void* key) {
  require(!contains(driver(now).modules, number_of(key)), CUDA_ERROR_INVALID_HANDLE);
  cudart::unload_library(now, key);
}

inline void get_library_module(call& now, void** result, void* library) {
  static_cast<void>(now.host().code.module_at(library));
  given(result) = library;
}

inline void get_kernel_module(call& now, void** result, const void* function) {
  const code_module* const home = now.host().code.kernel_at(function).home.get();
  for (const auto [key, each] : now.host().code.modules()) {
    if (&each == home) given(result) = as_pointer(key);
  }
}

inline void get_loading_mode(call&, CUmoduleLoadingMode* result) { given(result) = CU_MODULE_LAZY_LOADING; }

/// It only collects PTX, which is linked when the result is loaded.
struct link_state {
  jit_log log;
  std::string image{cudart::linked_ptx_header};
};

[[nodiscard]] inline handle_table<link_state>& links(call& now) {
  static_cast<void>(now.host());  // for its lock
  static auto& all = *new handle_table<link_state>(error::invalid_handle);
  return all;
}

inline void create_link(call& now, unsigned count, const CUjit_option* options, void** values, CUlinkState* result) {
  require(result != nullptr);
  *result = links(now).add(std::make_shared<link_state>(link_state{{count, options, values}}));
}

inline void add_to_link(call& now, CUlinkState key, CUjitInputType type, const char* code, std::size_t bytes) {
  link_state& link = *links(now).at(key);
  require(code != nullptr && static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES);
  if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_FATBINARY)
    throw unsupported_feature("linking host objects, archives and NVVM: link PTX or fat binaries");
  const auto add = [&] {
    for (const ptx_image& each : cudart::read_images(now, {code, bytes}, true)) link.image += each.text + '\0';
  };
  link.log.around([&] { cudart::explaining_refusals(now, add); });
}

inline void add_file_to_link(call& now, CUlinkState key, CUjitInputType type, const char* path) {
  const std::string code = cudart::code_in_file(path);
  // The simulator has its own answer to each call of the device runtime.
  if (support::ends_with(path, "libcudadevrt.a")) return static_cast<void>(links(now).at(key));
  add_to_link(now, key, type, code.data(), code.size());
}

inline void complete_link(call& now, CUlinkState key, void** image, std::size_t* bytes) {
  link_state& link = *links(now).at(key);
  given(image) = link.image.data();
  if (bytes != nullptr) *bytes = link.image.size() + 1;
}

inline void destroy_link(call& now, CUlinkState key) { links(now).remove(key); }

}  // namespace ktest::detail::sim::api::cuda_driver
