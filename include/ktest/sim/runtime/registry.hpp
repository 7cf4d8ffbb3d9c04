// The device code that the program has announced: what nvcc embedded, and the libraries that it loaded itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/runtime/handles.hpp>
#include <ktest/sim/runtime/images.hpp>

namespace ktest::detail::sim::runtime {

/// The host reaches a __managed__ variable through a pointer, which the runtime sets.
struct managed_variable {
  void** pointer;
  std::string name;
};

struct code_module {
  void* wrapper = nullptr;           // null for a library
  std::vector<ptx_image> library{};  // a library's code, which the program may free after loading it
  std::vector<managed_variable> managed{};
  std::uint64_t number = new_handle();

  /// The name that nvcc's code has for it. As with NVIDIA's runtime, it points at the wrapper's address.
  [[nodiscard]] void* handle() { return static_cast<void*>(&wrapper); }

  [[nodiscard]] image_choice images_for(const device_model& model) const {
    if (wrapper == nullptr) return {library};
    return choose_images(fat_binaries_of(*static_cast<const binary::nvidia::fat_binary_wrapper*>(wrapper)), model);
  }
};

/// A kernel or a variable.
struct announced {
  std::shared_ptr<code_module> home;
  std::string name;
  std::uint64_t number = new_handle();
};

/// Each is known by its address on the host, if it has one, and by its number.
class symbol_table {
 public:
  const announced& add(const void* on_host, std::shared_ptr<code_module> home, std::string name) {
    const auto added = std::make_shared<announced>(announced{std::move(home), std::move(name)});
    if (on_host != nullptr) symbols_.emplace(number_of(on_host), added);
    symbols_.emplace(added->number, added);
    return *added;
  }

  /// A template's instance may be in several modules. The first that registered it stands for all.
  [[nodiscard]] const announced& at(const void* key, cudaError_t if_unknown) const {
    const auto found = symbols_.lower_bound(number_of(key));
    require(found != symbols_.end() && found->first == number_of(key), if_unknown);
    return *found->second;
  }

  [[nodiscard]] std::vector<const announced*> of(const code_module& home) const {
    std::vector<const announced*> all;
    for (auto next = symbols_.lower_bound(home.number); next != symbols_.end(); ++next) {
      if (next->second->home.get() == &home) all.push_back(next->second.get());
    }
    return all;
  }

  void forget(const code_module& home) {
    for (auto next = symbols_.begin(); next != symbols_.end();) {
      next = next->second->home.get() == &home ? symbols_.erase(next) : std::next(next);
    }
  }

 private:
  std::multimap<std::uint64_t, std::shared_ptr<announced>> symbols_;
};

struct registry {
  handle_table<void*, code_module> modules{cudaErrorInvalidResourceHandle};
  symbol_table kernels;
  symbol_table variables;
  std::vector<std::shared_ptr<code_module>> with_managed_variables;  // which the host may use at any time

  void remove(void* handle) {
    const std::shared_ptr<code_module> gone = modules.at(handle);
    kernels.forget(*gone);
    variables.forget(*gone);
    auto& others = with_managed_variables;
    others.erase(std::remove(others.begin(), others.end(), gone), others.end());
    modules.remove(handle);
  }
};

}  // namespace ktest::detail::sim::runtime
