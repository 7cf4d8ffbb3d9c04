// wgmma. Each of a warpgroup's four warps computes its 16 rows at once, and tools see its reads of shared memory as
// those of a separate agent. The warps meet only in wgmma.wait_group, which waits for the products of all four.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ktest/sim/instructions/tensor/shared_matrices.hpp>
#include <ktest/sim/instructions/tensor/tile_products.hpp>

namespace ktest::detail::sim::instructions::tensor {

/// Stored in the instruction's immediate. The operands are scale-d, the descriptor of B, that of A or its four
/// registers, the accumulator as a result, and the accumulator as a source.
struct alignas(8) warpgroup_form {
  static constexpr int first_of_a = 2;

  product_types types;
  std::uint8_t column_strips;
  std::uint8_t first_of_d;
  std::uint8_t registers;  // of the accumulator
  bool transposes_a;
  bool transposes_b;
  bool negates;

  [[nodiscard]] bool has_a_in_registers() const { return first_of_d != first_of_a + 1; }
};

// The sets of `events::register_flow`.
inline constexpr int first_set_of_rows = 0;
inline constexpr int first_set_of_columns = 16;
inline constexpr int first_set_of_sums = first_set_of_columns + 256;

__attribute__((cold, noinline)) inline void describe_warpgroup_product(const step& now,
                                                                       events::register_flow::sets& flow) {
  const auto form = bits_as<warpgroup_form>(now.instruction->immediate);
  const int width = facts_of(form.types.d).width;
  for (int lane = 0; lane < warp_size; ++lane) {
    for (int index = 0; form.has_a_in_registers() && index < 4; ++index)
      flow.sources.push_back({{form.first_of_a + index, lane, 0, 32}, {first_set_of_rows + index % 2 * 8 + lane / 4}});
    for (int index = 0; index < 4 * form.column_strips; ++index) {
      const int row = first_set_of_rows + index / 2 % 2 * 8 + lane / 4;
      const int column = first_set_of_columns + index / 4 * 8 + lane % 4 * 2 + index % 2;
      const int sum = first_set_of_sums + index * warp_size + lane;
      register_bits bits{form.first_of_d + index * width / 32, lane, index * width % 32, width};
      flow.results.push_back({bits, {sum, column, row}});
      bits.operand += form.registers;
      if (now.get<bool>(0, lane)) flow.sources.push_back({bits, {sum}});
    }
  }
}

inline void require_warpgroup(const step& now) {
  require_whole_warp(now);
  const std::vector<warp_state>& warps = now.warp->block->warps;
  const unsigned last = now.warp->index | (warps_in_warpgroup - 1);
  if (last < warps.size() && warps[last].launched == all_lanes) return;
  stop_with(0, fault_kind::illegal_instruction, finding_kind::barrier_misuse,
            "wgmma in a warpgroup of fewer than 128 threads\nthe block's size must be a multiple of 128\n");
}

inline void multiply_as_warpgroup(step& now) {
  require_warpgroup(now);
  const auto form = bits_as<warpgroup_form>(now.instruction->immediate);
  grid_state& grid = *now.warp->grid;
  announce(grid, events::wgmma_issue{now, form.has_a_in_registers() ? form.first_of_a : form.first_of_d,
                                     form.first_of_d, form.registers});
  tile_product job;
  job.types = form.types;
  job.in = interface::wgmma;
  job.architecture = grid.device.architecture;
  job.row_strips = job.depth = 2;
  job.column_strips = form.column_strips;
  job.saturates = now.mode().saturate;
  const int width = facts_of(form.types.a).width;
  job.negation = !form.negates ? 0 : width == 8 ? 0x80808080 : width == 16 ? 0x80008000 : 0x80000000;

  core_matrix a[4];
  core_matrix b[2 * tile_product::most_column_strips];
  std::vector<events::register_flow::memory_element> tainted;
  read_shared_matrix(now, {now.get<std::uint64_t>(1, 0), form.transposes_b},
                     {0, form.column_strips, first_set_of_columns}, b, tainted);
  if (!form.has_a_in_registers()) {
    read_shared_matrix(now, {now.get<std::uint64_t>(form.first_of_a, 0), form.transposes_a},
                       {now.warp->index % warps_in_warpgroup * 2, 2, first_set_of_rows}, a, tainted);
  }
  for (int index = 0; index < 4; ++index) {
    job.rows[index / 2][index % 2] =
        form.has_a_in_registers() ? now.cells<std::uint32_t>(form.first_of_a + index % 2 * 2 + index / 2) : a[index];
  }
  for (int index = 0; index < 2 * form.column_strips; ++index) job.columns[index / 2][index % 2] = b[index];
  for (int index = 0; index < form.registers; ++index)
    job.c[index] = job.d[index] = now.cells<std::uint32_t>(form.first_of_d + index);
  if (!now.get<bool>(0, 0)) job.c[0] = nullptr;
  if (now.warp->frame->watchers != 0 || !tainted.empty())
    announce(grid, events::register_flow{now, describe_warpgroup_product, &tainted});
  multiply_tiles(job);
}

/// Takes .m64nNkK, and returns N.
[[nodiscard]] inline int take_columns(decoder& form, element factor) {
  for (const std::string_view word : form.remaining()) {
    if (word.substr(0, 4) != "m64n") continue;
    const char* const end = word.data() + word.size();
    int n = 0;
    int k = 0;
    const char* const next = std::from_chars(word.data() + 4, end, n).ptr;
    const bool is_whole = next != end && *next == 'k' && std::from_chars(next + 1, end, k).ptr == end;
    if (is_whole && k == 256 / facts_of(factor).width && n >= 8 && n <= 256 && n % 8 == 0 && form.take(word)) return n;
  }
  decoder::refuse("its shape is not modelled for this type");
}

inline void decode_warpgroup_product(decoder& form) {
  warpgroup_form product{};
  product_types& types = product.types;
  types.d = types.c = take_element(form);
  types.a = take_element(form);
  types.b = take_element(form);
  types.require_match();
  const int width = facts_of(types.a).width;
  if (width == 4 || width == 64) decoder::refuse("it is not modelled for this type");
  if (types.a == element::b1 && !(form.take("and") && form.take("popc"))) decoder::refuse("it lacks .and.popc");
  product.column_strips = static_cast<std::uint8_t>(take_columns(form, types.a) / 8);
  product.registers = static_cast<std::uint8_t>(product.column_strips * facts_of(types.d).width / 8);
  form.mode.saturate = types.d == element::s32 && form.take("satfinite");

  const bool has_descriptor = form.vector_size(1) == 1;
  product.first_of_d = warpgroup_form::first_of_a + (has_descriptor ? 1 : 4);
  if (types.d != element::s32) product.negates = (form.literal(4) == 1) != (form.literal(5) == 1);
  if (width == 16) {
    product.transposes_a = has_descriptor && form.literal(6) != 0;
    product.transposes_b = form.literal(has_descriptor ? 7 : 6) != 0;
  }
  form.read(3, ptx::type::pred);
  form.read(2, ptx::type::b64);
  if (has_descriptor) form.read(1, ptx::type::b64);
  form.take_as_address();
  if (!has_descriptor) {
    form.read(1, ptx::type::b32, 4);
    form.reserve_registers(4);
  }
  form.write(0, ptx::type::b32, product.registers);
  form.read(0, ptx::type::b32, product.registers);
  form.data.kind = dependence::announced;
  form.emit(multiply_as_warpgroup, control_flow::whole_warp).immediate = bits_as<std::int64_t>(product);
}

inline void fence_warpgroup(step& now) {
  require_warpgroup(now);
  announce(*now.warp->grid, events::wgmma_order{now, events::wgmma_order::kind::fence});
}

inline void commit_products(step& now) {
  require_warpgroup(now);
  ++now.warp->wgmma_groups;
  announce(*now.warp->grid, events::wgmma_order{now, events::wgmma_order::kind::commit});
}

/// Operand 0 is set if another warp has yet to commit an awaited group. The immediate is how many may stay pending.
inline void wait_for_products(step& now) {
  require_warpgroup(now);
  warp_state& warp = *now.warp;
  const auto pending = static_cast<std::uint64_t>(now.instruction->immediate);
  if (warp.wgmma_groups <= pending) return;
  const unsigned first = warp.index / warps_in_warpgroup * warps_in_warpgroup;
  for (unsigned index = first; index < first + warps_in_warpgroup; ++index) {
    const warp_state& other = warp.block->warps[index];
    if (other.wgmma_groups >= warp.wgmma_groups - pending) continue;
    if (other.live == 0) {
      stop_with(0, fault_kind::illegal_instruction, finding_kind::barrier_misuse,
                "warp %u exits without the wgmma that its warpgroup waits for\nall four warps must execute it\n",
                index);
    }
    warp.shorten_slice(warp.branch_budget);
    warp.note_polling();
    return now.set_predicate(0, all_lanes);
  }
  announce(*warp.grid, events::wgmma_order{now, events::wgmma_order::kind::wait, warp.wgmma_groups - pending});
}

inline void decode_wgmma(decoder& form) {
  take_sync_aligned(form);
  form.memory.order = ordering::relaxed;  // the lanes of the warp synchronise
  const std::size_t which = form.require_one_of({"mma_async", "fence", "commit_group", "wait_group"});
  if (which == 0) return decode_warpgroup_product(form);
  if (which != 3) {
    form.emit(which == 1 ? fence_warpgroup : commit_products, control_flow::whole_warp);
    return;
  }
  const auto pending = static_cast<std::int64_t>(form.literal(0));
  const operand repeats = form.begin_loop();
  form.write(repeats);
  form.emit(wait_for_products, control_flow::whole_warp).immediate = pending;
  form.end_loop(repeats);
}

}  // namespace ktest::detail::sim::instructions::tensor
