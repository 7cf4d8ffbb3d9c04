// One embedded module, unpacked, parsed and indexed by name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/model/catalog.hpp>
#include <ktest/codegen/nvidia/unpacker.hpp>
#include <ktest/ptx/parse.hpp>

namespace ktest::detail::codegen::nvidia {

/// One file's PTX for one architecture.
struct ptx_image {
  ptx_image(architecture written_for, std::string_view options, std::string content)
      : target(written_for),
        ptxas_options(options),
        text(std::move(content)),
        parsed(ptx::parse(binary::until_nul(text))) {
    for (std::size_t index = 0; index < parsed.definitions.size(); ++index)
      by_name.emplace(parsed.definitions[index].name, index);
  }
  ptx_image(const ptx_image&) = delete;
  ptx_image& operator=(const ptx_image&) = delete;

  /// Returns null if the image does not define the name.
  [[nodiscard]] const ptx::definition* find(std::string_view name) const {
    const auto found = by_name.find(name);
    return found != by_name.end() ? &parsed.definitions[found->second] : nullptr;
  }

  architecture target;
  std::string ptxas_options;
  std::string text;
  ptx::module parsed;
  std::unordered_map<std::string_view, std::size_t> by_name;
};

struct ptx_definition {
  const ptx_image* image;
  const ptx::definition* code;
};

/// A kernel's PTX for one architecture.
struct kernel_code {
  support::stable_list<ptx_definition> functions{};  // the kernel, then all that it calls or takes the address of
  std::vector<std::string_view> without_ptx{};       // callees that the program has only as machine code
  std::vector<std::string_view> undefined{};         // callees that the driver or a later link supplies
};

class module_code;

struct kernel {
  std::string entry_name;
  const module_code* owner;
  support::stable_list<ptx_definition> ptx{};
  support::stable_list<const binary::nvidia::image*> cubins{};  // after the device link, if there was one

  /// Returns null if there is none.
  [[nodiscard]] const binary::nvidia::image* cubin_for(architecture target) const {
    const auto* const found =
        support::find_if(cubins, [&](const binary::nvidia::image* each) { return each->target == target; });
    return found != nullptr ? *found : nullptr;
  }
};

[[nodiscard]] inline std::string how_to_embed_ptx(architecture target) {
  const std::string virtual_name = "compute" + target.name().substr(2);
  return "add -gencode arch=" + virtual_name + ",code=" + virtual_name +
         " to nvcc's flags, or use -arch=" + target.name();
}

class module_code final : public device_module {
 public:
  /// Throws `binary::malformed`, `ptx::syntax_error`, `failed` and `skipped`.
  module_code(const binary::embedded_module& stored, unpacker& unpack, const time_limit& limit) {
    if (!stored.problem.empty()) throw binary::malformed(stored.problem);
    bool all_sources_known = true;
    for (const std::string_view source : stored.sources) all_sources_known &= add_source(source, unpack, limit);
    // With -dlto, only the link generates code.
    if (!all_sources_known && !stored.linked.empty()) add_source(stored.linked, unpack, limit);
    if (!stored.linked.empty()) take_link(binary::nvidia::read_fat_binary(stored.linked));
  }

  /// A module of one PTX text. Throws `ptx::syntax_error`.
  module_code(architecture target, std::string_view ptxas_options, std::string text) {
    support::number_index ignored;
    add_ptx(images_.emplace(target, ptxas_options, std::move(text)), ignored);
  }

  [[nodiscard]] const support::name_index& entry_names() const override { return kernels_.index(); }
  [[nodiscard]] const support::stable_map<kernel>& kernels() const { return kernels_; }
  [[nodiscard]] const ptx_image& only_image() const { return images_[0]; }

  /// True with -dlto. The machine code then does not come from the PTX that is here.
  [[nodiscard]] bool is_optimised_in_link() const { return is_optimised_in_link_; }

  /// Follows the references through variables too, since that is how a virtual function is reached.
  [[nodiscard]] kernel_code code_from(ptx_definition entry) const {
    kernel_code result;
    support::stable_list<ptx_definition> reached;
    support::number_index seen;
    const auto reach = [&](ptx_definition next) {
      if (support::add_new(seen, support::address_of(next.code))) reached.emplace(next);
    };
    reach(entry);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows in the loop
    for (std::size_t index = 0; index < reached.size(); ++index) {
      const ptx_definition user = reached[index];
      if (user.code->what != ptx::definition::kind::variable) result.functions.emplace(user);
      for (const std::string_view name : user.code->references) {
        if (const ptx_definition used = resolve(name, *user.image); used.code != nullptr) {
          reach(used);
        } else if (machine_functions_.has(name)) {
          result.without_ptx.push_back(name);
        } else if (is_external_function(name, *user.image)) {
          result.undefined.push_back(name);
        }
      }
    }
    return result;
  }

 private:
  /// Returns whether it holds PTX or machine code.
  bool add_source(std::string_view fat_binary, unpacker& unpack, const time_limit& limit) {
    const std::vector<binary::nvidia::image> stored = binary::nvidia::read_fat_binary(fat_binary);
    bool has_ptx = false;
    support::number_index its_kernels;
    for (const binary::nvidia::image& image : stored) {
      if (image.kind == binary::nvidia::image_kind::lto_ir) is_optimised_in_link_ = true;
      if (image.kind != binary::nvidia::image_kind::ptx) continue;
      has_ptx = true;
      add_ptx(images_.emplace(image.target, image.ptxas_options, unpack.content_of(image, limit)), its_kernels);
    }
    bool has_cubin = false;
    for (const binary::nvidia::image& image : stored) {
      if (image.kind != binary::nvidia::image_kind::cubin) continue;
      has_cubin = true;
      // A file has the same kernels for every architecture, so a cubin is opened only when nothing else names them.
      if (!has_ptx) add_cubin(unpack.content_of(image, limit), its_kernels);
      const binary::nvidia::image& kept = cubins_.emplace(image);
      for (const auto& entry : its_kernels) kernels_.values()[entry.first].cubins.add(&kept);
    }
    return has_cubin || has_ptx;
  }

  /// The linked cubins replace those of the single files, since they are what runs.
  void take_link(const std::vector<binary::nvidia::image>& linked) {
    for (kernel& entry : kernels_.values()) entry.cubins = {};
    for (const binary::nvidia::image& image : linked) {
      if (image.kind != binary::nvidia::image_kind::cubin) continue;
      const binary::nvidia::image& kept = cubins_.emplace(image);
      for (kernel& entry : kernels_.values()) entry.cubins.add(&kept);
    }
  }

  /// The driver's own functions, for printf, assert and the heap, do not count.
  static bool is_external_function(std::string_view name, const ptx_image& user) {
    const auto is_it = [&](const ptx::definition& each) {
      return each.name == name && each.what != ptx::definition::kind::variable;
    };
    return name != "vprintf" && name != "__assertfail" && name != "malloc" && name != "free" &&
           support::any_of(user.parsed.externals, is_it);
  }

  void add_ptx(const ptx_image& image, support::number_index& found) {
    for (const ptx::definition& defined : image.parsed.definitions) {
      if (defined.what == ptx::definition::kind::kernel) add_kernel(defined.name, found).ptx.add({&image, &defined});
      if (defined.is_visible) exported_.find_or_add(defined.name).add({&image, &defined});
    }
  }

  void add_cubin(std::string_view cubin, support::number_index& found) {
    for (const binary::elf_function& function : binary::elf_file(cubin).functions()) {
      if (!function.is_defined) continue;
      machine_functions_.add(function.name, 0);
      if (function.is_cuda_kernel) add_kernel(function.name, found);
    }
  }

  /// Also adds the kernel's position to `found`.
  kernel& add_kernel(std::string_view entry_name, support::number_index& found) {
    kernel& entry = kernels_.find_or_add(entry_name, std::string(entry_name), this);
    support::add_new(found, kernels_.index().find(entry_name));
    return entry;
  }

  /// Looks in the image itself, then in the other files' images for the nearest architecture that is not later. The
  /// result is null for what the driver supplies, such as vprintf.
  [[nodiscard]] ptx_definition resolve(std::string_view name, const ptx_image& user) const {
    if (const ptx::definition* const own = user.find(name)) return {&user, own};
    ptx_definition best{};
    const auto* const others = exported_.find(name);
    if (others == nullptr) return best;
    for (const ptx_definition& other : *others) {
      if (user.target < other.image->target) continue;
      if (best.image == nullptr || best.image->target < other.image->target) best = other;
    }
    return best;
  }

  support::stable_list<ptx_image> images_;
  support::stable_list<binary::nvidia::image> cubins_;
  bool is_optimised_in_link_ = false;
  support::stable_map<kernel> kernels_;
  support::stable_map<support::stable_list<ptx_definition>> exported_;
  support::name_index machine_functions_;
};

}  // namespace ktest::detail::codegen::nvidia
