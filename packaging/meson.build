# What `meson install` adds to the runner and the simulator: headers, sources, and files for pkg-config and CMake.
includedir = get_option('includedir')
libdir = get_option('libdir')
datadir = get_option('datadir')

install_subdir('../include/ktest', install_dir: includedir)
install_data('../src/main.cpp', '../src/sim.cpp', '../src/sim_hip.cpp', '../src/sim_hip.map', install_dir: datadir / 'ktest')
install_subdir('../src/parts', install_dir: datadir / 'ktest', exclude_files: [
  'meson.build', 'runner/meson.build', 'codegen/meson.build', 'engine/meson.build', 'device/meson.build', 'hip/meson.build',
])
install_data('track-cuda-headers', install_dir: datadir / 'ktest', install_mode: 'rwxr-xr-x')
install_data('../LICENSE', install_dir: datadir / 'licenses/ktest')

# A doctest from the wrap is nowhere else on the machine. Its folder is not searched unasked, so it hides no other.
doctest_copy = 'ktest-doctest'
if doctest_is_wrapped
  install_subdir(doctest_folders[0] / 'doctest', install_dir: includedir / doctest_copy)
endif

# nvcc knows no -pthread.
system_flags = ['-lpthread', '-ldl']
pc_variables = {'track_headers': '${datadir}/ktest/track-cuda-headers'}
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'ktest',
  description: 'Tests for GPU kernels: the headers',
  subdirs: doctest_is_wrapped ? ['.', doctest_copy] : ['.'],
  requires: doctest_dep.type_name() == 'pkgconfig' ? ['doctest'] : [],
  libraries: system_flags,
  variables: pc_variables,
)
pkgconfig.generate(
  name: 'ktest-main',
  description: 'Tests for GPU kernels: the runner, with its main',
  requires: 'ktest',
  libraries: ['-L${libdir}', '-lktest-main'],
  variables: pc_variables,
)
if has_cuda
  pkgconfig.generate(
    name: 'ktest-sim',
    description: 'Tests for GPU kernels: the simulator, in the place of CUDA\'s runtime',
    libraries: ['${libdir}/ktest-sim.o'] + system_flags,
    variables: pc_variables + {'driver_dir': '${libdir}/ktest-sim'},
  )
endif
if has_hip
  pkgconfig.generate(
    name: 'ktest-sim-hip',
    description: 'Tests for GPU kernels: the simulator, in the place of HIP\'s runtime',
    libraries: ['-L${libdir}', '-lktest-sim-hip'],
    unescaped_variables: {'hip_flags': ' '.join(hip_sim_flags)},
  )
endif

doctest_version = []
foreach part : ['MAJOR', 'MINOR', 'PATCH']
  doctest_version += cpp.get_define(
    'DOCTEST_VERSION_' + part,
    prefix: '#include <doctest/doctest.h>',
    args: doctest_folders == [] ? [] : '-I' + doctest_folders[0],
  )
endforeach

cmake_folder = libdir / 'cmake/ktest'
back_to_prefix = '.'
foreach step : cmake_folder.split('/')
  back_to_prefix = back_to_prefix / '..'
endforeach
facts = {
  'version': meson.project_version(),
  'prefix': fs.is_absolute(libdir) ? get_option('prefix') : back_to_prefix,
  'includedir': includedir,
  'libdir': libdir,
  'datadir': datadir,
  'doctest_copy': doctest_copy,
  'doctest_version': '.'.join(doctest_version),
  'cuda_version': has_cuda ? meson.get_compiler('cuda').version().split('.')[0] : '',
  'hip_version': has_hip ? cpp.get_define('HIP_VERSION_MAJOR', prefix: '#include <hip/hip_version.h>', args: hip_headers) : '',
}
foreach name : ['ktestConfig.cmake', 'ktestConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: facts, install_dir: cmake_folder)
endforeach
install_data('ktestAddTests.cmake', 'ktestDiscoverTests.cmake', 'ktestTargets.cmake', install_dir: cmake_folder)
