project('my-project', 'cpp', 'cuda', default_options: ['buildtype=debugoptimized'])

tests = executable('tests', 'tests.cu', dependencies: dependency('ktest-main', fallback: 'ktest'))
test('kernels', tests, args: '--reporters=tap', protocol: 'tap')
