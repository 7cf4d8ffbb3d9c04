project('my-hip-project', 'cpp')

hip = subproject('ktest', default_options: ['hip=enabled']).get_variable('hip')
tests = executable('tests', hip.process('tests.hip'), dependencies: dependency('ktest-hip'))
test('kernels', tests, args: '--reporters=tap', protocol: 'tap')

simulator = [dependency('ktest-main'), dependency('ktest-sim-hip')]
simulated = executable('tests-simulated', hip.process('tests.hip'), dependencies: simulator)
test('kernels, simulated', simulated, args: '--reporters=tap', protocol: 'tap')
