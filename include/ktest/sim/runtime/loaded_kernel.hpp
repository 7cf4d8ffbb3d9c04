// A kernel on a device: its own limits, and the attributes that the program has set.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/images.hpp>
#include <ktest/sim/runtime/occupancy.hpp>
#include <ktest/sim/runtime/register_count.hpp>

namespace ktest::detail::sim::runtime {

struct loaded_module {
  loaded_module(std::vector<ptx_image> chosen, address_space& memory)
      : images(std::move(chosen)), linked(take_texts(), memory) {}

  std::vector<ptx_image> images;  // without their texts
  program linked;

 private:
  std::vector<std::string> take_texts() {
    std::vector<std::string> texts;
    texts.reserve(images.size());
    for (ptx_image& each : images) texts.push_back(std::move(each.text));
    return texts;
  }
};

class loaded_kernel {
 public:
  loaded_kernel(std::shared_ptr<loaded_module> home, const kernel& code, const device_model& model)
      : uses_heap(calls(code, "malloc") || calls(code, "free")),
        uses_printf(calls(code, "vprintf")),
        max_dynamic_shared_bytes(model.shared_bytes - std::min(code.static_shared_bytes, model.shared_bytes)),
        home_(std::move(home)),
        code_(code),
        model_(model) {}

  const bool uses_heap;
  const bool uses_printf;
  std::size_t max_dynamic_shared_bytes;
  int preferred_carveout = cudaSharedmemCarveoutDefault;
  unsigned own_attributes = 0;  // a bit for each that cudaFuncSetAttribute has set

  [[nodiscard]] const kernel& code() const { return code_; }
  [[nodiscard]] const ptx_image& image() const { return home_->images[code_.module_index]; }

  /// 0 when they are not known. The first call runs ptxas, so ask only when the answer matters.
  [[nodiscard]] int registers() {
    if (registers_) return *registers_;
    const ptx::definition& entry = code_.entry->source();
    // Every program that uses CUB asks for this one's attributes, only to learn its target.
    const bool is_probe = ptx::does_nothing(entry) && support::contains(entry.name, "EmptyKernel");
    const binary::architecture target{model_.architecture, image().target.variant};
    return registers_.emplace(is_probe ? 0 : count_registers(*code_.module, entry, target, image().ptxas_options));
  }

  /// By .maxntid or .reqntid; 0 without them.
  [[nodiscard]] std::uint64_t declared_group_size() const {
    const auto [x, y, z] = code_.required_threads;
    return x != 0 ? x * y * z : code_.max_threads;
  }

  /// The assembler keeps to as few registers as a declared size needs.
  [[nodiscard]] bool has_registers_for(int threads) {
    const auto fits = [&](int count) {
      return threads <= binary::nvidia::warps_with_registers(count) * device_model::warp_size;
    };
    return declared_group_size() != 0 || fits(device_model::max_registers_per_thread) || fits(registers());
  }

  [[nodiscard]] int max_group_size() {
    const std::uint64_t declared = declared_group_size();
    if (declared != 0) return static_cast<int>(std::min<std::uint64_t>(declared, model_.max_group_size));
    return std::min(binary::nvidia::warps_with_registers(registers()) * device_model::warp_size, model_.max_group_size);
  }

  /// On one multiprocessor, if each thread took so many registers.
  [[nodiscard]] int resident_groups_with(int registers, int threads, std::size_t dynamic_bytes) const {
    if (dynamic_bytes > max_dynamic_shared_bytes) return 0;
    return groups_per_multiprocessor(model_, {threads, code_.static_shared_bytes + dynamic_bytes, registers});
  }

  [[nodiscard]] int resident_groups(int threads, std::size_t dynamic_bytes) {
    const int at_worst = resident_groups_with(device_model::max_registers_per_thread, threads, dynamic_bytes);
    if (at_worst == resident_groups_with(0, threads, dynamic_bytes)) return at_worst;
    return resident_groups_with(registers(), threads, dynamic_bytes);
  }

 private:
  static bool calls(const kernel& code, std::string_view name) {
    const auto is_it = [&](const function* each) { return !each->is_defined() && each->self->name == name; };
    return std::any_of(code.functions.begin(), code.functions.end(), is_it);
  }

  std::shared_ptr<loaded_module> home_;
  const kernel& code_;
  const device_model& model_;
  std::optional<int> registers_;
};

}  // namespace ktest::detail::sim::runtime
