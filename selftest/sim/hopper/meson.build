# These run on a GPU too, where tools/test-hardware records what they print.
layouts_and_replay = []
foreach name : ['layouts', 'replay']
  objects = static_library(
    'hopper_' + name,
    name + '.cpp',
    cpp_args: cuda_headers,
    override_options: quick_options,
  ).extract_all_objects(recursive: false)
  layouts_and_replay += executable(name + '_sim', objects: objects, dependencies: ktest_sim_dep, link_language: 'cpp')
  gpu_programs += executable(name, objects: objects, link_language: 'cuda', override_options: cuda_options)
endforeach

hopper_programs = layouts_and_replay + simulated_examples['hopper_product']

# Its PTX is not compressed, so that the tests can take instructions out of the program.
if cpp.has_header('cutlass/version.h')
  cutlass_gemm = executable(
    'cutlass_gemm_sim',
    'cutlass_gemm.cu',
    dependencies: ktest_sim_dep,
    cuda_args: ['-gencode=arch=compute_90a,code=compute_90a', '--expt-relaxed-constexpr', '--no-compress', '-DNDEBUG', '-w'],
    override_options: plain_cuda_options + ['werror=false'],
  )
  hopper_programs += cutlass_gemm
endif

hopper_env = selftest_env
hopper_env.prepend('PYTHONPATH', meson.current_source_dir())
test(
  'hopper',
  python,
  args: [harness, 'test_hopper'],
  depends: hopper_programs,
  kwargs: whole_program + {'env': hopper_env},
)
