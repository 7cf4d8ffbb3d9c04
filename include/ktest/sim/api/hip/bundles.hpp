// Chooses, from a module's offload bundle, the code object that a device runs; and the device for a program.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/amd/code_object.hpp>
#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/sim/api/hip/errors.hpp>
#include <ktest/sim/api/hip/models.hpp>
#include <ktest/sim/api/hip/translations.hpp>
#include <ktest/sim/device/code_source.hpp>

namespace ktest::detail::sim::api::hip {

using binary::amd::amd_kernel, binary::amd::bundle_entry;

/// 0x90a for gfx90a. 0 for SPIR-V, and for generic code such as gfx11-generic.
[[nodiscard]] inline unsigned architecture_of(const bundle_entry& entry) {
  const std::string name(entry.processor());
  char* end = nullptr;
  const unsigned long number = name.size() > 3 ? std::strtoul(name.c_str() + 3, &end, 16) : 0;
  return number != 0 && *end == '\0' ? static_cast<unsigned>(number) : 0;
}

[[nodiscard]] inline std::string processor_of(const device_model& model) {
  return binary::architecture{model.architecture, 0, true}.name();
}

/// The usual size for the architecture, unless the code was built with -mwavefrontsize64.
[[nodiscard]] inline unsigned wave_size_in(const bundle_entry& entry) {
  const std::vector<amd_kernel> kernels = binary::amd::read_code_object(entry.content).kernels;
  return !kernels.empty() ? static_cast<unsigned>(kernels.front().wave_size) : 0;
}

class bundle_source : public code_source {
 public:
  /// The bytes may extend past the bundle's end. They are read only when they are needed.
  explicit bundle_source(std::string_view bytes) : bytes_(bytes) {}

  /// For a module that the program loads itself.
  explicit bundle_source(std::string owned) : storage_(std::move(owned)), bytes_(storage_) {}

  /// Throws `binary::malformed`.
  [[nodiscard]] std::vector<bundle_entry> entries() const {
    if (!binary::amd::is_compressed_bundle(bytes_)) return binary::amd::read_bundle(bytes_);
    const binary::packed_bytes packed = binary::amd::read_compressed_bundle(bytes_);
    std::optional<std::string> plain = binary::decompress(packed, "the compressed offload bundle");
    if (!plain) {
      throw unsupported_feature(std::string("compressed HIP code without ") + binary::library_for(packed.method) +
                                ": install that library, or compile with --no-offload-compress");
    }
    return binary::amd::read_bundle(bytes_ = storage_ = std::move(*plain));
  }

  [[nodiscard]] std::optional<bundle_entry> entry_for(const device_model& model) const {
    for (const bundle_entry& each : entries()) {
      if (architecture_of(each) != model.architecture) continue;
      const unsigned lanes = wave_size_in(each);
      if (lanes == 0 || lanes == wave_size_of(model)) return each;
    }
    return std::nullopt;
  }

  [[nodiscard]] image_choice images_for(const device_model& model) const override {
    image_choice result{{}, false, "--offload-arch=" + processor_of(model)};
    const std::optional<bundle_entry> chosen = entry_for(model);
    if (!chosen) return result;
    for (const std::string_view each : bitcode_modules(binary::elf_file(chosen->content).content(".llvmbc")))
      result.images.push_back({translation_of(each, wave_size_of(model)), {model.architecture, 0, true}});
    if (result.images.empty())
      throw unsupported_feature(std::string("HIP code without its bitcode: compile it with ") + bitcode_flag);
    return result;
  }

  /// What AMD's code generator made of the kernel.
  [[nodiscard]] const amd_kernel& facts_of(const kernel& code, const device_model& model) {
    if (facts_.empty()) {
      for (const amd_kernel& each :
           binary::amd::read_code_object(entry_for(model).value_or(bundle_entry{}).content).kernels)
        facts_[amdgcn::translated_name(each.name)] = each;
    }
    const auto found = facts_.find(std::string(code.name));
    require(found != facts_.end(), error::invalid_function);
    return found->second;
  }

  [[nodiscard]] int count_registers(const kernel& code, const ptx_image& /*image*/,
                                    const device_model& model) override {
    return static_cast<int>(facts_of(code, model).vgprs);
  }

 private:
  mutable std::string storage_;
  mutable std::string_view bytes_;
  std::map<std::string, amd_kernel> facts_;
};

/// A device like the first that has waves of that size, for an architecture that has no named one.
[[nodiscard]] inline const device_model& model_for(const bundle_entry& entry) {
  constexpr unsigned first_with_short_waves = 0x1000;
  const unsigned own = wave_size_in(entry);
  const unsigned lanes = own != 0 ? own : architecture_of(entry) < first_with_short_waves ? 64 : 32;
  const device_model* like = device_models;
  while (wave_size_of(*like) != lanes) ++like;
  static const std::string& name = *new std::string(entry.processor());
  static device_model made = *like;
  made.name = name;
  made.product = "GPU";
  made.architecture = architecture_of(entry);
  return made;
}

/// The first of those that can run the most of the program's modules.
[[nodiscard]] inline const device_model& first_model_that_fits() {
  std::size_t counts[std::size(device_models)] = {};
  const device_model* other = nullptr;
  for (const binary::embedded_module& code : binary::find_embedded_code().amd_modules) {
    if (code.is_vendors() || code.sources.empty()) continue;
    try {
      const bundle_source source(code.sources.front());
      for (const device_model& model : device_models) counts[&model - device_models] += source.entry_for(model) ? 1 : 0;
      for (const bundle_entry& each : source.entries()) {
        if (other == nullptr && architecture_of(each) != 0) other = &model_for(each);
      }
    } catch (const std::runtime_error&) {
      continue;  // it is reported when it is launched
    }
  }
  const std::size_t* const most = std::max_element(std::begin(counts), std::end(counts));
  return *most == 0 && other != nullptr ? *other : device_models[most - counts];
}

}  // namespace ktest::detail::sim::api::hip
