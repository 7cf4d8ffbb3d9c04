// The values of the function that is being translated, and how an instruction's operands are read.
#pragma once

#include <clocale>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/amdgcn/ir_module.hpp>
#include <ktest/sim/amdgcn/ptx_writer.hpp>

namespace ktest::detail::sim::amdgcn {

/// An instruction that its users may absorb: a product into a fused multiply-add, or an offset into an address. It is
/// written out all the same, and struck out once all its users have absorbed it.
struct absorbable {
  int uses = 0;
  std::vector<std::size_t> positions{};  // in the writer's text
  operand_list left{};                   // the factors of each product; or the base of an address
  operand_list right{};
  std::uint64_t offset = 0;
  std::string_view block{};
};

struct value {
  const ir_type* type = nullptr;
  operand_list parts{};  // one for each of the type's scalars
  absorbable* origin = nullptr;

  [[nodiscard]] unsigned bits() const { return type->element().bits; }

  /// For a value that takes one register.
  [[nodiscard]] const std::string& only() const {
    if (parts.size() != 1) throw untranslatable("this operation on a vector or an integer of more than 64 bits");
    return parts.front();
  }

  [[nodiscard]] std::uint64_t constant() const {
    if (const auto known = literal_in(only())) return *known;
    throw untranslatable("a variable in the place of a constant");
  }

  /// Its scalars one after another, with no padding.
  [[nodiscard]] std::vector<bit_field> fields() const {
    std::vector<bit_field> all;
    std::int64_t first = 0;
    for (const scalar& each : type->scalars()) {
      all.push_back({parts.at(all.size()), first, each.bits});
      first += each.bits;
    }
    return all;
  }
};

class function_writer;

/// Reads the operands of a constant expression such as `getelementptr (...)`. instructions.hpp defines it.
[[nodiscard]] inline value translate_expression(function_writer& out, std::string_view opcode, ir_reader& text);

class function_writer : public ptx_writer {
 public:
  function_writer(ir_module& of, unsigned lanes) : module(of), types(of.types), wave_size(lanes) {}

  ir_module& module;
  type_table& types;
  const unsigned wave_size;
  std::string_view block;  // the label of the current one

  void count_uses(const ir_function& source) {
    for (const std::string_view line : source.body) {
      for (std::size_t at = line.find('%', 3); at != std::string_view::npos; at = line.find('%', at + 1))
        ++origins_[ir_reader(line.substr(at)).peek()].uses;
    }
  }

  /// The record for the result of the current instruction. It has no uses in a constant expression.
  [[nodiscard]] absorbable& origin_of_result() { return origins_[result_]; }
  void begin_result(std::string_view name) { result_ = name; }

  void absorb(absorbable& origin) {
    if (--origin.uses != 0) return;
    for (const std::size_t each : origin.positions) text.replace(each, 2, "//");
  }

  /// The registers of a value. They are new if its definition is yet to come.
  [[nodiscard]] const value& named(std::string_view name, const ir_type& type) {
    value& known = values_[name];
    if (known.type == nullptr) known = new_registers(type);
    return known;
  }

  [[nodiscard]] value new_registers(const ir_type& type) {
    value made{&type};
    for (const scalar& each : type.scalars()) made.parts.push_back(new_register(each.bits));
    return made;
  }

  void define(std::string_view name, value given) {
    value& known = values_[name];
    if (known.type == nullptr) return void(known = std::move(given));
    for (std::size_t index = 0; index < known.parts.size(); ++index)
      emit(sized("mov.b", known.type->scalars()[index].bits), {known.parts[index], given.parts.at(index)});
  }

  /// The value of this type that has the bits of the fields from `first` on.
  [[nodiscard]] value from_fields(const ir_type& type, const std::vector<bit_field>& fields, std::int64_t first = 0) {
    value made{&type};
    for (const scalar& each : type.scalars()) {
      made.parts.push_back(extract(fields, first, each.bits));
      first += each.bits;
    }
    return made;
  }

  /// Reads a type and a value, and the comma after them.
  [[nodiscard]] value take_typed(ir_reader& text) { return take_value(text, types.take(text)); }

  /// It skips attributes before the value, and a comma after it.
  [[nodiscard]] value take_value(ir_reader& text, const ir_type& type) {
    while (is_letter(text.first()) && !starts_value(text.peek())) text.skip_attribute();
    value taken = take_bare_value(text, type);
    text.accept(',');
    return taken;
  }

 private:
  [[nodiscard]] static bool starts_value(std::string_view word) {
    return word.back() == '"' || is_among(word, " true false null undef poison zeroinitializer splat none ") ||
           is_expression(word);
  }

  [[nodiscard]] static bool is_expression(std::string_view word) {
    return is_among(word,
                    " getelementptr addrspacecast bitcast ptrtoint inttoptr trunc zext sext add sub mul and or xor "
                    "shl lshr ashr icmp select ");
  }

  [[nodiscard]] value take_bare_value(ir_reader& text, const ir_type& type) {
    const std::string_view token = text.take();
    if (token.empty()) text.fail();
    if (token[0] == '%') return named(token, type);
    if (token[0] == '@') return {&type, {ptx_name(token)}};
    if (token[0] == '!') return {&type, {std::string(module.find(token))}};
    if (token[0] == '<' || token[0] == '[' || token[0] == '{')
      return take_members(text, type, token[0] == '<' && text.accept('{'));
    if (is_expression(token)) {
      const std::string_view result = std::exchange(result_, "");
      value computed = translate_expression(*this, token, text);
      result_ = result;
      return computed;
    }
    value made{&type};
    if (token == "splat") {
      text.expect('(');
      made.parts.assign(type.count, take_typed(text).only());
      text.expect(')');
    } else if (token.back() == '"') {
      for (const char each : unquoted(token)) made.parts.push_back(literal(static_cast<unsigned char>(each)));
    } else if (is_letter(token[0])) {
      // An uninitialised variable becomes undef. Poison only fills what is never looked at.
      for (const scalar& each : type.scalars())
        made.parts.push_back(token == "undef" ? undefined(each.bits) : token == "true" ? "1" : "0");
    } else {
      made.parts =
          type.floating != nullptr ? operand_list{literal(float_bits(token, type.bits))} : integer_parts(token, type);
    }
    return made;
  }

  [[nodiscard]] value take_members(ir_reader& text, const ir_type& type, bool is_packed) {
    value made{&type};
    for (std::uint64_t index = 0; index < type.count; ++index) {
      for (std::string& part : take_typed(text).parts) made.parts.push_back(std::move(part));
    }
    text.take();
    if (is_packed) text.expect('>');
    return made;
  }

  /// A half is written as its bits, after 0xH or 0xR, and a float as a double.
  [[nodiscard]] static std::uint64_t float_bits(std::string_view token, unsigned bits) {
    if (bits == 16) return std::strtoull(std::string(token.substr(3)).c_str(), nullptr, 16);
    const std::uint64_t wide = support::starts_with(token, "0x")
                                   ? std::strtoull(std::string(token).c_str(), nullptr, 16)
                                   : numeric::bits_as<std::uint64_t>(decimal_value(token));
    if (bits == 64) return wide;
    const bool is_special = (wide >> 52 & 0x7FF) == 0x7FF;  // a conversion would change a signalling NaN
    if (is_special) return (wide >> 32 & 0xFF800000) | (wide >> 29 & 0x7FFFFF);
    return numeric::bits_as<std::uint32_t>(static_cast<float>(numeric::bits_as<double>(wide)));
  }

  [[nodiscard]] static double decimal_value(std::string_view token) {
    static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);  // the program's may have a decimal comma
    return ::strtod_l(std::string(token).c_str(), nullptr, plain);
  }

  [[nodiscard]] static operand_list integer_parts(std::string_view token, const ir_type& type) {
    const bool is_negative = token[0] == '-';
    std::vector<std::uint32_t> digits(2 * type.scalars().size());  // to the base 2^32
    for (const char each : token.substr(is_negative ? 1 : 0)) {
      auto carry = static_cast<std::uint64_t>(each - '0');
      for (std::uint32_t& digit : digits) {
        carry += std::uint64_t{digit} * 10;
        digit = static_cast<std::uint32_t>(carry);
        carry >>= 32;
      }
    }
    operand_list parts;
    bool carries = true;  // in the negation
    for (const scalar& each : type.scalars()) {
      const std::uint64_t word = std::uint64_t{digits[2 * parts.size() + 1]} << 32 | digits[2 * parts.size()];
      parts.push_back(literal((is_negative ? ~word + (carries ? 1 : 0) : word) & mask_of(each.bits)));
      carries = carries && word == 0;
    }
    return parts;
  }

  std::unordered_map<std::string_view, value> values_;
  std::unordered_map<std::string_view, absorbable> origins_;
  std::string_view result_;
};

/// Computes each element of a vector, or a scalar, as `compute(index)`.
template <class Compute>
[[nodiscard]] value for_each_element(const ir_type& type, Compute compute) {
  if (type.element().is_long_integer()) throw untranslatable("this operation on an integer of more than 64 bits");
  value made{&type};
  for (std::size_t index = 0; index < type.scalars().size(); ++index) made.parts.push_back(compute(index));
  return made;
}

}  // namespace ktest::detail::sim::amdgcn
