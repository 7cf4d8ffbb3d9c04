// The table of the matrix instructions.
#pragma once

#include <ktest/sim/instructions/tensor/fragment_transfers.hpp>
#include <ktest/sim/instructions/tensor/matrix_products.hpp>
#include <ktest/sim/instructions/tensor/warpgroup_products.hpp>

namespace ktest::detail::sim::instructions::tensor {

inline void decode_wmma(decoder& form) {
  if (form.take("mma")) return decode_product(form, interface::wmma);
  decode_fragment_transfer(form, form.require_one_of({"load", "store"}) == 1);
}

inline void decode_mma(decoder& form) { decode_product(form, interface::mma); }

inline constexpr instruction_entry matrix_instructions[] = {
    {"ldmatrix", decode_square_transfer, "`.m8n8`"},
    {"stmatrix", decode_square_transfer, "`.m8n8`"},
    {"movmatrix", decode_transposition, "all"},
    {"mma", decode_mma, "every shape of f16, bf16, tf32, f64, e4m3, e5m2, s8, u8, s4 and u4; not b1 or `.sp`"},
    {"wmma", decode_wmma, "every shape and layout of f16, bf16, tf32, f64, s8 and u8; not s4, u4 or b1"},
    {"wgmma", decode_wgmma, "every shape, type, major and swizzle, with A in registers or shared memory; not `.sp`"},
};

}  // namespace ktest::detail::sim::instructions::tensor
