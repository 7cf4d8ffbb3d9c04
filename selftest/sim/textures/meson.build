textures = executable(
  'textures',
  'textures.cu',
  dependencies: ktest_main_dep,
  cuda_args: [oldest_ptx],
  override_options: plain_cuda_options,
)
test('textures', textures, suite: 'gpu', kwargs: tap + {'args': tap['args'] + ['-tse=mistakes,simulated']})
gpu_programs += textures

textures_sim = executable('textures_sim', objects: textures.extract_all_objects(recursive: true), kwargs: twin)
test('textures on h100', textures_sim, kwargs: tap + {'args': tap['args'] + ['-tse=mistakes', '--no-skips']})

textures_env = selftest_env
textures_env.prepend('PYTHONPATH', meson.current_source_dir())
test(
  'texture reports',
  python,
  args: [harness, 'test_textures'],
  depends: textures_sim,
  kwargs: whole_program + {'env': textures_env},
)
