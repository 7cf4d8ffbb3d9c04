// A unit of device code that is embedded in an executable or a shared library.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ktest::detail::binary {
inline namespace common {

/// What the runtime loads as a whole: one file's code, or that of several after a device link. Each view starts at a
/// fat binary and runs to the end of readable memory.
struct embedded_module {
  const void* wrapper = nullptr;
  std::string file{};
  std::vector<std::string_view> sources{};  // one for each .cu file
  std::string_view linked{};                // the result of the device link, if there was one
  std::string problem{};                    // why it cannot be read
};

}  // namespace common
}  // namespace ktest::detail::binary
