# HIP programs. They link HIP's runtime, and the tests preload the simulator. They need one architecture with waves of 64
# lanes and one with 32, whatever hip_arch says.
foreach name : ['gfx90a', 'gfx1030']
  if name not in get_option('hip_arch')
    message('the tests of HIP are left out, since hip_arch lacks', name)
    subdir_done()
  endif
endforeach

hip_built = hip_examples + [
  ktest_sim_hip,
  shared_module(
    'aborting-hip',
    '../../fakes/aborting_hip.cpp',
    cpp_args: ['-D__HIP_PLATFORM_AMD__'] + hip_headers,
    dependencies: system_deps,
  ),
]

cuda_names = '-I' + meson.current_source_dir() / '../../fakes/cuda_names'
# Optimising their host code would only take time.
test_flags = hip_warnings + ['-Wno-literal-range', '-O3', '-Xarch_host', '-O0', cuda_names]
sources = {
  'code': 'code.hip',
  'edge_groups': 'edge_groups.hip',
  'on': 'on_hip.hip',
  'portable': 'portable.hip',
  'simulated': 'simulated.hip',
  'typed': '../typed/typed.cu',
}
foreach name, source : sources + (has_rocprim ? {'rocprim': 'rocprim.hip'} : {})
  hip_built += executable(name + '_hip', hip.process(source, extra_args: test_flags), kwargs: hip_program)
endforeach

hip_env = selftest_env
hip_env.prepend('PYTHONPATH', meson.current_source_dir(), meson.current_source_dir() / '../../packages')
foreach name : ['build', 'code', 'launch', 'simulated']
  test(
    'hip ' + name,
    find_program('python3'),
    args: [files('../harness.py'), 'test_hip_' + name],
    suite: name == 'build' ? ['packages'] : [],
    depends: hip_built,
    env: hip_env,
    protocol: 'tap',
    timeout: 900,
  )
endforeach
