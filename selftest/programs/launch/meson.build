on_fake_gpu = executable(
  'on_fake_gpu',
  'on_fake_gpu.cpp',
  include_directories: fake_gpu,
  dependencies: ktest_main_dep,
  override_options: quick_options,
)

# Where no architecture is chosen, one for which -rdc is hard on registers.
launch_args = gpu_args == [] ? ['-arch=sm_90'] : gpu_args

here = 'selftest/programs/launch/'
on_gpu = executable(
  'on_gpu',
  'on_gpu.cu',
  dependencies: ktest_main_dep,
  cuda_args: ['-arch=sm_75'] + track_headers.format(here + 'on_gpu', 'on_gpu.cu').split(),
  override_options: cuda_options,
)

# Two files in one program, with and without relocatable device code.
two_file_programs = []
foreach name, rdc : {'cuda_only': [], 'cuda_only_rdc': ['-rdc=true']}
  second = static_library(
    name,
    'second_file.cu',
    dependencies: ktest_dep,
    cuda_args: launch_args + rdc + track_headers.format(here + 'lib' + name + '.a', 'second_file.cu').split(),
    override_options: cuda_options,
  )
  two_file_programs += executable(
    name,
    'cuda_only.cu',
    objects: second.extract_all_objects(recursive: false),
    dependencies: ktest_main_dep,
    cuda_args: launch_args + rdc + track_headers.format(here + name, 'cuda_only.cu').split(),
    link_args: launch_args,
    override_options: cuda_options,
  )
endforeach

test('launch', python, args: [harness, 'test_launch'], depends: on_fake_gpu, kwargs: whole_program)
test('gpu', python, args: [harness, 'test_gpu'], depends: [on_gpu, two_file_programs], suite: 'gpu', kwargs: whole_program)
gpu_programs += [on_gpu, two_file_programs]
