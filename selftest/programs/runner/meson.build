misbehaving = executable(
  'misbehaving',
  'misbehaving.cpp',
  dependencies: ktest_main_dep,
  override_options: quick_options,
)
foreach name : ['loops', 'neighbours']
  program = executable(name, name + '.cpp', dependencies: ktest_main_dep, override_options: quick_options)
  test(name, python, args: [harness, 'test_' + name], depends: program, suite: 'quick', kwargs: whole_program)
endforeach
test('registration', python, args: [harness, 'test_registration'], depends: misbehaving, kwargs: whole_program)
test('runner', python, args: [harness, 'test_runner'], depends: misbehaving, suite: 'quick', kwargs: whole_program)
test('killing', python, args: [harness, 'test_killing'], depends: misbehaving, kwargs: whole_program)
if get_option('examples')
  quoted = [misbehaving, readme_example]
  test('documentation', python, args: [harness, 'test_documentation'], depends: quoted, kwargs: whole_program)
endif
