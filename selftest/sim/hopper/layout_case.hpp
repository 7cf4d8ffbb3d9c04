// What the cases of TMA and wgmma share.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "device.hpp"

namespace hopper {

struct outcome {
  bytes actual;
  bytes expected;
};

struct layout_case {
  std::string name;
  std::function<outcome()> run;
};

using std::to_string;

/// A module whose kernel `k` runs the body. %map is the address of a parameter of 128 bytes, %in and %out are pointers,
/// and `s` has 32 KiB of shared memory.
inline std::string module_with(const std::string& body) {
  return R"(.version 8.4
.target sm_90a
.address_size 64
.visible .entry k(.param .align 64 .b8 map[128], .param .u64 in, .param .u64 out) {
  .shared .align 1024 .b8 s[32768]; .shared .align 8 .b64 m;
  .reg .b64 %map, %in, %out, %rd<4>; .reg .b32 %t, %s, %r<8>, %d<128>, %a<4>; .reg .pred %first, %p;
  mov.u64 %map, map; cvta.param.u64 %map, %map; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
  mov.u32 %t, %tid.x; mov.u32 %s, s; setp.eq.u32 %first, %t, 0;
)" + body +
         "\n}\n";
}

/// All 128 threads copy between `s` and a pointer. The size must be a multiple of 2048.
inline std::string copy_shared(bool stores, const std::string& pointer, std::size_t size) {
  return "{ shl.b32 %r0, %t, 4; next: cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, " + pointer +
         "; add.u32 %r1, %r0, %s;" +
         (stores ? "ld.v4.b32 {%r4, %r5, %r6, %r7}, [%rd0]; st.shared.v4.b32 [%r1], {%r4, %r5, %r6, %r7};"
                 : "ld.shared.v4.b32 {%r4, %r5, %r6, %r7}, [%r1]; st.v4.b32 [%rd0], {%r4, %r5, %r6, %r7};") +
         "add.u32 %r0, %r0, 2048; setp.lt.u32 %p, %r0, " + to_string(size) + "; @%p bra next; }" +
         (stores ? "fence.proxy.async; bar.sync 0;" : "");
}

inline void run_body(const std::string& body, const buffer& in, const buffer& out, const CUtensorMap& map = {},
                     const launch_shape& shape = {}) {
  CUtensorMap argument = map;
  void* pointers[] = {in.address(), out.address()};
  launch(module_with(body), "k", shape, {&argument, static_cast<void*>(pointers), static_cast<void*>(pointers + 1)});
}

/// Where a byte of a swizzled tile lies: bits 7 to 9 of the offset flip as many of bits 4 to 6 as the span has.
inline std::size_t swizzle(std::size_t offset, std::size_t span) {
  const std::size_t chunks = span / 16;
  return offset - offset % span + (offset % span / 16 ^ offset / 128 % chunks) * 16 + offset % 16;
}

}  // namespace hopper
