// Selects the PTX or machine code of a kernel that a query needs, and reports what has to be left out.
#pragma once

#include <string>
#include <utility>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/model/code_query.hpp>
#include <ktest/codegen/nvidia/module.hpp>

namespace ktest::detail::codegen::nvidia {

/// One kernel on one architecture.
struct instance {
  const kernel* entry;
  architecture target;
  kernel_code code{};                            // empty if the program's machine code is all that counts
  const binary::nvidia::image* cubin = nullptr;  // the program's own machine code, if that is to be checked
  bool is_measured = false;                      // ptxas's report and cubin are needed
  bool needs_ptxas = false;

  [[nodiscard]] bool has_ptx() const { return !code.functions.empty(); }
  [[nodiscard]] architecture written_for() const { return has_ptx() ? code.functions[0].image->target : target; }
  [[nodiscard]] bool is_debug() const {
    return (cubin != nullptr && cubin->is_debug) || support::any_of(code.functions, [](const ptx_definition& function) {
             return function.image->parsed.is_debug;
           });
  }
};

using instance_list = support::stable_list<instance>;

/// Adds kernels' instances to a list, and their notes and errors to the query's result.
class selection {
 public:
  /// `further` are the architectures of --arch.
  selection(const code_query& asked, const architecture_set& further, query_result& found, instance_list& instances)
      : asked_(asked), further_(further), found_(found), instances_(instances) {}

  void add(const kernel& entry) { asked_.looked_at == view::ptx ? add_ptx(entry) : add_machine_code(entry); }

 private:
  /// The kernel's latest PTX that can be assembled for the target, as the driver would choose it. Null if there is
  /// none.
  static const ptx_definition* ptx_for(const kernel& entry, architecture target) {
    const ptx_definition* best = nullptr;
    for (const ptx_definition& code : entry.ptx) {
      if (code.image->target.ptx_serves(target) && (best == nullptr || best->image->target < code.image->target))
        best = &code;
    }
    return best;
  }

  /// Calls visit(target, older PTX) for each architecture of --arch that the kernel was not built for.
  template <class Visit>
  void for_each_further(const kernel& entry, const Visit& visit) {
    for (const architecture target : further_) {
      const ptx_definition* const code = ptx_for(entry, target);
      if (target.is_amd || entry.cubin_for(target) != nullptr || (code != nullptr && code->image->target == target))
        continue;
      if (code != nullptr) visit(target, *code);
      if (code == nullptr)
        found_.notes.push_back("not assembled for " + target.name() + ": the program has no PTX that suits it");
    }
  }

  /// First the instances whose PTX is checked, then those that are only assembled.
  void add_ptx(const kernel& entry) {
    architecture_set with_ptx;
    for (const ptx_definition& code : entry.ptx) {
      found_.architectures.add(code.image->target);
      if (!asked_.applies(code.image->target)) continue;
      with_ptx.add(code.image->target);
      add_instance({&entry, code.image->target, entry.owner->code_from(code)});
    }
    architecture_set without_ptx;
    for (const binary::nvidia::image* const cubin : entry.cubins) {
      found_.architectures.add(cubin->target);
      if (checks() && asked_.applies(cubin->target) && !with_ptx.has(cubin->target)) without_ptx.add(cubin->target);
    }
    if (with_ptx.empty()) {
      for (const architecture target : without_ptx) {
        found_.errors.add({binary::reported_name(entry.entry_name), target, "the program has no PTX for the kernel",
                           "it holds only machine code; " + how_to_embed_ptx(target)});
      }
    } else if (!without_ptx.empty()) {
      found_.notes.push_back("not checked for " + without_ptx.names() + ": the program has no PTX for that");
    }
    for_each_further(entry, [&](architecture target, const ptx_definition& code) {
      if (asked_.applies(code.image->target)) add_instance({&entry, target, entry.owner->code_from(code)});
    });
  }

  /// SASS is the program's own where it has some. Resources need ptxas's report, and under -rdc the device link too.
  void add_machine_code(const kernel& entry) {
    architecture_set targets;
    for (const binary::nvidia::image* const cubin : entry.cubins) targets.add(cubin->target);
    for (const ptx_definition& code : entry.ptx) targets.add(code.image->target);
    for_each_further(entry, [&](architecture target, const ptx_definition&) { targets.add(target); });
    for (const architecture target : targets) {
      found_.architectures.add(target);
      if (!asked_.applies(target)) continue;
      instance next{&entry, target, {}, entry.cubin_for(target), true};
      const ptx_definition* const code = ptx_for(entry, target);
      const bool cubin_suffices =
          next.cubin != nullptr && (code == nullptr || code->image->target != target ||
                                    asked_.looked_at == view::sass || entry.owner->is_optimised_in_link());
      if (!cubin_suffices) {
        next.code = entry.owner->code_from(*code);
        if (!binary::nvidia::is_relocatable(code->image->ptxas_options)) next.cubin = nullptr;
      }
      add_instance(std::move(next));
    }
  }

  void add_instance(instance next) {
    if (checks() && next.is_debug()) {
      found_.skip_reason =
          "built with -G, whose code says nothing of the optimised one (drop -G or add -dopt=on; "
          "with Meson, configure with --buildtype=debugoptimized)";
      return;
    }
    if (next.written_for() != next.target) found_.note_older_ptx(next.target, next.written_for());
    next.needs_ptxas = next.has_ptx() && (next.is_measured || asked_.wanted_for != code_query::purpose::show);
    instances_.add(std::move(next));
  }

  [[nodiscard]] bool checks() const { return asked_.wanted_for == code_query::purpose::check; }

  const code_query& asked_;
  const architecture_set& further_;
  query_result& found_;
  instance_list& instances_;
};

}  // namespace ktest::detail::codegen::nvidia
