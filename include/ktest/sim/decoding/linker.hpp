// Links modules: resolves their names, and gives their variables memory and initial values.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <new>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/sim/decoding/binding.hpp>
#include <ktest/sim/memory/address_space.hpp>
#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/model/source_name.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::decoding {

using namespace memory;

class linker {
 public:
  linker(std::vector<std::string> texts, address_space& memory) : linker(memory) {
    for (std::string& text : texts) {
      linked_module& added = modules_.emplace_back(linked_module{std::move(text)});
      added.parsed = ptx::parse(added.text);
    }
    // The linker prefers a strong definition to a weak one.
    for (const bool weak : {false, true}) {
      for (linked_module& each : modules_) define_all(each, weak);
    }
    for (linked_module& each : modules_) link(each);
    for (const auto& [variable, declared] : std::exchange(uninitialised_, {})) initialise(*variable, declared);
  }

  linker(const linker&) = delete;
  linker& operator=(const linker&) = delete;

  ~linker() {
    for (const symbol& each : symbols_) {
      // A reset of the device may have released it already.
      if (allocation* const live = each.memory != nullptr ? memory_.find(each.address) : nullptr)
        memory_.release(*live);
    }
  }

  /// Finds a name with external linkage, or else the first module's internal one.
  [[nodiscard]] const symbol* find(std::string_view name) const {
    if (const auto found = visible_.find(name); found != visible_.end()) return found->second;
    for (const linked_module& each : modules_) {
      const symbol* const found = each.find(name);
      if (found != nullptr && found->problem.empty()) return found;
    }
    return nullptr;
  }

  /// The functions that a variable's initialiser or a `mov` names.
  [[nodiscard]] std::vector<const symbol*> address_taken() const {
    std::vector<const symbol*> found;
    for (const symbol& user : symbols_) {
      if (user.source == nullptr) continue;
      const auto note = [&](std::string_view name) {
        const symbol* const target = user.home->find(name);
        if (target != nullptr && target->callee != nullptr) found.push_back(target);
      };
      if (user.callee == nullptr) std::for_each(user.source->references.begin(), user.source->references.end(), note);
      for (const ptx::statement& line : user.source->body) {
        if (!support::starts_with(line.name, "mov")) continue;
        const std::string_view source = line.text.substr(line.text.rfind(',') + 1);
        note(support::trim(source.substr(0, source.find(';'))));
      }
    }
    return found;
  }

  [[nodiscard]] const function_table& functions() const { return table_; }

  [[nodiscard]] std::size_t index_of(const linked_module& home) const {
    std::size_t index = 0;
    while (&modules_[index] != &home) ++index;
    return index;
  }

 private:
  /// The other constructor delegates to this one, so that the destructor runs if it throws.
  explicit linker(address_space& memory) : memory_(memory) {
    static std::atomic<std::uint64_t> programs{0};
    table_.first_address = first_code_window + ((programs++ % 0x1000) << 32);
  }

  void define_all(linked_module& home, bool weak) {
    for (const ptx::definition& source : home.parsed.definitions) {
      if (support::starts_with(source.text, ".weak") != weak || is_alias(source)) continue;
      if (source.is_visible && visible_.count(source.name) != 0) continue;
      const std::size_t first = symbols_.size();
      if (source.what != ptx::definition::kind::variable) {
        define_function(home, source);
      } else {
        define_variables(home, &source, source.name, source.text);
      }
      const std::size_t end = source.what == ptx::definition::kind::variable ? symbols_.size() : first + 1;
      for (std::size_t index = first; index < end; ++index) {
        (source.is_visible ? visible_ : home.names).emplace(symbols_[index].name, &symbols_[index]);
      }
    }
  }

  [[nodiscard]] static bool is_alias(const ptx::definition& source) {
    return support::starts_with(source.text, ".alias");
  }

  symbol& define_function(const linked_module& home, const ptx::definition& source) {
    symbol& defined = symbols_.emplace_back(symbol{source.name, &home, &source});
    defined.address = table_.first_address + functions_.size() * function_table::spacing;
    defined.callee = &functions_.emplace_back(function{&defined});
    table_.functions.push_back(defined.callee);
    for (const ptx::statement& line : source.body) {
      if (line.name != ".shared" && line.name != ".global" && line.name != ".const" && line.name != ".extern") continue;
      const std::size_t first = symbols_.size();
      define_variables(home, nullptr, line.name, line.text);
      for (std::size_t index = first; index < symbols_.size(); ++index) {
        defined.callee->variables[symbols_[index].name.data()] = &symbols_[index];
      }
    }
    return defined;
  }

  /// A declaration that cannot be parsed affects only the instructions that use the variable.
  void define_variables(const linked_module& home, const ptx::definition* source, std::string_view name,
                        std::string_view text) {
    try {
      for (const ptx::declaration& declared : ptx::declaration_reader(text).take_variables()) {
        symbol& defined = symbols_.emplace_back(symbol{declared.name, &home, source});
        place(defined, declared, support::starts_with(text, ".extern"));
      }
    } catch (const ptx::syntax_error& error) {
      symbols_.emplace_back(symbol{name, &home, source}).problem = "in its declaration, " + std::string(error.what());
    }
  }

  void place(symbol& variable, const ptx::declaration& declared, bool is_external) {
    variable.space = declared.place;
    variable.size = declared.bytes();
    variable.alignment = declared.alignment;
    const bool is_shared = declared.place == ptx::space::shared;
    if (is_external && is_shared && variable.size == 0) {
      variable.address = symbol::dynamic_shared;
    } else if (is_external) {
      variable.problem = "no module with PTX defines it";
    } else if (is_shared) {
      variable.address = ++shared_variables_;
      if (variable.size >= shared_bytes_of_block) variable.problem = "no GPU has that much shared memory";
    } else if (declared.place == ptx::space::global || declared.place == ptx::space::constant) {
      const memory_kind kind = declared.place == ptx::space::constant ? memory_kind::constant
                               : declared.is_managed                  ? memory_kind::managed
                                                                      : memory_kind::variable;
      variable.memory = memory_.allocate(kind, variable.size, "the variable " + source_name(variable.name));
      if (variable.memory == nullptr) throw std::bad_alloc();
      variable.address = variable.memory->whole.address;
      if (!declared.initialiser.empty()) uninitialised_.emplace_back(&variable, declared);
    } else {
      variable.problem = "it is declared outside a function";
    }
  }

  void link(linked_module& home) {
    for (const auto* sources : {&home.parsed.definitions, &home.parsed.externals}) {
      for (const ptx::definition& source : *sources) {
        if (home.names.count(source.name) != 0 || is_alias(source)) continue;
        if (const auto found = visible_.find(source.name); found != visible_.end()) {
          home.names[source.name] = found->second;
        } else if (source.what != ptx::definition::kind::variable) {
          home.names[source.name] = &define_function(home, source);
        } else {
          define_variables(home, &source, source.name, source.text);
          home.names[source.name] = &symbols_.back();
        }
      }
    }
    for (const ptx::definition& source : home.parsed.definitions) {
      if (!is_alias(source) || source.references.empty() || home.find(source.references[0]) == nullptr) continue;
      home.names[source.name] = home.names[source.references[0]];
    }
  }

  static void initialise(symbol& variable, const ptx::declaration& declared) {
    const unsigned bytes = ptx::size_of(declared.element);
    const auto store = [&](std::uint64_t index, const ptx::value& given) {
      std::uint64_t bits = given.bits_for(bytes);
      if (!given.name.empty()) {
        const symbol* const target = variable.home->find(given.name);
        if (target == nullptr || !target->problem.empty()) {
          variable.problem = "it is initialised with the address of " + std::string(given.name) + ", which is unknown";
          return;
        }
        bits += target->address + (given.is_generic ? window_of(target->space) : 0);
      }
      if (given.byte_mask != 0) bits = (bits & given.byte_mask) >> __builtin_ctzll(given.byte_mask);
      if (variable.memory->whole.holds(variable.address + index * bytes, bytes)) {
        std::memcpy(variable.memory->whole.bytes + index * bytes, &bits, std::min<std::size_t>(bytes, sizeof bits));
      }
    };
    ptx::declaration_reader(declared.initialiser).take_initialiser(declared, store);
  }

  address_space& memory_;
  function_table table_;
  std::uint64_t shared_variables_ = 0;
  std::deque<linked_module> modules_;
  std::deque<symbol> symbols_;
  std::deque<function> functions_;
  std::unordered_map<std::string_view, symbol*> visible_;
  std::vector<std::pair<symbol*, ptx::declaration>> uninitialised_;
};

}  // namespace ktest::detail::sim::decoding
