// The evidence in the PTX and the cubins that nvcc embedded in this program.
#pragma once

#include <algorithm>
#include <exception>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/assembler.hpp>
#include <ktest/codegen/catalog.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/machine_code.hpp>
#include <ktest/codegen/nvidia_resources.hpp>
#include <ktest/codegen/selection.hpp>
#include <ktest/codegen/unpacker.hpp>

namespace ktest::detail::codegen {

class nvidia_code {
 public:
  nvidia_code(const binary::embedded_code& embedded, const std::vector<core::kernel_registration>& registrations,
              const settings& chosen)
      : settings_(chosen),
        catalog_(embedded.modules, embedded.problems, registrations,
                 [this](const auto& stored, const auto& limit) { return read(stored, limit); }),
        assembler_(chosen),
        unpack_(chosen) {}
  nvidia_code(const nvidia_code&) = delete;
  nvidia_code& operator=(const nvidia_code&) = delete;

  /// Takes note of an inquiry to come, so that one run of ptxas serves them all. What is wrong with it is for its own
  /// test to report.
  void expect(const core::subject& subject, const std::vector<inquiry>& coming, const time_limit& limit) {
    std::vector<instance> needed;
    try {
      for (const inquiry& asked : coming) {
        evidence ignored;
        for (instance& each : instances_for(subject, asked, ignored, limit)) {
          if (needs_ptxas(each, asked)) needed.push_back(std::move(each));
        }
      }
    } catch (const std::exception&) {
      return;
    }
    assembler_.expect(needed);
  }

  /// Throws `failed` and `skipped` when the subject cannot be found.
  [[nodiscard]] evidence examine(const core::subject& subject, const inquiry& asked, const time_limit& limit) {
    evidence found;
    const std::vector<instance> instances = instances_for(subject, asked, found, limit);
    std::vector<instance> needed;
    std::copy_if(instances.begin(), instances.end(), std::back_inserter(needed),
                 [&](const instance& each) { return needs_ptxas(each, asked); });
    assembler_.run(needed, limit);

    for (const instance& each : instances) {
      specimen made{binary::reported_name(each.entry->entry_name), each.target};
      const bool is_sound = !needs_ptxas(each, asked) || take_assembly(each, made.name, found);
      found.attempt(made.name, each.target, [&] {
        if (asked.looked_at == view::ptx) return add_ptx(each, std::move(made), found);
        if (!is_sound) return;
        asked.looked_at == view::sass ? add_sass(each, made, limit) : add_resources(each, made, limit);
        found.specimens.push_back(std::move(made));
      });
    }
    return found;
  }

 private:
  std::unique_ptr<module_code> read(const binary::embedded_module& stored, const time_limit& limit) {
    constexpr const char* known = "CUDA 12 or 13";
    try {
      return std::make_unique<module_code>(stored, unpack_, limit);
    } catch (const binary::malformed& error) {
      throw unreadable(stored, error, known);
    } catch (const ptx::syntax_error& error) {
      throw unreadable(stored, error, known);
    }
  }

  std::vector<instance> instances_for(const core::subject& subject, const inquiry& asked, evidence& found,
                                      const time_limit& limit) {
    const std::vector<const kernel*> kernels = catalog_.kernels_of(subject, limit);
    if (asked.looked_at == view::amdgcn) throw skipped("the program holds NVIDIA's code, which has no AMDGCN");
    return select(kernels, asked, further_architectures(settings_), found);
  }

  static bool needs_ptxas(const instance& each, const inquiry& asked) {
    return each.has_ptx() && (each.is_measured || asked.wanted_for != inquiry::purpose::show);
  }

  /// Whether all its parts were assembled.
  bool take_assembly(const instance& each, const std::string& name, evidence& found) const {
    bool is_sound = true;
    for (const assembly& part : assembler_.results_for(each)) {
      if (part.outcome == assembly::state::assembled) continue;
      is_sound = false;
      if (part.outcome == assembly::state::no_tool) {
        found.unassembled = part.message;
      } else {
        const bool overran = part.outcome == assembly::state::overran;
        found.faults.push_back(
            {name, each.target, overran ? "ptxas ran out of time" : does_not_assemble, part.message});
      }
    }
    if (is_sound) found.assembled_for.insert(each.target);
    return is_sound;
  }

  static void add_ptx(const instance& each, specimen made, evidence& found) {
    if (each.written_for() != each.target) return;
    made.text = each.code.text();
    made.does_nothing = ptx::does_nothing(*each.code.functions.front().code);
    found.specimens.push_back(std::move(made));
    for (const std::string_view name : each.code.without_ptx) {
      found.notes.insert("the program has no PTX for the callee " + binary::kernel_name(name) +
                         ", so that was not checked");
    }
  }

  void add_sass(const instance& each, specimen& made, const time_limit& limit) {
    machine_code& own =
        each.cubin != nullptr ? opened(*each.cubin, limit) : *assembler_.results_for(each).front().product;
    binary::nvidia::sass_text sass = own.sass(each.entry->entry_name, settings_, limit);
    made.text = std::move(sass.text);
    made.does_nothing = sass.does_nothing;
    if (each.cubin != nullptr) return;
    // Under -rdc, with no device link for this architecture, each other file's callees are in a cubin of their own.
    for (const assembly& part : assembler_.results_for(each)) {
      if (part.product.get() == &own) continue;
      for (const ptx::definition* const callee : part.functions) {
        made.text += part.product->sass(callee->name, settings_, limit).text;
      }
    }
  }

  void add_resources(const instance& each, specimen& made, const time_limit& limit) {
    machine_code* const built = each.cubin != nullptr ? &opened(*each.cubin, limit) : nullptr;
    const auto assembled = [&](const ptx_image& image) -> machine_code& {
      const std::vector<assembly>& parts = assembler_.results_for(each);
      return *std::find_if(parts.begin(), parts.end(), [&](const assembly& part) {
                return part.image == &image;
              })->product;
    };
    made.kernels = {each.has_ptx() ? resources_of(each.code, assembled, built)
                                   : resources_in(*built, each.entry->entry_name)};
  }

  machine_code& opened(const binary::nvidia::image& cubin, const time_limit& limit) {
    if (const auto known = cubins_.find(&cubin); known != cubins_.end()) return known->second;
    try {
      return cubins_.try_emplace(&cubin, unpack_.content_of(cubin, limit), cubin.target).first->second;
    } catch (const binary::malformed& error) {
      throw failed("the machine code cannot be read", error.what());
    }
  }

  settings settings_;
  catalog<module_code> catalog_;
  assembler assembler_;
  unpacker unpack_;
  std::map<const binary::nvidia::image*, machine_code> cubins_;
};

}  // namespace ktest::detail::codegen
