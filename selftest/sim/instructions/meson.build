# A form and its reference are declared once, in forms/. The kernels are written from that list.
forms = static_library('forms', 'forms.cpp', override_options: quick_options)
without_mpfr = declare_dependency(
  link_with: [forms, static_library('without_mpfr', 'without_mpfr.cpp', override_options: quick_options)],
)
mpfr = cpp.find_library('mpfr', has_headers: ['mpfr.h'], required: false)
references = without_mpfr
if mpfr.found()
  references = declare_dependency(
    link_with: [forms, static_library('with_mpfr', 'with_mpfr.cpp', override_options: quick_options)],
    dependencies: [mpfr, cpp.find_library('gmp')],
  )
endif

writer = executable('write_kernels', 'write_kernels.cpp', dependencies: without_mpfr, override_options: quick_options)

tensor_cores = executable(
  'tensor_cores',
  'tensor_cores.cpp',
  link_with: sim_archive,
  dependencies: [ktest_main_dep, without_mpfr],
  override_options: quick_options,
)
test('tensor cores', tensor_cores, kwargs: tap)
test('tensor cores without AVX2', tensor_cores, env: {'KTEST_SIM_PORTABLE': '1'}, kwargs: tap)

# sm_90 has every form, and assembling for it shows that each is valid PTX.
kernel_args = []
foreach arch : get_option('gpu_arch') in ['', 'sm_90'] ? ['90'] : ['90', get_option('gpu_arch').split('_')[-1]]
  foreach code : ['sm', 'compute']
    kernel_args += '-gencode=arch=compute_@0@,code=@1@_@0@'.format(arch, code)
  endforeach
endforeach
kernels = static_library(
  'kernels',
  custom_target('kernels.cu', output: 'kernels.cu', command: writer, capture: true),
  cuda_args: kernel_args,
  override_options: plain_cuda_options,
).extract_all_objects(recursive: false)

objects = {}
foreach name, arch_args : {
  'compare': kernel_args,
  'record': [],
  'intrinsics': ['-gencode=arch=compute_75,code=compute_75', '-gencode=arch=compute_90,code=compute_90'],
  'findings': ['-arch=sm_90'],
}
  compiled = static_library(
    name,
    name + '.cu',
    dependencies: ktest_dep,
    cuda_args: arch_args,
    override_options: plain_cuda_options,
  )
  objects += {name: compiled.extract_all_objects(recursive: false)}
endforeach

# Only nvcc knows where the CUDA runtime is, and Meson does not ask it unless it sees a .cu file.
on_gpu = {'dependencies': [ktest_main_dep, references], 'link_language': 'cuda', 'override_options': cuda_options}
simulated = twin + {'dependencies': twin['dependencies'] + [references]}

compared = [objects['compare'], objects['intrinsics'], kernels]
instructions = executable('instructions', objects: compared, kwargs: on_gpu)
test('instructions', instructions, suite: 'gpu', kwargs: tap)
gpu_programs += [instructions, executable('record', objects: [objects['record'], kernels], kwargs: on_gpu)]

instructions_sim = executable('instructions_sim', objects: compared, kwargs: simulated)
strictly = tap + {'args': tap['args'] + (mpfr.found() ? ['--no-skips'] : [])}
test('instructions on h100', instructions_sim, kwargs: strictly)
test('instructions without AVX2', instructions_sim, env: {'KTEST_SIM_PORTABLE': '1'}, kwargs: strictly)
test(
  'instructions one lane at a time',
  instructions_sim,
  kwargs: strictly + {'args': strictly['args'] + ['--sim-seed=1']},
)
test(
  'approximations at their worst',
  instructions_sim,
  kwargs: strictly + {'args': strictly['args'] + ['--sim-approximations=worst', '-tc=approximations*,*sm_90*']},
)
test(
  'intrinsics on t4',
  instructions_sim,
  kwargs: tap + {'args': tap['args'] + ['--sim-device=t4', '--source-file=*intrinsics.cu']},
)

test(
  'instruction record and findings',
  python,
  args: [harness, 'test_instructions'],
  env: {
    'SELFTEST_BUILD': meson.project_build_root(),
    'PYTHONPATH': meson.current_source_dir(),
    'PYTHONDONTWRITEBYTECODE': '1',
  },
  depends: [
    executable('record_sim', objects: [objects['record'], kernels], kwargs: simulated),
    executable('findings_sim', objects: objects['findings'], kwargs: twin),
    executable(
      'without_mpfr_sim',
      objects: [objects['compare'], kernels],
      kwargs: twin + {'dependencies': twin['dependencies'] + [without_mpfr]},
    ),
  ],
  protocol: 'tap',
  timeout: 600,
)
