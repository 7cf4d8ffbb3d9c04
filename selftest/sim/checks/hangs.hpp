// What a deadlock, and a kernel that merely does not end, say about mbarriers and running threads.
#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "barriers.hpp"

/// `start` prepares the mbarrier, and then all threads wait for it.
inline std::string waiting_for_mbarrier(const std::string& start, const std::string& between_tries = "") {
  return ".shared .align 16 .b64 m[2], tile[8]; setp.eq.u32 %p0, %t, 0;" + start +
         "again: mbarrier.try_wait.parity.shared.b64 %p1, [m+8], 0;" + between_tries + "@!%p1 bra again;";
}

inline const std::string one_arrival_short =
    "@%p0 mbarrier.init.shared.b64 [m+8], 65; bar.sync 0; mbarrier.arrive.shared.b64 %rd0, [m+8];";

TEST_CASE("a deadlock at an mbarrier gives its place, its phase and what is pending") {
  check_has(bench(64, 2).run(waiting_for_mbarrier(one_arrival_short)),
            "deadlock: ", "128 threads at the mbarrier at offset 8 of the shared variable m",
            "threads 0-63 of that group, waiting for the end of a phase with parity 0, with 1 of 65 arrivals and 0 "
            "bytes pending; likewise in 1 more group");
}

TEST_CASE("a kernel that never ends and never repeats can say where its threads stand") {
  bench gpu(64, 20);
  gpu.request.resident_groups = 2;
  gpu.start({module_with(waiting_for_mbarrier(one_arrival_short, "mov.u64 %rd1, %globaltimer;"))});
  REQUIRE(gpu.running->advance() == sim::progress::waiting);
  check_has(text_of(gpu.running->hang()), "k was still running\n", "128 threads at the mbarrier", "1 of 65 arrivals",
            "18 groups had not started");
}

TEST_CASE("running threads are grouped by source line, and a pause stops even a busy kernel") {
  bench gpu(96);
  gpu.start({module_with("setp.lt.u32 %p0, %t, 32;\n.loc 1 5 1\n @%p0 bar.sync 0;\n.loc 1 7 1\n"
                         "again: add.u64 %rd0, %rd0, 1; add.u64 %rd0, %rd0, 1; bra again;") +
             ".file 1 \"main.cu\"\n"});
  gpu.device.asked.wanted = {false, false, false};
  std::thread pauser([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    ++sim::pause_requests;
  });
  const sim::progress state = gpu.running->advance();
  pauser.join();
  --sim::pause_requests;
  CHECK(state == sim::progress::waiting);
  while (text_of(gpu.running->hang()).find("at barrier") == std::string::npos)
    static_cast<void>(gpu.running->advance());
  check_has(text_of(gpu.running->hang()), "32 threads at barrier 0", "at main.cu:5", "waiting for threads 32-95",
            "64 threads running", "at main.cu:7");
}
