# Each example's own flags, the simulated devices on which it runs, and the tests that some or all of them leave out.
every_device = ['h100', 'a100', 't4', 'orin', 'tiny']
examples = {
  'mykernels': {'devices': every_device, 'not on tiny': ['cub::BlockScan numbers the threads']},
  'groups': {'devices': every_device, 'flags': ['--extended-lambda'], 'not on tiny': ['a group of 1024 threads*']},
  'copies': {'devices': every_device},
  'streams': {},
  'manual': {},
  'sampled_images': {'devices': every_device},
  'machine_learning': {},
  # selftest/programs/test_tutorial.py expects the failures of these two.
  'transpose': {'flags': ['-lineinfo'], 'nowhere': ['any layout', 'no barrier', 'no padding']},
  'swizzle': {'flags': ['-lineinfo'] + (gpu_args == [] ? ['-arch=sm_80'] : []), 'nowhere': ['plain rows']},
  # These have the bugs, and selftest/sim/checks expects their findings.
  'hidden_bugs': {
    'flags': ['-lineinfo'],
    'nowhere': [
      'a warp reads what lane 0 stored', 'two sums share their scratch', '48 threads shuffle with a full mask',
      '256 threads *', 'only the store is guarded', 'an unlock has no fence', 'two groups share a lock of one',
      'a memset covers a quarter',
    ],
  },
  # Its code runs on no other architecture. selftest/sim/hopper expects the findings of the two mistakes.
  'hopper_product': {
    'only for': 'sm_90',
    'flags': ['-lineinfo', '-gencode=arch=compute_90a,code=sm_90a', '-gencode=arch=compute_90a,code=compute_90a'],
    'nowhere': ['a stage is refilled too early', 'the proxy fence is missing'],
  },
  'run_length_encode': {'options': plain_cuda_options, 'not on h100': ['more than 2^32 items']},
}

simulated_examples = {}
foreach name, example : has_cuda ? examples : {}
  program = executable(
    name,
    name + '.cu',
    dependencies: ktest_main_dep,
    cuda_args: ('only for' in example ? [] : gpu_args) + example.get('flags', []),
    override_options: example.get('options', cuda_options),
  )
  arguments = tap['args']
  foreach pattern : example.get('nowhere', [])
    arguments += '--test-case-exclude=' + pattern
  endforeach
  if get_option('gpu_arch') in ['', example.get('only for', get_option('gpu_arch'))]
    test(name, program, suite: ['examples', 'gpu'], kwargs: tap + {'args': arguments})
    gpu_programs += program
  endif

  # The same objects again, with the simulator in the place of CUDA's runtime.
  simulated = executable(
    name + '_sim',
    objects: program.extract_all_objects(recursive: true),
    dependencies: [ktest_main_dep, ktest_sim_dep],
    override_options: cuda_options,
  )
  simulated_examples += {name: simulated}
  foreach device : example.get('devices', ['h100'])
    on_device = arguments + ['--sim-device=' + device, '--no-skips']
    foreach pattern : example.get('not on ' + device, [])
      on_device += '--test-case-exclude=' + pattern
    endforeach
    suites = ['examples'] + (name == 'mykernels' ? ['quick'] : [])
    test(name + ' on ' + device, simulated, suite: suites, kwargs: tap + {'args': on_device})
  endforeach
endforeach

# The README's, which is there to fail.
if has_cuda
  readme_example = executable(
    'sum',
    'sum.cu',
    dependencies: [ktest_main_dep, ktest_sim_dep],
    cuda_args: gpu_args,
    override_options: cuda_options,
  )
endif

# It launches nothing, so it has no twin. It needs nvdisasm and clang.
if has_cuda
  generated_code = executable(
    'generated_code',
    'generated_code.cu',
    dependencies: ktest_main_dep,
    override_options: cuda_options,
  )
  test('generated_code', generated_code, suite: 'examples', kwargs: tap + {'args': tap['args'] + ['--no-skips']})
endif

# The portable ones once more, from the same files, and those for AMD alone.
if has_hip
  sources = ['groups.cu', 'streams.cu', 'sampled_images.cu', 'waves.hip'] + (has_rocprim ? ['block_scan.hip'] : [])
  foreach source : sources
    name = fs.stem(source) + '_hip'
    program = executable(name, hip.process(source, extra_args: hip_warnings), kwargs: hip_program)
    if source != 'waves.hip'  # which is there to fail
      arguments = tap['args'] + ['--test-case-exclude=*one tex instruction']  # which reads PTX
      test(name, program, suite: ['examples', 'amd'], kwargs: tap + {'args': arguments})
    endif
    hip_examples += program
  endforeach
endif
