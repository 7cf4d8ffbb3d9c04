project('my-project', 'cpp', 'cuda', default_options: ['buildtype=debugoptimized'])

ktest = dependency('ktest-main', fallback: 'ktest')
meson.add_postconf_script(ktest.get_variable('track_headers'))

tests = executable('tests', 'tests.cu', dependencies: ktest)
test('kernels', tests, args: '--reporters=tap', protocol: 'tap')

simulated = executable(
  'tests-simulated',
  objects: tests.extract_all_objects(recursive: true),
  dependencies: [ktest, dependency('ktest-sim')],
)
test('kernels, simulated', simulated, args: '--reporters=tap', protocol: 'tap')
