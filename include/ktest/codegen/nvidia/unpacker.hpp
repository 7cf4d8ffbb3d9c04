// Decompresses an image with the system's library. If that is missing, cuobjdump can still extract PTX.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include <ktest/binary/common/decompress.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen::nvidia {

class unpacker {
 public:
  explicit unpacker(std::string cuda_path) : cuda_path_(std::move(cuda_path)) {}

  /// Throws `binary::malformed`, `failed` and `skipped`.
  [[nodiscard]] std::string content_of(const binary::nvidia::image& stored, const time_limit& limit) {
    if (std::optional<std::string> content = binary::nvidia::decompress_image(stored)) return std::move(*content);
    if (stored.kind != binary::nvidia::image_kind::ptx) throw skipped(library_is_missing(stored));
    return through_cuobjdump(stored, limit);
  }

  /// Throws as `content_of`.
  [[nodiscard]] std::string through_cuobjdump(const binary::nvidia::image& stored, const time_limit& limit) {
    std::string problem = binary::nvidia::tool_is_missing("cuobjdump", cuda_path_);
    for (const std::string& program : binary::nvidia::find_tools("cuobjdump", cuda_path_)) {
      if (!overrun_.empty()) break;
      constexpr std::size_t room_for_banner = 65536;
      const support::tool_result result = support::run_tool({program,
                                                             {"-ptx", support::tool_input_path},
                                                             binary::nvidia::fat_binary_of(stored),
                                                             limit.allow_for(1),
                                                             stored.size + room_for_banner});
      const std::size_t start = result.output.find("\n.version ");
      if (result.outcome == support::tool_result::kind::succeeded && start != std::string::npos) {
        return result.output.substr(start + 1);
      }
      if (result.outcome == support::tool_result::kind::overran) overrun_ = result.summary;
      problem = result.summary + " and gave no PTX";
    }
    if (!overrun_.empty()) {
      throw failed("the PTX cannot be decompressed", overrun_ + "\n" + library_is_missing(stored));
    }
    throw skipped(library_is_missing(stored) + ", and " + problem);
  }

 private:
  static std::string library_is_missing(const binary::nvidia::image& stored) {
    return std::string("the device code is compressed, but ") + binary::library_for(stored.method) +
           " cannot be loaded (install it, or build with --no-compress)";
  }

  std::string cuda_path_;
  std::string overrun_;  // a cuobjdump that hung once is not waited for again
};

}  // namespace ktest::detail::codegen::nvidia
