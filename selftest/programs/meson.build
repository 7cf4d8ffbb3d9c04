# Whole programs, and the Python tests that run them as a user would.
python = find_program('python3')
harness = files('harness.py')
# For test(name, python, args: [harness, module], depends: programs, kwargs: whole_program).
whole_program = {'protocol': 'tap', 'timeout': 900, 'env': selftest_env}

subdir('launch')

if import('fs').exists('generated_code/meson.build')
  subdir('generated_code')
endif
