// A module's code as the device needs it. The formats and the assembler are a vendor's, so a front end implements this.
#pragma once

#include <string>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/sim/device/models.hpp>
#include <ktest/sim/engine.hpp>

namespace ktest::detail::sim::device {

/// The PTX of one source file.
struct ptx_image {
  std::string text;
  binary::architecture target;
  std::string assembler_options{};
};

struct image_choice {
  std::vector<ptx_image> images;
  bool has_only_machine_code = false;  // for some source file: a GPU would run that, but the simulator cannot
  std::string flags_for_ptx{};         // the compiler flags that would embed PTX for this device
};

class code_source {
 public:
  virtual ~code_source() = default;

  /// For each source file, the PTX that this device would run.
  [[nodiscard]] virtual image_choice images_for(const device_model& model) const = 0;

  /// How many registers each thread of the kernel takes, or 0 if that is not known. It may be slow.
  [[nodiscard]] virtual int count_registers(const kernel& code, const ptx_image& image, const device_model& model) = 0;
};

}  // namespace ktest::detail::sim::device
