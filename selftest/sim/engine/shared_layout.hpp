// Where shared variables lie, in kernels with and without wgmma.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bench.hpp"

/// No thread reaches it.
inline const std::string with_wgmma = "setp.eq.u32 %p7, %t, 9999; @%p7 wgmma.fence.sync.aligned;";

TEST_CASE("with wgmma all shared memory lies below 2^18, and an overrun still hits no neighbour") {
  for (const unsigned count : {0, 1, 3, 40, 400}) {
    CAPTURE(count);
    constexpr unsigned size = 96;
    std::string declarations = ".extern .shared .align 1024 .b8 dynamic[];";
    std::string body = with_wgmma + "mov.u32 %r0, dynamic; st.u32 [%out], %r0;";
    for (unsigned index = 1; index <= count; ++index) {
      declarations +=
          with(index == 2 ? ".shared .align 1024 .b8 v#[96];" : ".shared .align 16 .b8 v#[96];", std::to_string(index));
      body += with("mov.u32 %r0, v#; st.u32 [%out+", std::to_string(index)) + std::to_string(4 * index) + "], %r0;";
    }
    bench gpu;
    gpu.request.shape.shared_bytes = (227 << 10) - count * size - 1024;
    const words addresses = gpu.results(1 + count, body, declarations);
    CHECK(addresses[0] % 1024 == 0);
    CHECK(addresses[0] + gpu.request.shape.shared_bytes <= 1 << 18);
    for (unsigned index = 1; index <= count; ++index) {
      REQUIRE(addresses[index] % (index == 2 ? 1024 : 16) == 0);
      REQUIRE(addresses[index] + size + 16 <= addresses[index < count ? index + 1 : 0]);
    }
    if (count == 0) continue;
    check_has(gpu.run(body + "st.shared.u32 [v1+96], 1;", declarations), "at offset 96 of the shared variable v1");
    check_has(gpu.run(body + "st.shared.u32 [dynamic+-4], 1;", declarations), "at offset -4 of the dynamic shared");
  }
}

TEST_CASE("without wgmma, shared variables lie 32 KiB apart") {
  const std::string declarations = ".shared .b8 a[40000]; .shared .b8 b[8]; .extern .shared .b8 dynamic[];";
  const words at = bench().results(
      3, "mov.u32 %r0, a; mov.u32 %r1, b; mov.u32 %r2, dynamic; st.v2.u32 [%out], {%r0, %r1}; st.u32 [%out+8], %r2;",
      declarations);
  CHECK(at[1] >= at[0] + 40000 + 32768);
  CHECK(at[2] >= at[1] + 8 + 32768);
}

TEST_CASE("a function finds a shared variable where each kernel that calls it has put it") {
  const std::string module =
      module_with("st.shared.u8 [first], 1; call set; ld.shared.u32 %r0, [common]; st.u32 [%out], %r0;",
                  ".shared .b8 first[999]; .shared .u32 common;"
                  ".func set() { st.shared.u32 [common], 7; ret; }") +
      R"(.visible .entry second(.param .u64 out, .param .u64 other) { .reg .b32 v; .reg .b64 p;
      ld.param.u64 p, [out]; call set; ld.shared.u32 v, [common]; st.u32 [p+4], v; })";
  bench gpu;
  gpu.start({module});
  REQUIRE(gpu.outcome() == "finished");
  gpu.running = std::make_unique<sim::grid>(gpu.device, *gpu.code->find_kernel("second"), gpu.request);
  REQUIRE(gpu.outcome() == "finished");
  CHECK(gpu.first_words(2) == words{7, 7});
}
