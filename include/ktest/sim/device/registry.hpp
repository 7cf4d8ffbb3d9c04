// The modules, kernels and variables that the program has registered. They outlast a reset of the device.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ktest/sim/device/code_source.hpp>
#include <ktest/sim/device/handles.hpp>

namespace ktest::detail::sim::device {

/// The host reaches a __managed__ variable through a pointer, which the simulator sets.
struct managed_variable {
  void** pointer;
  std::string name;
};

struct code_module {
  std::shared_ptr<code_source> source;
  std::uint64_t number = new_handle();
  number_list symbols{};
  std::vector<managed_variable> managed{};
  bool binds_managed = false;      // the host has begun to use them, so they need new memory after a reset
  void* front_end_word = nullptr;  // its address serves as the handle of code that a compiler embedded
};

/// A kernel or a variable.
struct registered_symbol {
  std::shared_ptr<code_module> home;
  std::string name;
  bool is_kernel;
  std::uint64_t number = new_handle();
};

class registry {
 public:
  handle add_module(const std::shared_ptr<code_module>& added, std::uint64_t key) {
    modules_.put(key, added);
    return {key};
  }

  [[nodiscard]] std::shared_ptr<code_module> module_at(const void* key) const {
    std::shared_ptr<code_module> found = modules_.find(number_of(key));
    require(found != nullptr, error::invalid_handle);
    return found;
  }

  [[nodiscard]] const number_map<code_module>& modules() const { return modules_; }

  void remove_module(const void* key) {
    for (const std::uint64_t each : module_at(key)->symbols) symbols_.erase(each);
    modules_.erase(number_of(key));
  }

  /// `on_host` is null for a symbol of a library that was loaded at run time.
  void add_symbol(const void* on_host, const registered_symbol& added) {
    symbols_.put(added.number, std::make_shared<registered_symbol>(added));
    added.home->symbols.push_back(added.number);
    if (on_host != nullptr) by_host_address_[number_of(on_host)].push_back(added.number);
  }

  /// The key is a symbol's address on the host, or its number.
  [[nodiscard]] const registered_symbol& kernel_at(const void* key) const {
    return at(key, true, error::invalid_function);
  }
  [[nodiscard]] const registered_symbol& variable_at(const void* key) const {
    return at(key, false, error::invalid_symbol);
  }

 private:
  /// An instance of a template may be in several modules. The first one that is still registered stands for all.
  [[nodiscard]] const registered_symbol& at(const void* key, bool is_kernel, error if_unknown) const {
    const std::shared_ptr<number_list> numbers = by_host_address_.find(number_of(key));
    for (const std::uint64_t each : numbers ? *numbers : number_list{number_of(key)}) {
      if (const auto found = symbols_.find(each); found && found->is_kernel == is_kernel) return *found;
    }
    throw api_error(if_unknown);
  }

  number_map<code_module> modules_;
  number_map<registered_symbol> symbols_;
  number_map<number_list> by_host_address_;
};

}  // namespace ktest::detail::sim::device
