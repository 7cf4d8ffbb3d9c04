// Turns one PTX statement into instructions. Each opcode has a function that takes the statement's modifiers, binds its
// operands, and emits a handler:
//
//   void decode_add(decoder& form) {
//     const ptx::type type = form.take_type();
//     form.write(0, type);
//     form.read(1, type);
//     form.read(2, type);
//     form.emit(handler);  // which sees them as operands 0, 1 and 2
//   }
//
// The handler always gets an operand in the width of the type that it was bound with, whatever register or literal the
// text names. A statement with a modifier or an operand that was not taken is unsupported.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ktest/ptx/instruction.hpp>
#include <ktest/sim/decoding/binding.hpp>
#include <ktest/sim/decoding/modifiers.hpp>

namespace ktest::detail::sim::decoding {

struct function_draft;
class operand_finder;

/// decoder_impl.hpp has the definitions.
class decoder : public modifiers {
 public:
  modes mode;            // for all instructions that are emitted from now on
  access_kind memory{};  // likewise
  data_flow data{};      // for the next instruction only

  decoder(operand_finder& operands, const ptx::instruction& text);

  [[nodiscard]] int operand_count() const { return static_cast<int>(text_.operands.size()); }
  /// An operand as it is written. Asking for it counts as taking it.
  [[nodiscard]] const ptx::operand& syntax(int index);
  /// Whether it has the form `d|p`.
  [[nodiscard]] bool is_pair(int index);
  [[nodiscard]] bool is_predicate(int index);
  /// 1 for a scalar.
  [[nodiscard]] int vector_size(int index);
  /// The value of an operand that must be an integer literal.
  [[nodiscard]] std::uint64_t literal(int index);
  [[nodiscard]] binding find(std::string_view name) const;

  /// Binds one operand for the handler, or `count` of them for a vector. A b128 becomes two wide ones, the low first.
  void read(int index, ptx::type type, int count = 1);
  void write(int index, ptx::type type, int count = 1);
  /// The same for a part of an operand, or for a copy from which the caller has removed a sign or a `.b0`.
  void read(const ptx::operand& given, ptx::type type, int count = 1);
  void write(const ptx::operand& given, ptx::type type, int count = 1);
  /// Binds two operands: `d|p`, or `d` and a predicate that nothing reads.
  void write_pair(int index, ptx::type type);
  /// Binds a constant, the carry flag, or a temporary that links two instructions of one statement.
  void read(const operand& held);
  void write(const operand& held);
  [[nodiscard]] operand constant(ptx::type type, std::uint64_t bits);
  [[nodiscard]] operand temporary(ptx::type type);
  [[nodiscard]] static operand carry() { return {0, bank::registers, width::predicate}; }

  /// Binds the base of `[base+offset]` in `memory.space`, in either width, and returns the offset.
  [[nodiscard]] std::int64_t read_address(int index);
  [[nodiscard]] std::int64_t read_address(const ptx::operand& given);
  /// Declares that the last `count` bound operands, or all of them, are part of an address.
  void take_as_address(std::size_t count = SIZE_MAX);
  /// Lets no other register share the storage of the last `count` bound operands, so that tools can tell them apart.
  void reserve_registers(std::size_t count);
  void swap_last_operands();

  /// Emits an instruction with the operands that were bound since the last one. The next call invalidates the result.
  instruction& emit(handler run, control_flow control = control_flow::next);
  /// The instructions between these two run again for the lanes in which they set the predicate that the first returns.
  [[nodiscard]] operand begin_loop();
  void end_loop(const operand& repeats);
  /// For a copy whose operands are bound. If an adapter has just produced the source, this makes the adapter write to
  /// the destination, and returns true.
  [[nodiscard]] bool elide_copy();
  /// Refuses the statement if a modifier or an operand is left.
  void finish() const;

  [[nodiscard]] bool is_in_kernel() const;
  /// How many bytes of this load are used, if the compiler has widened it. Otherwise 0.
  [[nodiscard]] unsigned used_bytes() const;
  [[nodiscard]] function_draft& function() const { return function_; }

 private:
  void bind_all(const ptx::operand& given, ptx::type type, int count, bool writes);

  operand_finder& operands_;
  function_draft& function_;
  const ptx::instruction& text_;
  std::vector<operand> bound_;
  std::uint32_t taken_ = 0;  // a bit for each operand of the text
  std::uint16_t addresses_ = 0;
};

/// One row of the table of instructions, from which the manual's list is generated too.
struct instruction_entry {
  std::string_view name;  // the opcode up to its first dot
  void (*decode)(decoder&);
  std::string_view forms;  // what is supported, as a line of Markdown without a |
};

}  // namespace ktest::detail::sim::decoding
