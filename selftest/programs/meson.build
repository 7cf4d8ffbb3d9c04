# Whole programs, and the Python tests that run them as a user would.
python = find_program('python3')
harness = files('harness.py')
whole_program = {'protocol': 'tap', 'timeout': 900, 'env': selftest_env}

subdir('generated_code')
subdir('launch')
subdir('runner')

# These build what they need themselves.
foreach name : ['compile_errors', 'consumer', 'layers']
  test(name, python, args: [harness, 'test_' + name], kwargs: whole_program)
endforeach
