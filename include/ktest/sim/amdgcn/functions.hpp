// Translates a function: its parameters, its basic blocks, and the copies that stand for its phi nodes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/amdgcn/instructions.hpp>
#include <ktest/sim/amdgcn/source_lines.hpp>

namespace ktest::detail::sim::amdgcn {

class function_translator {
 public:
  function_translator(ir_module& whole, const ir_function& source, line_writer& lines, unsigned wave_size)
      : source_(source), lines_(lines), out_(whole, wave_size) {}

  /// What cannot be translated becomes a finding when a thread reaches it.
  [[nodiscard]] std::string translate() && {
    lines_.begin_function();
    out_.count_uses(source_);
    find_phis();
    lines_.move_to(first_location(), out_.text);
    const char* const heading = source_.is_kernel() ? ".entry " : ".func ";
    std::string signature = ptx_name(source_.name()) + "()";
    attempt([&] { signature = take_signature(); });
    for (std::size_t index = 0; index < source_.body.size(); ++index) attempt([&] { take_line(index); });
    return std::string(linkage_of(source_.heading.substr(0, source_.heading.find('@')))) + heading + signature + "\n" +
           out_.whole_body();
  }

 private:
  template <class Work>
  void attempt(Work work) {
    const auto refuse = [&](const std::string& subject) {
      const std::string text = support::replace_all(support::replace_all(subject, "\"", "'"), "\\", "/");
      out_.emit(".pragma \"unsupported\", \"" + support::replace_all(text, "\n", " ") +
                "\", \"the simulator lacks it\"");
    };
    try {
      work();
    } catch (const untranslatable& error) {
      refuse(error.what());
    } catch (const std::logic_error&) {
      refuse("a form of an LLVM instruction");
    }
  }

  [[nodiscard]] std::string_view first_location() const {
    for (const std::string_view line : source_.body) {
      if (support::contains(line, "!dbg ")) return token_after(line, "!dbg ");
    }
    return "";
  }

  [[nodiscard]] std::string take_signature() {
    ir_reader text(source_.heading.substr(std::string_view("define").size()));
    const ir_type& result = out_.types.take(text);
    const std::string name = ptx_name(text.take());
    operand_list parameters;
    std::size_t unnamed = 0;
    for (text.expect('('); !text.accept(')'); text.accept(',')) parameters.push_back(take_parameter(text, unnamed));
    out_.block = entry_label_ = literal(unnamed);
    std::string limits;
    if (source_.is_kernel()) {
      parameters.push_back(".param .align 8 .b8 $hidden[" + literal(sizeof(hidden_arguments)) + "]");
      const std::string range =
          unquoted(token_after(out_.module.find(attribute_group(text)), "\"amdgpu-flat-work-group-size\"="));
      limits = " .maxntid " + (range.empty() ? "1024" : range.substr(range.find(',') + 1));
    }
    return (result.size != 0 ? "(" + parameter_declaration("$result", result, result.alignment) + ") " : "") + name +
           "(" + support::join(parameters, ", ") + ")" + limits;
  }

  [[nodiscard]] static std::string_view attribute_group(ir_reader& text) {
    while (text.first() != '#' && !text.peek().empty()) text.take();
    return text.peek();
  }

  /// A kernel gets a structure `byref`, as an address in its parameters. A function has to copy one that it gets
  /// `byval`.
  [[nodiscard]] std::string take_parameter(ir_reader& text, std::size_t& unnamed) {
    const ir_type& type = out_.types.take(text);
    const ir_type* pointee = nullptr;
    std::uint64_t alignment = 1;
    while (is_letter(text.first())) {
      if (text.accept(source_.is_kernel() ? "byref" : "byval")) {
        text.expect('(');
        pointee = &out_.types.take(text);
        text.expect(')');
      } else if (text.accept("align")) {
        alignment = text.take_number();
      } else {
        text.skip_attribute();
      }
    }
    const std::string_view own_name = text.take();
    unnamed += own_name.size() > 1 && is_digit(own_name[1]) ? 1 : 0;
    const std::string name = out_.new_name();
    if (pointee != nullptr && source_.is_kernel()) {
      out_.define(own_name, {&type, {out_.compute(64, "cvta.param.u64", {name})}});
      return parameter_declaration(name, *pointee, std::max(alignment, pointee->alignment));
    }
    value given = load(out_, type, parameter_place(name, type));
    if (pointee != nullptr) {
      const memory_operand from{type.space, given.only(), 0, alignment};
      const memory_operand to{address_space::local, out_.new_local(pointee->size, alignment), 0, alignment};
      block_copy(out_, to, &from).run(literal(pointee->size), false);
      given.parts = {cast_address(out_, to.base, to.space, type.space)};
    }
    out_.define(own_name, given);
    return parameter_declaration(name, type, type.alignment);
  }

  void find_phis() {
    std::string_view block;
    for (const std::string_view line : source_.body) {
      if (line[0] != ' ') block = ir_reader(line).peek();
      if (support::contains(line.substr(0, line.find('[')), " = phi ")) phis_[block].push_back(line);
    }
  }

  [[nodiscard]] std::string label_of(std::string_view block) {
    std::string& label = labels_[block];
    return label.empty() ? label = out_.new_name() : label;
  }

  /// __syncthreads puts a fence on each side of its barrier, which here orders the block's accesses by itself.
  [[nodiscard]] bool is_part_of_barrier(std::size_t index) const {
    const auto is_barrier = [&](std::size_t other) {
      return other < source_.body.size() && support::contains(source_.body[other], "@llvm.amdgcn.s.barrier()");
    };
    return support::contains(source_.body[index], "\"workgroup") && (is_barrier(index - 1) || is_barrier(index + 1));
  }

  void take_line(std::size_t index) {
    const std::string_view line = source_.body[index];
    ir_reader text(line);
    if (line[0] != ' ') return out_.label(label_of(out_.block = text.peek()));
    const std::string_view result = text.first() == '%' ? text.take() : "";
    text.accept('=');
    if (is_among(text.peek(), " tail musttail notail ")) text.take();
    const std::string_view opcode = text.take();
    if (opcode == "phi" || (opcode == "fence" && is_part_of_barrier(index)) ||
        support::contains(line, "@llvm.lifetime."))
      return;
    lines_.move_to(token_after(line, "!dbg "), out_.text);
    if (opcode == "br") return take_branch(text);
    if (opcode == "switch") return take_switch(text);
    if (opcode == "ret") return take_return(text);
    if (opcode == "unreachable") return out_.emit("trap");
    out_.begin_result(result);
    value made = translate_instruction(out_, opcode, text);
    if (!result.empty() && made.type != nullptr) out_.define(result, std::move(made));
  }

  [[nodiscard]] static std::string_view take_label(ir_reader& text) {
    if (!text.accept("label")) text.fail();
    const std::string_view block = text.take().substr(1);
    text.accept(',');
    return block;
  }

  void take_branch(ir_reader& text) {
    if (text.peek() == "label") return jump(take_label(text));
    const std::string condition = out_.take_typed(text).only();
    const std::string_view if_true = take_label(text);
    branch({{condition, if_true}}, take_label(text));
  }

  void take_switch(ir_reader& text) {
    const value chosen = out_.take_typed(text);
    const std::string_view otherwise = take_label(text);
    std::vector<std::pair<std::string, std::string_view>> cases;
    for (text.expect('['); !text.accept(']');) {
      const std::string matches =
          compare_integers(out_, "eq", chosen.only(), out_.take_typed(text).only(), chosen.bits());
      cases.emplace_back(matches, take_label(text));
    }
    branch(cases, otherwise);
  }

  /// An edge to a block with phi nodes gets a block of its own, for their copies.
  void branch(const std::vector<std::pair<std::string, std::string_view>>& cases, std::string_view otherwise) {
    std::vector<std::pair<std::string, std::string_view>> edges;
    for (const auto& [condition, target] : cases) {
      if (phis_.count(target) != 0) edges.emplace_back(out_.new_name(), target);
      out_.branch_if(condition, phis_.count(target) != 0 ? edges.back().first : label_of(target));
    }
    jump(otherwise);
    for (const auto& [label, target] : edges) {
      out_.label(label);
      jump(target);
    }
  }

  void jump(std::string_view target) {
    if (const auto found = phis_.find(target); found != phis_.end()) copy_to(found->second);
    out_.emit("bra", {label_of(target)});
  }

  /// The value that a phi node takes from the current block.
  [[nodiscard]] ir_reader incoming(std::string_view phi) const {
    const std::size_t end = phi.find(", %" + std::string(out_.block) + " ]");
    std::size_t start = end;
    for (int depth = 0; depth >= 0;) {
      const char next = phi.at(--start);
      depth += next == ']' ? 1 : next == '[' ? -1 : 0;
    }
    return ir_reader(phi.substr(start + 1, end - start));
  }

  /// All phi nodes of a block take their values at once, so a source that is also a destination is saved first.
  void copy_to(const std::vector<std::string_view>& phis) {
    operand_list destinations;
    operand_list sources;
    std::vector<unsigned> widths;
    for (const std::string_view line : phis) {
      ir_reader text(line);
      const std::string_view name = text.take();
      text.expect('=');
      const ir_type& type = out_.types.take(text);
      ir_reader source = incoming(line);
      const value given = out_.take_value(source, type);
      for (std::size_t index = 0; index < given.parts.size(); ++index) {
        const std::string& destination = out_.named(name, type).parts[index];
        if (destination == given.parts[index]) continue;
        const unsigned bits = type.scalars()[index].bits;
        const bool is_overwritten =
            std::find(destinations.begin(), destinations.end(), given.parts[index]) != destinations.end();
        sources.push_back(is_overwritten ? out_.apply("mov.b", bits, {given.parts[index]}) : given.parts[index]);
        destinations.push_back(destination);
        widths.push_back(bits);
      }
    }
    for (std::size_t index = 0; index < sources.size(); ++index)
      out_.emit(sized("mov.b", widths[index]), {destinations[index], sources[index]});
  }

  void take_return(ir_reader& text) {
    const ir_type& type = out_.types.take(text);
    if (type.size != 0) store(out_, out_.take_value(text, type), parameter_place("$result", type));
    out_.emit("ret");
  }

  const ir_function& source_;
  line_writer& lines_;
  function_writer out_;
  std::string entry_label_;                                                   // which LLVM leaves out if it is a number
  std::unordered_map<std::string_view, std::vector<std::string_view>> phis_;  // by their block
  std::unordered_map<std::string_view, std::string> labels_;
};

}  // namespace ktest::detail::sim::amdgcn
