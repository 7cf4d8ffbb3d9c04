// wgmma: each type, major and swizzle, against the plain model of the tensor cores.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "../instructions/product_operands.hpp"
#include "../instructions/tensor_model.hpp"
#include "layout_case.hpp"

namespace hopper {

using instructions::number, instructions::type, instructions::word;

/// How a matrix lies in shared memory, by PTX's table of canonical layouts. It has gaps between its parts.
struct tile_layout {
  std::size_t span = 128;  // 16 for no swizzle
  bool is_transposed = false;
  std::size_t shift = 0;  // of the start: along k within the swizzle, or by whole lines of 128 bytes
  std::size_t base_offset = 0;

  [[nodiscard]] std::size_t leading() const { return span == 16 ? 144 : is_transposed ? 16 * span : 16; }
  [[nodiscard]] std::size_t stride() const { return span == 16 ? 304 : 8 * span; }

  /// Of a byte along k, in a row of A or a column of B.
  [[nodiscard]] std::size_t offset_of(std::size_t row, std::size_t byte) const {
    std::size_t offset = row / 8 * stride() + row % 8 * span + (span == 16 ? byte / 16 * leading() + byte % 16 : byte);
    if (is_transposed) {
      const std::size_t k = byte / 2;
      const std::size_t along = 2 * row + byte % 2;
      offset = along % span + k % 8 * span +
               (span == 16 ? along / 16 * stride() + k / 8 * leading() : along / span * leading() + k / 8 * stride());
    }
    return swizzle(offset + shift - 128 * base_offset, span) + 128 * base_offset;
  }

  /// Leaves the descriptor in the register.
  [[nodiscard]] std::string describe(const std::string& result, std::size_t start) const {
    const word mode = span == 16 ? 0 : span == 128 ? 1 : span == 64 ? 2 : 3;
    const word fields = leading() / 16 << 16 | stride() / 16 << 32 | base_offset << 49 | mode << 62;
    return "add.u32 %r0, %s, " + to_string(start + shift) + "; bfe.u32 %r0, %r0, 4, 14; cvt.u64.u32 " + result +
           ", %r0; or.b64 " + result + ", " + result + ", " + to_string(fields) + "U;";
  }
};

inline constexpr type b1{"b1", type::kind::bits, 8};  // eight to an element, here

struct product {
  instructions::product_types types;
  std::size_t n = 16;
  tile_layout of_a{}, of_b{};
  bool has_a_in_registers = false;
  instructions::value_range range = instructions::value_range::ordinary;
  bool adds = true;
  int scale_a = 1, scale_b = 1;
  bool saturates = false;

  static constexpr std::size_t start_of_b = 12288;
  static constexpr std::size_t shared_bytes = 32768;

  [[nodiscard]] std::size_t k() const { return 256 / static_cast<std::size_t>(types.a.width); }
  [[nodiscard]] std::size_t registers() const { return n * static_cast<std::size_t>(types.d.width) / 64; }

  /// After the image of shared memory, %in has four words of A for each thread. %out has its accumulators.
  [[nodiscard]] std::string body() const {
    std::string sums, loads, stores;
    for (std::size_t index = 0; index < registers(); ++index) {
      const std::string name = "%d" + to_string(index), place = "[%out+" + to_string(4 * index) + "]";
      sums.append(index == 0 ? "" : ", ").append(name);
      loads.append("ld.b32 ").append(name).append(", ").append(place) += ';';
      stores.append("st.b32 ").append(place).append(", ").append(name) += ';';
    }
    const bool is_bits = types.a.is == type::kind::bits;
    std::string text = "wgmma.mma_async.sync.aligned.m64n" + to_string(n) + "k" + to_string(is_bits ? 256 : k()) +
                       (saturates ? ".satfinite." : ".") + types.d.name + "." + types.a.name + "." + types.b.name +
                       (is_bits ? ".and.popc {" : " {") + sums + "}, " +
                       (has_a_in_registers ? "{%a0, %a1, %a2, %a3}" : "%rd1") + ", %rd2, " + (adds ? "1" : "0");
    if (types.d.is_floating()) text += ", " + to_string(scale_a) + ", " + to_string(scale_b);
    if (types.a.width == 16 && !has_a_in_registers) text += of_a.is_transposed ? ", 1" : ", 0";
    if (types.a.width == 16) text += of_b.is_transposed ? ", 1" : ", 0";
    return copy_shared(true, "%in", shared_bytes) + of_a.describe("%rd1", 0) + of_b.describe("%rd2", start_of_b) +
           "mad.wide.u32 %in, %t, 16, %in; ld.v4.b32 {%a0, %a1, %a2, %a3}, [%in+32768]; mad.wide.u32 %out, %t, " +
           to_string(4 * registers()) + ", %out;" + (adds ? loads : "") + "wgmma.fence.sync.aligned;" + text +
           "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" + stores;
  }

  [[nodiscard]] word sum_of(const word* a, const word* b, word c) const {
    instructions::dot_product terms{90, instructions::dot_product::instruction::wgmma, types};
    terms.c = adds ? number_of(types.d, c) : 0;
    number exact = terms.c;
    for (std::size_t index = 0; index < k(); ++index) {
      terms.a.push_back(scale_a * factor_of(types.a, a[index]));
      terms.b.push_back(scale_b * factor_of(types.b, b[index]));
      exact +=
          types.a.is == type::kind::bits ? __builtin_popcountll(a[index] & b[index]) : terms.a.back() * terms.b.back();
    }
    if (!types.d.is_floating()) {
      const auto whole = static_cast<instructions::whole>(exact);
      return static_cast<word>(saturates ? types.d.clamp(whole) : whole);
    }
    const number sum = terms.result();
    return std::isnan(sum) ? types.d.mask() >> 1 : bits_of(types.d, sum) + (std::isinf(sum) ? 1 : 0);
  }

  [[nodiscard]] outcome run() const {
    instructions::product_source source;
    const auto draw = [&](const type& of, const type* sum) {
      if (of.is_floating()) return source.in_range(of, sum, range);
      const word bits = source.in_range(instructions::f64, nullptr, range) & of.mask();
      return saturates && sum == nullptr ? 0x7FFF0000 + bits % 0x20000 : bits;
    };
    const auto size = static_cast<std::size_t>(types.a.width) / 8;
    bytes input(shared_bytes + std::size_t{128} * 16, 0xEE);
    std::vector<word> a(64 * k()), b(n * k());
    for (word& each : a) each = draw(types.a, &types.d);
    for (word& each : b) each = draw(types.b, &types.d);
    for (std::size_t row = 0; row < 256; ++row) {
      for (std::size_t byte = 0; byte < 32; ++byte) {
        const auto of = [&](const std::vector<word>& all) {
          return static_cast<std::uint8_t>(all[row * k() + byte / size] >> 8 * (byte % size));
        };
        const std::size_t thread = row / 16 * 32 + row % 8 * 4 + byte % 16 / 4;
        const std::size_t in_registers = shared_bytes + 16 * thread + byte / 16 * 8 + row % 16 / 8 * 4 + byte % 4;
        if (row < 64) input.at(has_a_in_registers ? in_registers : of_a.offset_of(row, byte)) = of(a);
        if (row < n) input.at(start_of_b + of_b.offset_of(row, byte)) = of(b);
      }
    }
    const auto sum_bytes = static_cast<std::size_t>(types.d.width) / 8;
    bytes before(64 * n * sum_bytes), expected(before.size());
    for (std::size_t at = 0; at < 64 * n; ++at) {
      const std::size_t thread = at / (n / 2), index = at % (n / 2);
      const std::size_t row = thread / 32 * 16 + index / 2 % 2 * 8 + thread % 32 / 4;
      const std::size_t column = index / 4 * 8 + thread % 4 * 2 + index % 2;
      const word c = draw(types.d, nullptr);
      const word d = sum_of(&a[row * k()], &b[column * k()], c);
      std::memcpy(&before[at * sum_bytes], &c, sum_bytes);
      std::memcpy(&expected[at * sum_bytes], &d, sum_bytes);
    }
    const buffer in(input), out(before);
    run_body(body(), in, out);
    return {out.content(), expected};
  }
};

inline void add_product_cases(std::vector<layout_case>& all) {
  using namespace instructions;
  const auto add = [&](const std::string& name, const product& made) {
    const product_types& types = made.types;
    all.push_back({std::string("wgmma.") + types.d.name + "." + types.a.name + "." + types.b.name + "." + name,
                   [=] { return made.run(); }});
  };
  const product_types halves{f32, f16, f16, f32};
  for (const std::size_t span : {16, 32, 64, 128}) {
    const std::string name = "swizzle_" + to_string(span == 16 ? 0 : span);
    add(name + ".k_major", {halves, 24, {span}, {span}});
    add(name + ".mn_major", {halves, 136, {span, true}, {span, true}});
    add(name + ".mn_major_b", {{f32, bf16, bf16, f32}, 8, {}, {span, true}, true});
    add(name + ".start_at_384", {halves, 8, {span, false, 384}, {span, true, 384}});
    if (span > 16) add(name + ".base_offset_3", {halves, 8, {span, false, 384, 3}, {span, true, 384, 3}});
    if (span > 32) add(name + ".last_step_of_k", {halves, 8, {span, false, span - 32}, {span, false, span - 32}});
  }
  add("n256", {halves, 256, {}, {64}, true});
  add("no_accumulator", {halves, 8, {}, {}, false, {}, false});
  const char* const ranges[] = {"ordinary", "spread", "tiny", "huge", "special"};
  for (const product_types& types : {halves,
                                     {f16, f16, f16, f16},
                                     {f32, bf16, bf16, f32},
                                     {f32, tf32, tf32, f32},
                                     {f32, e4m3, e5m2, f32},
                                     {f32, e4m3, e4m3, f32},
                                     {f16, e5m2, e4m3, f16}}) {
    for (const value_range range : value_ranges) {
      const auto index = static_cast<int>(range);
      add(ranges[index],
          {types, 8, {}, {32}, index % 2 != 0, range, true, index == 1 || index == 2 ? -1 : 1, index >= 2 ? -1 : 1});
    }
  }
  for (const product_types& types :
       {product_types{s32, s8, s8, s32}, {s32, u8, s8, s32}, {s32, s8, u8, s32}, {s32, b1, b1, s32}}) {
    add("shared", {types, 48, {64}, {16}});
    add("registers", {types, 8, {}, {}, true, {}, true, 1, 1, types.a.is != type::kind::bits});
  }
}

}  // namespace hopper
