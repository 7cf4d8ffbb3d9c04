# Each example's own flags, and the simulated devices on which it runs.
every_device = ['h100', 'a100', 't4', 'orin', 'tiny']
examples = {
  'mykernels': {'devices': every_device},
  'groups': {'devices': every_device, 'flags': ['--extended-lambda']},
  'copies': {'devices': every_device},
  'streams': {},
  'manual': {},
  'sampled_images': {'devices': every_device},
  'machine_learning': {},
  # Its buggy tests are marked to be skipped.
  'hidden_bugs': {'may_skip': true, 'flags': ['-lineinfo']},
  # One test needs real hardware.
  'run_length_encode': {'may_skip': true, 'options': plain_cuda_options},
}

foreach name, example : has_cuda ? examples : {}
  program = executable(
    name,
    name + '.cu',
    dependencies: ktest_main_dep,
    cuda_args: gpu_args + example.get('flags', []),
    override_options: example.get('options', cuda_options),
  )
  test(name, program, suite: ['examples', 'gpu'], kwargs: tap)
  gpu_programs += program

  # The same objects again, with the simulator in the place of CUDA's runtime.
  simulated = executable(
    name + '_sim',
    objects: program.extract_all_objects(recursive: true),
    dependencies: [ktest_main_dep, ktest_sim_dep],
    override_options: cuda_options,
  )
  foreach device : example.get('devices', ['h100'])
    # The tiny device has no group of more than 64 threads.
    may_skip = device == 'tiny' or example.get('may_skip', false)
    arguments = tap['args'] + ['--sim-device=' + device] + (may_skip ? [] : ['--no-skips'])
    test(name + ' on ' + device, simulated, suite: 'examples', kwargs: tap + {'args': arguments})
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
  sources = ['groups.cu', 'streams.cu', 'sampled_images.cu', 'waves.hip']
  if cpp.has_header('rocprim/rocprim_version.hpp', args: '-I' + rocm / 'include')
    sources += 'block_scan.hip'
  endif
  foreach source : sources
    name = fs.stem(source) + '_hip'
    program = executable(name, hip.process(source, extra_args: hip_warnings), kwargs: hip_program)
    if source != 'waves.hip'  # which is there to fail
      test(name, program, suite: ['examples', 'amd'], kwargs: tap)
    endif
    hip_examples += {fs.stem(source): {'program': program, 'source': files(source)}}
  endforeach
endif
