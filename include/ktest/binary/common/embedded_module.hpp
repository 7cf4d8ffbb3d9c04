// A unit of device code that is embedded in an executable or a shared library.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/glob.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary {
inline namespace common {

/// What the runtime loads as a whole: one source file's code, or that of several after a device link. Each view starts
/// at a fat binary or an offload bundle, and runs to the end of readable memory.
struct embedded_module {
  const void* wrapper = nullptr;
  std::string file{};
  std::vector<std::string_view> sources{};  // one for each source file
  std::string_view linked{};                // the result of the device link, if there was one
  std::string problem{};                    // why it cannot be read
  bool is_in_library = false;

  /// Whether it is in one of NVIDIA's or AMD's libraries, which hold gigabytes of kernels.
  [[nodiscard]] bool is_vendors() const {
    constexpr std::string_view libraries =
        "cublas cublasLt cuda cudart cudnn cudnn_* cudss cufft cufftMp cufile cupti curand cusolver cusolverMg "
        "cusolverMp cusparse cusparseLt custatevec cutensor cutensorMg cutensornet nccl nppc nppi* npps nvcomp nvinfer "
        "nvinfer_* nvjpeg nvshmem_host "
        "MIOpen amdhip64 hipblaslt hipfft hiprand hipsparselt hiptensor rccl rocalution rocblas rocfft rocfft-device-? "
        "rocrand rocsolver rocsparse";
    const std::string_view name = std::string_view(file).substr(file.rfind('/') + 1);
    return is_in_library && support::any_of(support::split(libraries, ' '), [&](std::string_view stem) {
             return support::glob_matches("lib" + std::string(stem) + ".so*", name);
           });
  }
};

/// Calls visit(address, wrapper) for each record in a section of wrappers. AddressSanitizer puts a red zone of zeros
/// after each one, and aborts if instrumented code reads it. Hence the attribute, and no memcpy.
template <class Wrapper, class Visit>
__attribute__((no_sanitize("address"), noinline)) void for_each_wrapper(std::string_view section, const Visit& visit) {
  const volatile char* const bytes = section.data();
  for (std::size_t offset = 0; offset + sizeof(Wrapper) <= section.size();) {
    Wrapper wrapper{};
    for (std::size_t index = 0; index < sizeof wrapper; ++index)
      reinterpret_cast<char*>(&wrapper)[index] = bytes[offset + index];
    const bool is_padding = wrapper.magic == 0 && wrapper.version == 0;
    if (!is_padding) visit(section.data() + offset, wrapper);
    offset += is_padding ? alignof(Wrapper) : sizeof wrapper;
  }
}

}  // namespace common
}  // namespace ktest::detail::binary
