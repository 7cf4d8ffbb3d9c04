checked_programs = []
foreach name, source : {'cases': 'cases.cu', 'hidden_bugs': '../../../examples/hidden_bugs.cu'}
  foreach suffix, flag : {'': '-lineinfo', '_debug': '-G'}
    object = source.replace('/', '_')  # as Meson names it
    checked_programs += executable(
      name + suffix,
      source,
      dependencies: [ktest_main_dep, ktest_sim_dep],
      cuda_args: [oldest_ptx, flag],
      override_options: plain_cuda_options,
    )
  endforeach
endforeach

checks_env = selftest_env
checks_env.prepend('PYTHONPATH', meson.current_source_dir())
foreach name : ['checks', 'settings', 'generated_kernels']
  test(
    name,
    python,
    args: [harness, 'test_' + name],
    depends: checked_programs,
    kwargs: whole_program + {'env': checks_env},
  )
endforeach
