// Prints a CUDA file with every form as inline PTX. Many share a kernel, since nvcc spends its time on kernels.
#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "form.hpp"
#include "register_list.hpp"

namespace {

using namespace instructions;

constexpr std::size_t forms_in_a_kernel = 100;

void print_case(const form& each) {
  const register_list operands(each.operands, false);
  const register_list results(each.results, true);
  const char* const warp = each.lanes == 1 ? "" : ".reg .b32 tile, lane; mov.b32 tile, %2; mov.b32 lane, %%laneid; ";
  std::printf(R"(#if __CUDA_ARCH__ >= %d0
    case %zu:
      asm volatile("{ .reg .b32 at; %s%s%s%s"
                   "%s%s"  // the form
                   " %s}"
                   :: "l"(operands + thread * %zu), "l"(results + thread * %zu), "r"(tile) : "memory");
      break;
#endif
)",
              each.sm, each.index, warp, operands.declarations.c_str(), results.declarations.c_str(),
              operands.moves.c_str(), each.text.c_str(), each.text.back() == ' ' ? "" : ";", results.moves.c_str(),
              each.operands.size(), each.results.size());
}

}  // namespace

int main() {
  std::puts("#include \"kernels.hpp\"\n\nnamespace instructions {");
  const std::vector<form>& forms = all_forms();
  std::string names;
  for (std::size_t first = 0; first < forms.size(); first += forms_in_a_kernel) {
    const std::string name = "forms_from_" + std::to_string(first);
    names += name + ", ";
    std::printf(R"(
__global__ void %s(int form_index, const word* operands, word* results) {
  __shared__ __align__(32) char memory[4096];
  [[maybe_unused]] const auto tile = static_cast<unsigned>(__cvta_generic_to_shared(memory));
  [[maybe_unused]] const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  switch (form_index) {
)",
                name.c_str());
    for (std::size_t index = first; index < std::min(first + forms_in_a_kernel, forms.size()); ++index)
      print_case(forms[index]);
    std::puts("    default: __trap();\n  }\n}");
  }
  std::printf(R"(
kernel kernel_with(std::size_t form_index) {
  static const kernel all[] = {%s};
  return all[form_index / %zu];
}

}  // namespace instructions
)",
              names.c_str(), forms_in_a_kernel);
}
