// Turns a function's statements into `code`. A statement that cannot be decoded does no harm until a thread reaches it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/ptx/instruction.hpp>
#include <ktest/sim/decoding/basic_blocks.hpp>
#include <ktest/sim/decoding/decoder.hpp>
#include <ktest/sim/decoding/describe_kernel.hpp>
#include <ktest/sim/decoding/operand_finder.hpp>
#include <ktest/sim/decoding/speculative_loads.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/sim/model/source_name.hpp>

namespace ktest::detail::sim::decoding {

/// What the translator needs from the instructions.
struct instruction_set {
  const instruction_entry* (*find)(std::string_view name);
  /// Emits the loads for a function whose parameters are declared as registers.
  void (*load_parameters)(decoder& form, const std::vector<register_in_slot>& parameters);
};

inline void report_unsupported(step& now) {
  stop_with(first_lane(now.active), fault_kind::unsupported, finding_kind::unsupported, "%s",
            now.warp->frame->body->unsupported_reasons[static_cast<std::size_t>(now.instruction->immediate)].c_str());
}

class translator {
 public:
  translator(const function& source, const instruction_set& known)
      : known_(known), function_(source), body_(source.source().body), layout_(function_.result.layout) {}

  [[nodiscard]] code translate() && {
    attempt("the parameters of " + source_name(function_.source.self->name), [&] { declare_parameters(); });
    find_labels();
    enter_scope(0);
    for (; common_.statement < body_.size(); ++common_.statement) take(body_[common_.statement]);
    // A body may end without `ret`. The instruction after it ends the function if that `ret` is unsupported.
    take({ptx::statement::kind::instruction, "ret", "ret;"});
    common_.control = function_.source.is_kernel() ? control_flow::exit : control_flow::return_to_caller;
    function_.append(common_, nullptr, 0);

    layout_.first_variable = round_up(function_.most_slot_bytes, layout_.alignment);
    layout_.first_addressable = std::min(layout_.first_addressable, layout_.first_variable);
    layout_.bytes = layout_.first_variable + variable_bytes_;
    find_discarded_atomics(function_);
    const std::vector<basic_block> blocks = arrange_blocks(function_);
    speculative_loads(function_).mark();
    allocate_registers(function_, blocks);
    code& result = function_.result;
    result.instructions.reserve(function_.instructions.size());
    for (const draft_instruction& each : function_.instructions) {
      instruction& placed = result.instructions.emplace_back(each);
      placed.operands = result.operands.data() + each.first_operand;
      placed.is_plain = each.control == control_flow::next && !is_guarded(each) && !each.uses_speculative_load;
    }
    return std::move(result);
  }

 private:
  /// If the work throws, the instructions that it emitted are replaced by one that reports why.
  template <class Work>
  void attempt(std::string_view subject, Work work) {
    const std::size_t first = function_.instructions.size();
    const auto refuse = [&](const std::string& reason) {
      function_.instructions.resize(first);
      instruction& refused = function_.append(common_, nullptr, 0);
      refused.run = report_unsupported;
      refused.immediate = static_cast<std::int64_t>(function_.result.unsupported_reasons.size());
      function_.result.unsupported_reasons.push_back(std::string(subject) + ": " + reason);
    };
    try {
      work();
    } catch (const unsupported_form& error) {
      refuse(error.reason);
    } catch (const ptx::syntax_error& error) {
      refuse(error.what());
    }
    if (function_.instructions.size() > first) function_.instructions[first].starts_statement = 1;
    common_ = {nullptr, nullptr, 0, {}, all_lanes, common_.statement};
  }

  void declare_parameters() {
    layout_.first_addressable = UINT64_MAX;
    const ptx::signature declared = ptx::declaration_reader(function_.source.source().text).take_signature();
    if (function_.source.is_kernel()) {
      std::uint64_t bytes = 0;
      const std::vector<slot> slots = lay_out(declared.parameters, bytes);
      for (std::size_t index = 0; index < slots.size(); ++index) {
        function_.scope.declare(declared.parameters[index].name,
                                {binding::kind::kernel_parameter, slots[index].offset, slots[index].size});
      }
      return;
    }
    std::vector<register_in_slot> parameter_registers;
    layout_.results = declare_slots(declared.results, function_.result_registers);
    layout_.parameters = declare_slots(declared.parameters, parameter_registers);
    const ptx::instruction no_text;
    operand_finder operands(function_, common_);
    decoder form(operands, no_text);
    known_.load_parameters(form, parameter_registers);
  }

  std::vector<slot> declare_slots(const std::vector<ptx::declaration>& all, std::vector<register_in_slot>& registers) {
    std::vector<slot> slots;
    for (const ptx::declaration& each : all) {
      const binding declared = declare(each);
      function_.scope.declare(each.name, declared);
      if (each.place == ptx::space::param) {
        slots.push_back({declared.number, declared.size});
        continue;
      }
      if (each.place != ptx::space::reg || !each.extents.empty())
        throw unsupported_form{"they must be .param variables or registers"};
      slots.push_back(function_.new_slot(each.bytes(), 8));
      registers.push_back({{}, each.element, slots.back()});
      registers.back().value.base.name = each.name;
    }
    return slots;
  }

  void align_frame(const ptx::declaration& declared) {
    if (declared.alignment > first_local_address) throw unsupported_form{"its alignment is too large"};
    layout_.alignment = std::max(layout_.alignment, declared.alignment);
  }

  /// A label is visible in its whole scope, even before its definition.
  void find_labels() {
    labels_.resize(body_.size() + 1);
    std::vector<std::size_t> open{0};
    for (std::size_t index = 0; index < body_.size(); ++index) {
      if (body_[index].what == ptx::statement::kind::block_start) open.push_back(index + 1);
      if (body_[index].what == ptx::statement::kind::block_end) open.pop_back();
      if (body_[index].what == ptx::statement::kind::label) labels_[open.back()].push_back(index);
    }
  }

  void enter_scope(std::size_t first_statement) {
    function_.scope.enter();
    outer_slot_bytes_.push_back(function_.slot_bytes);
    for (const std::size_t label : labels_[first_statement])
      function_.scope.declare(body_[label].name, {binding::kind::label, label});
  }

  void take(const ptx::statement& next) {
    switch (next.what) {
      case ptx::statement::kind::block_start: return enter_scope(common_.statement + 1);
      case ptx::statement::kind::block_end:
        function_.slot_bytes = outer_slot_bytes_.back();
        outer_slot_bytes_.pop_back();
        return function_.scope.leave();
      case ptx::statement::kind::label: function_.labels[common_.statement] = function_.instructions.size(); return;
      case ptx::statement::kind::directive:
        if (support::starts_with(next.text, untranslated)) return take_untranslated(next.text);
        return attempt(next.name, [&] { take_directive(next); });
      case ptx::statement::kind::instruction:
        attempt(next.name, [&] { take_instruction(next); });
        function_.used_bytes = 0;
    }
  }

  /// A translation to PTX puts this in the place of what it lacks: `.pragma "unsupported", "SUBJECT", "REASON";`
  static constexpr std::string_view untranslated = R"(.pragma "unsupported",)";

  void take_untranslated(std::string_view text) {
    std::vector<std::string_view> pieces = support::split(text, '"');
    pieces.resize(6);
    attempt(pieces[3], [&] { throw unsupported_form{std::string(pieces[5])}; });
  }

  void take_directive(const ptx::statement& next) {
    for (const std::string_view known : {".loc", ".callprototype", ".calltargets", ".branchtargets"}) {
      if (next.name == known) return;
    }
    if (next.name == ".pragma") return take_pragma(next.text);
    for (const ptx::declaration& each : ptx::declaration_reader(next.text).take_variables()) {
      function_.scope.declare(each.name, declare(each), each.family_size);
    }
  }

  /// `.pragma "used_bytes_mask 0xfff";` stands before a load that the compiler has widened.
  void take_pragma(std::string_view text) {
    ptx::reader words(text.substr(text.find('"') + 1));
    if (!words.accept("used_bytes_mask")) return;
    const std::uint64_t mask = words.take_integer();
    function_.used_bytes = mask != 0 ? static_cast<unsigned>(64 - __builtin_clzll(mask)) : 0;
  }

  binding declare(const ptx::declaration& each) {
    const std::uint64_t copies = std::clamp<std::uint64_t>(each.family_size, 1, UINT32_MAX);
    if (each.place == ptx::space::reg) {
      const std::uint64_t parts = std::uint64_t{each.vector_size} * (each.element == ptx::type::b128 ? 2 : 1);
      return {binding::kind::reg, function_.new_registers(copies * parts), parts, each.element};
    }
    if (copies != 1) throw unsupported_form{"only registers can be numbered"};
    if (each.place == ptx::space::local || each.place == ptx::space::param) {
      align_frame(each);
      const bool is_local = each.place == ptx::space::local;
      const slot place =
          is_local ? lay_out({each}, variable_bytes_).front() : function_.new_slot(each.bytes(), each.alignment);
      return {is_local ? binding::kind::local_variable : binding::kind::frame_parameter, place.offset, place.size};
    }
    const auto linked = function_.source.variables.find(each.name.data());
    if (linked == function_.source.variables.end()) throw unsupported_form{"this declaration is not modelled"};
    return {binding::kind::symbol, 0, 0, ptx::type::b8, linked->second};
  }

  void take_instruction(const ptx::statement& next) {
    ptx::instruction text;
    ptx::instruction_reader reader(next.text);
    reader.take_guard(text);
    if (!text.guard.base.name.empty()) {
      const std::optional<binding> guard = function_.scope.find(text.guard.base.name);
      if (!guard || guard->what != binding::kind::reg || guard->element != ptx::type::pred)
        throw unsupported_form{"its guard is no predicate"};
      common_.guard = {static_cast<std::uint32_t>(guard->number), bank::registers, width::predicate};
      common_.guard_flip = text.guard.sign != 0 ? all_lanes : 0;
    }
    const instruction_entry* const entry = known_.find(next.name.substr(0, next.name.find('.')));
    if (entry == nullptr) throw unsupported_form{"the simulator lacks this instruction"};
    reader.take_rest(text);
    const std::size_t first = function_.instructions.size();
    operand_finder operands(function_, common_);
    decoder form(operands, text);
    entry->decode(form);
    form.finish();
    if (is_guarded(common_)) protect_guard(first);
  }

  /// If a statement becomes several instructions and overwrites its own guard, they all use a copy of the guard.
  void protect_guard(std::size_t first) {
    std::vector<draft_instruction>& all = function_.instructions;
    bool is_overwritten = false;
    for (std::size_t index = first; index + 1 < all.size(); ++index) {
      for_each_register(function_, all[index], [&](const operand& used) {
        is_overwritten |= used.is_written && used.offset == common_.guard.offset;
      });
    }
    if (!is_overwritten) return;
    const operand operands[] = {written(function_.temporary(width::predicate)), common_.guard};
    for (std::size_t index = first; index < all.size(); ++index) all[index].guard.offset = operands[0].offset;
    function_.append({copy_predicate, nullptr, 0, {}, all_lanes, common_.statement}, operands, 2);
    std::rotate(all.begin() + static_cast<std::ptrdiff_t>(first), all.end() - 1, all.end());
  }

  const instruction_set& known_;
  function_draft function_;
  const std::vector<ptx::statement>& body_;
  frame_layout& layout_;
  instruction common_;
  std::vector<std::vector<std::size_t>> labels_;  // of the scope that begins at each statement
  std::vector<std::uint64_t> outer_slot_bytes_;
  std::uint64_t variable_bytes_ = 0;
};

}  // namespace ktest::detail::sim::decoding
