# Subnormals must count even where the device flushes them.
foreach name : ['numbers', 'structured', 'tensors', 'texts']
  program = executable(
    name,
    name + '.cu',
    dependencies: ktest_main_dep,
    cuda_args: gpu_args + ['-ftz=true'],
    override_options: cuda_options,
  )
  launching_programs += program
  simulated_programs += executable(name + '_sim', objects: program.extract_all_objects(recursive: true), kwargs: twin)
endforeach

tensors_on_fake_gpu = executable(
  'tensors_on_fake_gpu',
  'tensors_on_fake_gpu.cpp',
  dependencies: ktest_main_dep,
  override_options: quick_options,
)
test('tensors', python, args: [harness, 'test_tensors', 'test_npy'], depends: tensors_on_fake_gpu, kwargs: whole_program)
