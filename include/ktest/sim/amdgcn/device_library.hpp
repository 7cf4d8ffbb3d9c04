// The functions of ROCm's device library that talk to the host or read the hardware's descriptors. Their bodies are
// removed before the optimiser runs, and calls of them are translated here. The rest of the library runs as it is.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/amd_intrinsics.hpp>

namespace ktest::detail::sim::amdgcn {

/// The size of the block or of the grid on the axis that the argument names.
[[nodiscard]] inline value read_size(const ir_call& call, const std::string& name) {
  std::string size = "1";
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto known = literal_in(call.operand(0));
    if (known && *known != axis) continue;
    const std::string here = call.out.compute(32, "mov.u32", {name + "xyz"[axis]});
    size = known
               ? here
               : call.out.select(compare_integers(call.out, "eq", call.operand(0), literal(axis), 32), here, size, 32);
  }
  return call.returning(size, 32);
}

[[nodiscard]] inline value print(const ir_call& call, const char* step) {
  operand_list given;
  for (const value& each : call.arguments) given.push_back(call.out.resized(each.only(), each.bits(), 64));
  return {
      &call.result,
      {call.out.compute(64, std::string("amdgcn.printf.") + step, {given.empty() ? "0" : support::join(given, ", ")})}};
}

/// A texture object is the simulator's handle, where on a GPU it points at descriptors.
[[nodiscard]] inline value fetch_texel(const ir_call& call) {
  function_writer& out = call.out;
  const bool is_sampled = support::contains(call.name, "sample");
  const bool is_layered = call.name.back() == 'a';
  const auto dimensions = static_cast<std::size_t>(call.name[call.name.rfind('D') - 1] - '0');
  const operand_list& given = call[is_sampled ? 2 : 1].parts;
  operand_list coordinates(given.begin(), given.begin() + static_cast<std::ptrdiff_t>(dimensions));
  if (is_layered) coordinates.insert(coordinates.begin(), out.compute(32, "cvt.rni.u32.f32", {given.at(dimensions)}));
  value made = out.new_registers(call.result);
  out.emit(
      std::string(is_layered ? "tex.a" : "tex.") + literal(dimensions) + (is_sampled ? "d.v4.f32.f32" : "d.v4.f32.s32"),
      {"{" + support::join(made.parts, ", ") + "}",
       "[" + call.operand(0) + ", {" + support::join(coordinates, ", ") + "}]"});
  return made;
}

/// Each block adds 1 to a word and the first adds the rest of 2^31, so the word's sign changes when all have arrived.
inline constexpr std::string_view grid_barrier = R"(.func $grid_barrier() {
.reg .pred %p; .reg .b32 %r<4>; .reg .b64 %word;
bar.sync 0;
or.b32 %r0, %tid.x, %tid.y; or.b32 %r0, %r0, %tid.z; setp.ne.u32 %p, %r0, 0; @%p bra $done;
mov.b64 %word, {%envreg2, %envreg1};
mul.lo.u32 %r1, %nctaid.x, %nctaid.y; mul.lo.u32 %r1, %r1, %nctaid.z; sub.u32 %r1, 0x80000001, %r1;
or.b32 %r0, %ctaid.x, %ctaid.y; or.b32 %r0, %r0, %ctaid.z; setp.eq.u32 %p, %r0, 0; selp.b32 %r1, %r1, 1, %p;
atom.release.gpu.add.u32 %r2, [%word], %r1;
$wait: ld.acquire.gpu.u32 %r3, [%word]; xor.b32 %r3, %r3, %r2; setp.ge.s32 %p, %r3, 0; @%p bra $wait;
$done: bar.sync 0;
}
)";

// clang-format off
inline constexpr intrinsic library_functions[] = {
    {" __ockl_get_local_size ", [](const ir_call& call) { return read_size(call, "%ntid."); }},
    {" __ockl_get_num_groups ", [](const ir_call& call) { return read_size(call, "%nctaid."); }},
    {" __ockl_printf_begin __ockl_fprintf_stdout_begin ", [](const ir_call& call) { return print(call, "stdout"); }},
    {" __ockl_fprintf_stderr_begin ", [](const ir_call& call) { return print(call, "stderr"); }},
    {" __ockl_printf_append_args __ockl_fprintf_append_args ",
     [](const ir_call& call) { return print(call, "numbers"); }},
    {" __ockl_printf_append_string_n __ockl_fprintf_append_string_n ",
     [](const ir_call& call) { return print(call, "string"); }},
    {" malloc __ockl_dm_alloc ", [](const ir_call& call) { return call_function(call, "malloc"); }},
    {" free __ockl_dm_dealloc ", [](const ir_call& call) { return call_function(call, "free"); }},
    {" __ockl_grid_sync ", [](const ir_call& call) { return call_function(call, "$grid_barrier"); }},
    {" __ockl_grid_is_valid ", [](const ir_call& call) {
       const std::string workspace = call.out.compute(32, "or.b32", {"%envreg1", "%envreg2"});
       return call.returning(compare_integers(call.out, "ne", workspace, "0", 32), 1); }},
    {" __ockl_image_load_1Db __ockl_image_sample_1D __ockl_image_sample_2D __ockl_image_sample_3D "
     "__ockl_image_sample_1Da __ockl_image_sample_2Da ", fetch_texel},
};
// clang-format on

/// The other functions of these families are unsupported.
[[nodiscard]] inline bool needs_the_hardware(std::string_view name) {
  for (const std::string_view family : {"__ockl_image_", "__ockl_hostcall_", "__ockl_multi_grid_", "__printf_alloc"}) {
    if (support::starts_with(name, family)) return true;
  }
  return false;
}

template <std::size_t Count>
[[nodiscard]] const intrinsic* find_intrinsic(const intrinsic (&table)[Count], std::string_view name) {
  for (const intrinsic& each : table) {
    if (is_among(name, each.names)) return &each;
  }
  return nullptr;
}

[[nodiscard]] inline bool is_replaced(std::string_view name) {
  return needs_the_hardware(name) || find_intrinsic(library_functions, name) != nullptr;
}

}  // namespace ktest::detail::sim::amdgcn
