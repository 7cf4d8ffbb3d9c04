// A decoded instruction: its handler, where its operands lie, and what it does to memory, data and control flow.
#pragma once

#include <cstdint>

#include <ktest/ptx/type.hpp>
#include <ktest/sim/model/lanes.hpp>
#include <ktest/sim/numeric/format.hpp>

namespace ktest::detail::sim::model {

using numeric::rounding;

/// A register takes one bit, four bytes or eight bytes for each lane. An 8-bit or 16-bit register is narrow, and its
/// upper bits are unspecified.
enum class width : std::uint8_t { predicate, narrow, wide };

[[nodiscard]] constexpr width width_of(ptx::type of) {
  if (of == ptx::type::pred) return width::predicate;
  return ptx::size_of(of) <= 4 ? width::narrow : width::wide;
}

/// A constant is stored like a register, with its value in every lane, so handlers treat both alike.
enum class bank : std::uint8_t { registers, constants };

struct operand {
  std::uint32_t offset = 0;  // in its bank; before register allocation, the register's number
  bank held_in = bank::constants;
  width size = width::predicate;
  bool is_written = false;
  std::uint8_t bytes = 0;  // the size of its type; 0 for the whole register
};

/// Stands for a register in a set that may have false positives.
[[nodiscard]] constexpr unsigned filter_bit(const operand& which) {
  return which.offset / (which.size == width::predicate ? 4 : 128) % 64;
}

/// The modifiers that a handler can test at run time, so that a rare form needs no handler of its own.
struct modes {
  ptx::type type = ptx::type::b32;
  ptx::type source_type = ptx::type::b32;
  rounding round = rounding::nearest_even;
  bool flush = false;          // .ftz
  bool saturate = false;       // .sat
  std::uint8_t operation = 0;  // each instruction gives this and `flags` its own meaning
  std::uint16_t flags = 0;
};

enum class ordering : std::uint8_t { weak, relaxed, acquire, release, acquire_release, sequential };
enum class memory_scope : std::uint8_t { block, cluster, device, system };

/// How an instruction accesses memory, or what a fence orders.
struct access_kind {
  ptx::space space = ptx::space::generic;
  ordering order = ordering::weak;
  memory_scope scope = memory_scope::device;
  std::uint8_t bytes = 0;         // for each lane; also the required alignment
  std::uint8_t unused_bytes = 0;  // at the end of a load that the compiler widened; they may be out of bounds
  bool reads = false;
  bool writes = false;
  bool discards_result = false;  // the thread never sees the value that was read, as with `red`
  bool is_volatile = false;
  bool is_non_coherent = false;   // ld.global.nc
  bool compares = false;          // atom.cas; up to 64 bits, operand 2 is the expected value
  std::uint8_t atomic_bytes = 0;  // of one element of an atomic, or of a scalar atomic load or store; otherwise 0
  bool stays_in_block = false;    // .shared::cta, which cannot reach the shared memory of another block
};

/// How the bits of an instruction's results depend on the bits of its sources.
enum class dependence : std::uint8_t {
  mixes,    // every result bit may depend on every source bit
  carries,  // a result bit depends on the source bits at and below its position, as in an integer product
  adds,     // the same, for the integer sum of operands 1 and 2
  subtracts,
  rearranges,  // each result bit is a constant or a copy of one source bit
  selects,     // the result is operand 1 or 2, as the predicate in operand 3 says
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  pairwise,    // each half of the result depends on that half of the sources, as in add.f16x2
  packs_pair,  // the upper half depends on operand 1, and the lower on operand 2
  transfers,   // values are copied between registers and memory
  announced,   // the handler announces an `events::register_flow`
  // For the rest, the values of the sources decide what happens to memory.
  consumes,  // so does the value in memory, if the instruction updates it
  atomic_exchange,
  atomic_and,
  atomic_or,
};

struct data_flow {
  dependence kind = dependence::mixes;
  std::uint8_t first_selector = UINT8_MAX;  // operands from this one on choose where bits go, as a shift count does
  std::uint16_t addresses = 0;              // a bit for each operand that is part of an address
};

/// Where the lanes go after an instruction.
enum class control_flow : std::uint8_t {
  next,
  branch,
  indexed_branch,
  call,
  return_to_caller,
  exit,
  warp_sync,   // the lanes wait for all of their member mask, and then the handler runs: shfl.sync, vote.sync
  whole_warp,  // the lanes wait for the whole warp, and then the handler runs once: mma, ldmatrix
  wave_sync,   // on AMD's GPUs: the active lanes of a wave exchange operands 1 and 2, and then the handler runs
  barrier,
  cluster_barrier,
};

struct step;
using handler = void (*)(step&);

struct instruction {
  handler run = nullptr;
  const operand* operands = nullptr;
  std::int64_t immediate = 0;  // an address offset, a branch target, or an index into a table of its function
  operand guard{};
  lane_mask guard_flip = all_lanes;  // inverts the guard; with no guard, it turns the constant false into true
  std::uint32_t statement = 0;       // the index of its PTX statement in the function's body
  modes mode{};
  access_kind memory{};
  control_flow control = control_flow::next;
  std::uint8_t starts_statement = 0;  // a statement may become several instructions, of which the first has 1 here
  std::uint16_t operand_count = 0;
  bool is_plain = false;  // it has no guard, its control flow is `next`, and it announces nothing
  bool uses_speculative_load = false;
  data_flow data{};
  // A load is speculative if some threads may never use its value: see decoding/speculative_loads.hpp.
  std::uint16_t last_use = 0;   // of such a load: how many instructions later its last use comes
  bool has_probe = false;       // see `events::probe`; it is then not plain
  std::uint64_t registers = 0;  // the `filter_bit` of its guard and of each operand that is a register
};

}  // namespace ktest::detail::sim::model
