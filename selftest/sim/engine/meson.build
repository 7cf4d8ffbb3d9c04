# From an archive a test takes only the engine, and can replace the part that lists the tools.
sim_archive = static_library('sim-parts', objects: sim_objects)

foreach name : ['engine', 'extra_tool']
  program = executable(
    name,
    name + '.cpp',
    cpp_args: '-DSELFTEST_SOURCE="@0@"'.format(meson.project_source_root()),
    link_with: sim_archive,
    dependencies: ktest_main_dep,
    override_options: quick_options,
  )
  test(name, program, suite: 'quick', kwargs: tap)
  if name == 'engine'
    engine_tests = program
  endif
endforeach

not_on_t4 = '-tce=redux,elect *,cp.async *,an mbarrier *,bulk copies *,atomics on vectors*'
foreach name, debug : {'kernels': [], 'kernels_debug': ['-G']}
  program = executable(
    name,
    'kernels.cu',
    dependencies: ktest_main_dep,
    cuda_args: ['-gencode=arch=compute_75,code=compute_75', '-gencode=arch=compute_90,code=compute_90'] + debug,
    override_options: plain_cuda_options,
  )
  test(name, program, suite: 'gpu', kwargs: tap)
  gpu_programs += program

  # The t4 gets the handlers that use no vector instructions of the host's.
  simulated = executable(name + '_sim', objects: program.extract_all_objects(recursive: true), kwargs: twin)
  test(name + ' on h100', simulated, kwargs: tap + {'args': tap['args'] + ['--no-skips']})
  test(
    name + ' on t4',
    simulated,
    env: ['KTEST_SIM_DEVICE=t4', 'KTEST_SIM_PORTABLE=1'],
    kwargs: tap + {'args': tap['args'] + ['--no-skips', not_on_t4]},
  )
endforeach
