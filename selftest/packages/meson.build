# Most of these build what they need themselves, so they start first. test_toolchains.py is left to tools/test-packages.
packages_env = selftest_env
packages_env.prepend('PYTHONPATH', meson.current_source_dir())
foreach name : ['ci', 'cmake', 'linking', 'meson', 'public_names', 'rebuilds']
  test(
    name,
    python,
    args: [harness, 'test_' + name],
    depends: [ktest_sim_preload, misbehaving],
    priority: 1,
    suite: 'packages',
    kwargs: whole_program + {'env': packages_env},
  )
endforeach
