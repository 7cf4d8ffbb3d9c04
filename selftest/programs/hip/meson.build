# HIP programs, and the stand-in runtime on which they run. It needs one architecture with waves of 64 lanes and one
# with 32, whatever hip_arch says.
processors = ['gfx90a', 'gfx1030']
foreach name : processors
  if name not in get_option('hip_arch')
    message('the tests of HIP are left out, since hip_arch lacks', name)
    subdir_done()
  endif
endforeach

stand_in = shared_module(
  'stand-in',
  '../../fakes/hip_runtime/runtime.cpp',
  cpp_args: ['-D__HIP_PLATFORM_AMD__', '-idirafter', rocm / 'include'],
  dependencies: ktest_dep,
  override_options: ['optimization=1', 'debug=false'],
)

cuda_names = '-I' + meson.current_source_dir() / '../../fakes/cuda_names'
# Optimising their host code would only take time.
test_flags = hip_warnings + ['-Wno-literal-range', '-O3', '-Xarch_host', '-O0', cuda_names]
hip_tests = {}
foreach name, source : {'on': files('on_hip.hip'), 'typed': files('../typed/typed.cu')}
  program = executable(name + '_hip', hip.process(source, extra_args: test_flags), kwargs: hip_program)
  hip_tests += {name: {'program': program, 'source': source}}
endforeach

retarget = ['python3', files('../../fakes/hip_runtime/retarget.py'), '@INPUT@', '@OUTPUT@', env, hipcc_for_amd]
hip_built = [stand_in, executable('code_hip', hip.process('code.hip', extra_args: test_flags), kwargs: hip_program)]
foreach name, each : hip_examples + hip_tests
  hip_built += each['program']
  foreach processor : processors
    to_ir = generator(
      env,
      arguments: hipcc_for_amd + hip_flags + ['--offload-arch=' + processor, '--cuda-device-only', '-S', '-emit-llvm'] + hip_compile,
      output: '@PLAINNAME@.ll',
      depfile: '@PLAINNAME@.d',
    )
    hip_built += custom_target(
      input: to_ir.process(each['source'], extra_args: ['-w', cuda_names]),
      output: name + '_hip.' + processor + '.so',
      command: retarget + ['--offload-arch=' + processor],
      build_by_default: true,
    )
  endforeach
endforeach

hip_env = selftest_env
hip_env.prepend('PYTHONPATH', meson.current_source_dir(), meson.current_source_dir() / '../../packages')
foreach name : ['build', 'code', 'launch']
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
