on_fake_gpu = executable(
  'on_fake_gpu',
  'on_fake_gpu.cpp',
  dependencies: ktest_main_dep,
  override_options: quick_options,
)

on_gpu = executable(
  'on_gpu',
  'on_gpu.cu',
  dependencies: ktest_main_dep,
  cuda_args: ['-arch=sm_75'],
  override_options: cuda_options,
)
launching_programs += on_gpu
simulated_programs += executable('on_gpu_sim', objects: on_gpu.extract_all_objects(recursive: true), kwargs: twin)
simulated_programs += ktest_sim_preload

# Where no architecture is chosen, one for which -rdc is hard on registers.
launch_args = gpu_args == [] ? ['-arch=sm_90'] : gpu_args

# Two files in one program, with and without relocatable device code.
foreach name, rdc : {'cuda_only': [], 'cuda_only_rdc': ['-rdc=true']}
  second = static_library(
    name,
    'second_file.cu',
    dependencies: ktest_dep,
    cuda_args: launch_args + rdc,
    override_options: cuda_options,
  ).extract_all_objects(recursive: false)
  program = executable(
    name,
    'cuda_only.cu',
    objects: second,
    dependencies: ktest_main_dep,
    cuda_args: launch_args + rdc,
    link_args: launch_args,
    override_options: cuda_options,
  )
  launching_programs += program
  simulated_programs += executable(
    name + '_sim',
    objects: [program.extract_all_objects(recursive: false), second],
    link_args: launch_args,
    kwargs: twin,
  )
endforeach

false_passes = executable(
  'false_passes',
  'false_passes.cu',
  dependencies: ktest_main_dep,
  cuda_args: launch_args,
  override_options: cuda_options,
)
launching_programs += false_passes
test(
  'false passes',
  python,
  args: [harness, 'test_false_passes'],
  depends: executable('false_passes_sim', objects: false_passes.extract_all_objects(recursive: true), kwargs: twin),
  kwargs: whole_program,
)

simulated_programs += executable(
  'findings_sim',
  'findings.cu',
  cuda_args: ['-arch=sm_90'],
  kwargs: twin,
)

test('launch', python, args: [harness, 'test_launch'], depends: on_fake_gpu, suite: 'quick', kwargs: whole_program)

measured = executable('measured_sim', 'measured.cu', cuda_args: ['-arch=compute_90', '-lineinfo'], kwargs: twin)
test('measured', python, args: [harness, 'test_measured'], depends: [measured] + simulated_programs, kwargs: whole_program)

edge_groups = []
foreach name, flag : {'edge_groups_sim': '-lineinfo', 'edge_groups_debug_sim': '-G'}
  edge_groups += executable(
    name,
    'edge_groups.cu',
    dependencies: [ktest_main_dep, ktest_sim_dep],
    cuda_args: ['-arch=compute_90', flag],
    override_options: plain_cuda_options,
  )
endforeach
test('edge groups', python, args: [harness, 'test_edge_groups'], depends: edge_groups, kwargs: whole_program)
