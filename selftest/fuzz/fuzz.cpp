// Every fuzz target in one libFuzzer program, which compiles faster than one for each would. --target=NAME chooses.
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "binary_targets.hpp"
#include "npy_target.hpp"
#include "reader_targets.hpp"
#include "record_target.hpp"
#include "text_targets.hpp"

namespace {

using target = void (*)(std::string_view);

constexpr std::pair<std::string_view, target> targets[] = {{"elf", fuzz::elf},
                                                           {"fat_binary", fuzz::fat_binary},
                                                           {"offload_bundle", fuzz::offload_bundle},
                                                           {"metadata_note", fuzz::metadata_note},
                                                           {"ptx", fuzz::ptx_module},
                                                           {"filecheck", fuzz::filecheck},
                                                           {"suite_comments", fuzz::suite_comments},
                                                           {"suppressions", fuzz::suppressions},
                                                           {"npy", fuzz::npy},
                                                           {"records", fuzz::records},
                                                           {"readers", fuzz::readers}};

target chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chooses these
// It leaves flags with two dashes alone.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (int index = 1; index < *count; ++index) {
    for (const auto& [name, function] : targets) {
      if ((*arguments)[index] == "--target=" + std::string(name)) chosen = function;
    }
  }
  fuzz::require(chosen != nullptr, "--target=NAME names a target");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
