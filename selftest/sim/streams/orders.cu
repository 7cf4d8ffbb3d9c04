// A program that knows nothing of ktest's tests: orders [CASE buggy|mended [unprivileged]]. With no case it lists them.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>

#include "between_streams.cuh"
#include "generated.cuh"
#include "with_host.cuh"

/// As a container does.
void forbid_userfaultfd() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{4, rules};
  expect(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "seccomp");
}

/// Prints whether the simulator can see reads of a page that holds other bytes too.
CASE(probe_userfaultfd) { std::printf("%d\n", ::syscall(SYS_userfaultfd, 0) >= 0 ? 1 : 0); }

int main(int count, char** words) {
  if (count > 3) forbid_userfaultfd();
  if (count > 2) return cases.at(words[1])(words[2][0] == 'm'), 0;
  for (const auto& each : cases) std::puts(each.first.c_str());
}
