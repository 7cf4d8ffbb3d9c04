api = executable(
  'api',
  'api.cu',
  dependencies: ktest_main_dep,
  cuda_args: [oldest_ptx],
  override_options: plain_cuda_options,
)
test('runtime api', api, suite: 'gpu', kwargs: tap)
gpu_programs += api

api_sim = executable('api_sim', objects: api.extract_all_objects(recursive: true), kwargs: twin)
foreach device : ['h100', 'a100', 't4', 'orin', 'rtx5090', 'tiny']
  arguments = tap['args'] + ['--sim-device=' + device, '--no-skips']
  test('runtime api on ' + device, api_sim, suite: 'quick', kwargs: tap + {'args': arguments})
endforeach

strictly = ['--sim-checks=all,strict,leak', '--test-case=ktest*own fills*']
test('own copies under strict', api_sim, suite: 'quick', kwargs: tap + {'args': tap['args'] + strictly})

scenario_args = ['--default-stream=per-thread', '-Xptxas=-dlcm=ca', oldest_ptx]
foreach target : ['80', '90a']
  scenario_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(target)
endforeach
scenarios = executable(
  'scenarios',
  'scenarios.cu',
  dependencies: ktest_sim_dep,
  cuda_args: scenario_args,
  override_options: plain_cuda_options,
)

runtime_env = selftest_env
runtime_env.prepend('PYTHONPATH', meson.current_source_dir())
test(
  'runtime',
  python,
  args: [harness, 'test_runtime'],
  depends: [scenarios, ktest_sim_preload],
  kwargs: whole_program + {'env': runtime_env},
)
