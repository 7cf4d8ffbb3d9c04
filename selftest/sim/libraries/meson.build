# nvcc is slow on these, so they hold PTX alone, which a GPU compiles as it loads it. Under -G even counting a kernel's
# registers takes seconds, so there one simulated device has to do.
newest_ptx = '-gencode=arch=compute_90,code=compute_90'
has_gpu = gpu_args != []
builds = {
  'libraries': {'flags': [oldest_ptx], 'devices': ['t4', 'h100']},
  'libraries_debug': {'flags': ['-G'] + (has_gpu ? [oldest_ptx] : []), 'devices': ['h100']},
}

foreach name, build : builds
  program = executable(
    name,
    'libraries.cu',
    dependencies: ktest_main_dep,
    cuda_args: build['flags'] + newest_ptx,
    override_options: plain_cuda_options,
  )
  gpu_programs += program
  patient = tap['args'] + ['--timeout=300']
  if has_gpu
    test(name, program, suite: 'gpu', kwargs: tap + {'args': patient})
  endif

  simulated = executable(name + '_sim', objects: program.extract_all_objects(recursive: true), kwargs: twin)
  foreach device : build['devices']
    test(name + ' on ' + device, simulated, kwargs: tap + {'args': patient + ['--sim-device=' + device, '--no-skips']})
  endforeach
  if name == 'libraries'
    # After a scan, a wide tile's shuffle leans on lockstep: see "Schedules" in docs/simulator.md.
    scheduled = ['--sim-seed=4', '-tce=cg::thread_block_tile across warps']
    foreach label, flags : {'under a schedule': scheduled, 'on two cores': ['--sim-checks=none', '--sim-threads=2']}
      test('libraries ' + label, simulated, kwargs: tap + {'args': patient + flags + ['--no-skips']})
    endforeach
  endif
endforeach
