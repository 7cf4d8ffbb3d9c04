# Subnormals must count even where the device flushes them.
foreach name : ['numbers', 'structured', 'texts']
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
