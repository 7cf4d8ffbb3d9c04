driver_calls = executable(
  'calls',
  'calls.cpp',
  cpp_args: cuda_headers,
  dependencies: ktest_sim_dep,
  override_options: quick_options,
)

driver_env = selftest_env
driver_env.prepend('PYTHONPATH', meson.current_source_dir())
test(
  'driver',
  python,
  args: [harness, 'test_driver'],
  depends: [driver_calls, ktest_sim_driver],
  kwargs: whole_program + {'env': driver_env},
)
