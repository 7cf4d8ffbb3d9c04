# Whole programs, and the Python tests that run them as a user would.
python = find_program('python3')
harness = files('harness.py')
whole_program = {'protocol': 'tap', 'timeout': 900, 'env': selftest_env}

launching_programs = []
simulated_programs = []
subdir('data')
subdir('generated_code')
subdir('launch')
subdir('runner')
subdir('typed')

test('jobs', python, args: [harness, 'test_jobs'], depends: generated_code_programs + [misbehaving], kwargs: whole_program)
test('gpu', python, args: [harness, 'test_gpu'], depends: launching_programs, suite: 'gpu', kwargs: whole_program)
test(
  'simulated',
  python,
  args: [harness, 'test_simulated'],
  depends: launching_programs + simulated_programs,
  kwargs: whole_program,
)
test(
  'tutorial',
  python,
  args: [harness, 'test_tutorial'],
  depends: [simulated_examples['transpose'], simulated_examples['swizzle']],
  kwargs: whole_program,
)
gpu_programs += launching_programs

# These build what they need themselves, which takes long, so they start first.
foreach name : ['compile_errors', 'layers', 'suites']
  test(name, python, args: [harness, 'test_' + name], priority: 1, kwargs: whole_program)
endforeach
