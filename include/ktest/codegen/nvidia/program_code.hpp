// Answers queries from the PTX and the cubins that nvcc embedded in this program.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/model/catalog.hpp>
#include <ktest/codegen/nvidia/assembler.hpp>
#include <ktest/codegen/nvidia/resources.hpp>
#include <ktest/codegen/nvidia/selection.hpp>
#include <ktest/codegen/nvidia/unpacker.hpp>

namespace ktest::detail::codegen::nvidia {

class program_code final : public catalog {
 public:
  program_code(const binary::embedded_code& embedded, const std::vector<core::kernel_registration>& registrations,
               const settings& chosen)
      : catalog(embedded.modules, embedded.problems, registrations, "nvcc"),
        cuda_path_(chosen.cuda_path),
        further_(further_architectures(chosen)),
        assembler_(chosen.cuda_path),
        unpack_(chosen.cuda_path) {}

  void announce(const core::subject& subject, const code_query& asked, std::size_t test,
                const time_limit& limit) override {
    query_result ignored;
    assembler_.announce(instances_for(subject, asked, ignored, limit), test);
  }

  [[nodiscard]] query_result query(const core::subject& subject, const code_query& asked,
                                   const time_limit& limit) override {
    query_result found;
    const instance_list instances = instances_for(subject, asked, found, limit);
    assembler_.run(instances, limit);
    for (const instance& each : instances) {
      code_listing listing{binary::reported_name(each.entry->entry_name), each.target};
      const bool is_valid = !each.needs_ptxas || record_assembly(each, listing.name, found);
      if (asked.looked_at == view::ptx ? each.written_for() != each.target : !is_valid) continue;
      found.attempt(listing.name, each.target, [&] {
        if (asked.looked_at == view::ptx) add_ptx(each, listing, found);
        if (asked.looked_at == view::sass) add_sass(each, listing, found, limit);
        if (asked.looked_at == view::resources) add_resources(each, listing, limit);
        found.listings.add(std::move(listing));
      });
    }
    return found;
  }

 private:
  device_module& read(const binary::embedded_module& stored, const time_limit& limit) override {
    constexpr const char* known = "CUDA 12 or 13";
    try {
      return modules_.emplace(stored, unpack_, limit);
    } catch (const binary::malformed& error) {
      throw unreadable(stored, error, known);
    } catch (const ptx::syntax_error& error) {
      throw unreadable(stored, error, known);
    }
  }

  instance_list instances_for(const core::subject& subject, const code_query& asked, query_result& found,
                              const time_limit& limit) {
    const std::vector<std::size_t> kernels = find(subject, limit, found.notes);
    if (asked.looked_at == view::amdgcn) throw skipped("the program holds NVIDIA's code, which has no AMDGCN");
    instance_list instances;
    selection selected(asked, further_, found, instances);
    for (const std::size_t number : kernels) {
      const kernel_ref& each = kernel_at(number);
      selected.add(static_cast<const module_code*>(each.owner)->kernels().values()[each.position]);
    }
    return instances;
  }

  /// Returns whether all parts of the instance were assembled.
  bool record_assembly(const instance& each, const std::string& name, query_result& found) const {
    bool is_valid = true;
    for (const assembly& part : assembler_.results_for(each)) {
      if (part.outcome == assembly::state::assembled) continue;
      is_valid = false;
      if (part.outcome == assembly::state::no_tool) {
        found.why_not_assembled = part.message;
      } else {
        const bool overran = part.outcome == assembly::state::overran;
        found.errors.add({name, each.target, overran ? "ptxas ran out of time" : does_not_assemble, part.message});
      }
    }
    if (is_valid) found.assembled_for.add(each.target);
    return is_valid;
  }

  static void add_ptx(const instance& each, code_listing& to, query_result& found) {
    for (const ptx_definition& function : each.code.functions) {
      to.text += ptx::plain_text(*function.code);
      if (ptx::calls_through_pointer(*function.code)) found.note_unknown_callee(to.name);
    }
    to.does_nothing = ptx::does_nothing(*each.code.functions[0].code);
    for (const std::string_view name : each.code.without_ptx) {
      found.notes.push_back("the program has no PTX for the callee " + binary::kernel_name(name) +
                            ", so it was not checked");
    }
    for (const std::string_view name : each.code.undefined) {
      found.notes.push_back("the callee " + binary::kernel_name(name) + " is defined elsewhere, so it was not checked");
    }
  }

  void add_sass(const instance& each, code_listing& to, query_result& found, const time_limit& limit) {
    const auto append = [&](machine_code& code, std::string_view function) {
      const binary::nvidia::sass_text sass = code.sass(function, cuda_path_, limit);
      if (to.text.empty()) to.does_nothing = sass.does_nothing;
      to.text += sass.text;
      if (sass.has_unknown_callee) found.note_unknown_callee(to.name);
    };
    if (each.cubin != nullptr) return append(opened(*each.cubin, limit), each.entry->entry_name);
    const assembly_list& parts = assembler_.results_for(each);
    append(*parts[0].product, each.entry->entry_name);
    // Under -rdc, with no device link for this architecture, each other file's callees are in a cubin of their own.
    for (std::size_t index = 1; index < parts.size(); ++index) {
      for (const ptx::definition* const callee : parts[index].functions) append(*parts[index].product, callee->name);
    }
  }

  void add_resources(const instance& each, code_listing& to, const time_limit& limit) {
    machine_code* const built = each.cubin != nullptr ? &opened(*each.cubin, limit) : nullptr;
    const auto assembled = [&](const ptx_image& image) -> machine_code& {
      return *support::find_if(assembler_.results_for(each), [&](const assembly& part) {
                return part.image == &image;
              })->product;
    };
    to.kernels.add(each.has_ptx() ? resources_of(each.code, assembled, built)
                                  : resources_in(*built, each.entry->entry_name));
  }

  machine_code& opened(const binary::nvidia::image& cubin, const time_limit& limit) {
    const std::string key = std::to_string(support::address_of(&cubin));
    if (machine_code* const known = cubins_.find(key)) return *known;
    try {
      return cubins_.find_or_add(key, unpack_.content_of(cubin, limit), cubin.target, std::string_view());
    } catch (const binary::malformed& error) {
      throw failed("the machine code cannot be read", error.what());
    }
  }

  std::string cuda_path_;
  architecture_set further_;
  assembler assembler_;
  unpacker unpack_;
  support::stable_list<module_code> modules_;
  support::stable_map<machine_code> cubins_;  // by the image's address
};

}  // namespace ktest::detail::codegen::nvidia
