// Fuzz targets for the binary formats. Each may refuse its input as `malformed`, and in no other way.
#pragma once

#include <string>
#include <string_view>

#include <ktest/binary/amd/code_object.hpp>
#include <ktest/binary/amd/occupancy.hpp>
#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/binary/common/decompress.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/nvidia/cubin.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>

#include "property.hpp"

namespace fuzz {

inline void use_amd_kernel(const binary::amd::amd_kernel& kernel) {
  for (const unsigned architecture : {0x90aU, 0x1030U}) {
    const double share = binary::amd::amd_occupancy(*binary::amd::find_compute_unit(architecture), kernel, 256);
    require(share >= 0 && share <= 1, "occupancy is a share");
  }
}

/// As a host's object, as a cubin with its attributes, and as AMD's code object.
inline void elf(std::string_view input) {
  unless_refused<binary::malformed>([&] {
    const binary::elf_file file(input);
    for (const binary::elf_function& function : file.functions()) require_within(input, function.name);
    require_within(input, file.content(".nvFatBinSegment"));
  });
  unless_refused<binary::malformed>([&] {
    const binary::nvidia::cubin_kernels kernels = binary::nvidia::read_cubin(input, {90});
    for (const binary::nvidia::cubin_kernel& kernel : kernels.values()) require(kernel.registers != 0, "has registers");
  });
  unless_refused<binary::malformed>([&] {
    for (const binary::amd::amd_kernel& kernel : binary::amd::read_code_object(input).kernels) use_amd_kernel(kernel);
  });
}

inline void fat_binary(std::string_view input) {
  unless_refused<binary::malformed>([&] {
    for (const binary::nvidia::image& image : binary::nvidia::read_fat_binary(input)) {
      for (const std::string_view part : {image.record, image.payload, image.ptxas_options})
        require_within(input, part);
      const std::string alone = binary::nvidia::fat_binary_of(image);
      require(binary::nvidia::read_fat_binary(alone).at(0).payload == image.payload, "an image reads the same alone");
      require(binary::nvidia::decompress_image(image).value().size() == image.size,
              "an image has the size that it states");
    }
  });
}

inline void offload_bundle(std::string_view input) {
  unless_refused<binary::malformed>([&] {
    std::string unpacked;
    if (binary::amd::is_compressed_bundle(input)) {
      input = unpacked = binary::decompress(binary::amd::read_compressed_bundle(input), "the bundle").value();
    }
    for (const binary::amd::bundle_entry& entry : binary::amd::read_bundle(input)) {
      require_within(input, entry.processor());
      require_within(input, entry.content);
    }
  });
}

inline void metadata_note(std::string_view input) {
  unless_refused<binary::malformed>([&] {
    for (const binary::amd::amd_kernel& kernel : binary::amd::read_amd_kernels(input)) use_amd_kernel(kernel);
  });
}

}  // namespace fuzz
