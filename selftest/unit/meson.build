# Tests of plain C++, in one program. The folders are named as in include/ktest.
unit = executable(
  'unit',
  'binary/amd_formats.cpp',
  'binary/formats.cpp',
  'codegen/parts.cpp',
  'codegen/program.cpp',
  'data/runs.cpp',
  'launch/plan.cpp',
  'match/differential.cpp',
  'match/match.cpp',
  'ptx/parse.cpp',
  'runner/plumbing.cpp',
  'sim/costs.cpp',
  'support/tools.cpp',
  cpp_args: cuda_headers,
  dependencies: ktest_main_dep,
  override_options: quick_options,
)
test('unit', unit, env: selftest_env, kwargs: tap + {'args': tap['args'] + ['--timeout=500']})
