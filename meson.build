project(
  'ktest',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  # Meson's own default, debug, passes -G to nvcc, and such code says nothing of the optimised one.
  default_options: ['buildtype=debugoptimized', 'cpp_std=c++17', 'warning_level=3', 'pkgconfig.relocatable=true'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

installs = not meson.is_subproject()
builds_programs = not meson.is_subproject() and (get_option('examples') or get_option('tests'))
has_cuda = add_languages('cuda', native: false, required: get_option('cuda'))
if builds_programs and has_cuda
  add_project_arguments(get_option('werror') ? ['-Werror=all-warnings'] : [], language: 'cuda')
endif

# The system's doctest, which on Debian has no pkg-config file; else the wrap.
doctest_dep = dependency('doctest', version: '>=2.4.9', method: 'pkg-config', required: false, allow_fallback: false)
doctest_folders = []
doctest_is_wrapped = false
if doctest_dep.found()
  doctest_folders += doctest_dep.get_variable(pkgconfig: 'includedir', default_value: '/usr/include')
else
  wrap_forced = get_option('wrap_mode') == 'forcefallback' or 'doctest' in get_option('force_fallback_for')
  if not wrap_forced and cpp.has_header('doctest/doctest.h')
    doctest_dep = declare_dependency()
  else
    doctest_is_wrapped = true
    doctest_dep = subproject('doctest').get_variable('doctest_dep')
    # hipcc has to be told where that lies, and Meson does not say.
    wraps = meson.current_source_dir() / (meson.is_subproject() ? '..' : 'subprojects')
    header = run_command('find', wraps, '-path', '*/doctest/doctest.h', '-print', '-quit', check: true).stdout()
    doctest_folders += fs.parent(fs.parent(header.strip()))
  endif
endif

# It acts on the whole build, so the project that has ktest as a subproject gains too.
track_headers = meson.current_source_dir() / 'packaging/track-cuda-headers'
meson.add_postconf_script(track_headers)
variables = {'track_headers': track_headers}

system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]
ktest_dep = declare_dependency(include_directories: 'include', dependencies: [doctest_dep, system_deps], variables: variables)

subdir('src/parts')
# Debug information would double the time that the parts take to compile.
part_options = ['cpp_std=c++17', 'debug=false']

main_objects = []
foreach kind, level : {'hot': '1', 'cold': '0'}
  if parts['main'][kind] != []
    main_objects += static_library(
      'ktest-main-' + kind,
      parts['main'][kind],
      dependencies: ktest_dep,
      override_options: part_options + ['optimization=' + level],
      build_by_default: false,
    ).extract_all_objects(recursive: false)
  endif
endforeach
ktest_main = static_library('ktest-main', objects: main_objects, build_by_default: installs, install: installs)
ktest_main_dep = declare_dependency(link_with: ktest_main, dependencies: ktest_dep, variables: variables)

meson.override_dependency('ktest', ktest_dep)
meson.override_dependency('ktest-main', ktest_main_dep)

# Meson knows no HIP. So its compiler is a generator of objects, which an ordinary executable links to HIP's runtime.
rocm_path = run_command('sh', '-c', 'echo "$ROCM_PATH"', check: true).stdout().strip()
hip_compilers = []
foreach folder : (rocm_path != '' ? [rocm_path / 'bin', rocm_path / 'llvm/bin'] : []) + ['', '/opt/rocm/bin']
  hip_compilers += [folder / 'hipcc', folder / 'amdclang++']
endforeach
hipcc = find_program(hip_compilers, required: get_option('hip'))
has_hip = hipcc.found()
if has_hip
  rocm = rocm_path != '' ? rocm_path : fs.parent(fs.parent(hipcc.full_path()))
  # Where there is an nvcc but no plain clang++, hipcc would hand its work to nvcc.
  env = find_program('env')
  hipcc_for_amd = ['HIP_PLATFORM=amd'] + (rocm_path != '' ? ['ROCM_PATH=' + rocm_path] : []) + [hipcc.full_path()]
  if fs.name(hipcc.full_path()) == 'amdclang++'
    hipcc_for_amd += '-O3'  # which is hipcc's default
  endif
  # amdclang++ may lie in ROCm's llvm/bin or lib/llvm/bin.
  folders = [rocm / 'lib', fs.parent(rocm) / 'lib', fs.parent(rocm), '/opt/rocm/lib']
  hip_runtime = cpp.find_library('amdhip64', dirs: folders, required: get_option('hip'))
  has_hip = hip_runtime.found()
endif

# Each of the simulator's front ends needs its runtime's headers. Only nvcc knows where those of its toolkit are.
sim_headers = {}
if has_cuda
  nvcc = meson.get_compiler('cuda').cmd_array()
  nvcc_plan = run_command(nvcc, '--dryrun', '-c', '-x', 'cu', '/dev/null', check: false).stderr()
  cuda_headers = []
  foreach piece : nvcc_plan.split('#$ INCLUDES=').get(1, '').split('\n')[0].split('"')
    if piece.startswith('-I')
      cuda_headers += ['-isystem', piece.substring(2)]
    endif
  endforeach
  sim_headers += {'engine': [], 'sim': cuda_headers}
endif
if has_hip
  hip_headers = []
  foreach folder : [rocm, fs.parent(rocm), fs.parent(fs.parent(rocm)), '/opt/rocm']
    hip_headers += fs.is_dir(folder / 'include/hip') ? ['-idirafter', folder / 'include'] : []
  endforeach
  sim_headers += {'engine': [], 'sim-hip': hip_headers}
endif

# The hot parts come first, so that the linker keeps the optimised copy of an inline function.
sim_objects = []
sim_hip_objects = []
foreach kind, level : {'hot': '2', 'cold': '0'}
  foreach name, headers : sim_headers
    if parts[name][kind] != []
      objects = static_library(
        'ktest-@0@-@1@'.format(name, kind),
        parts[name][kind],
        cpp_args: headers + ['-ffp-contract=off'],
        include_directories: 'include',
        dependencies: system_deps,
        override_options: part_options + ['optimization=' + level],
        gnu_symbol_visibility: 'hidden',
        pic: true,
        build_by_default: false,
      ).extract_all_objects(recursive: false)
      sim_objects += name != 'sim-hip' ? [objects] : []
      sim_hip_objects += name != 'sim' ? [objects] : []
    endif
  endforeach
endforeach

if has_cuda
  # One object, since against an archive NVIDIA's runtime might win.
  ktest_sim_object = custom_target(
    input: sim_objects,
    output: 'ktest-sim.o',
    command: [cpp.cmd_array(), '-r', '-nostdlib', '@INPUT@', '-o', '@OUTPUT@'],
    install: installs,
    install_dir: get_option('libdir'),
  )
  ktest_sim_preload = shared_library(
    'ktest-sim',
    ktest_sim_object,
    dependencies: system_deps,
    # A program may dlclose the driver, while the simulator's threads and exit handlers remain.
    link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'src/sim.map', '-Wl,-z,nodelete'],
    link_depends: 'src/sim.map',
    link_language: 'cpp',
    build_by_default: installs,
    install: installs,
  )
  subdir('src/driver')
  ktest_sim_dep = declare_dependency(sources: ktest_sim_object, dependencies: system_deps, variables: variables)
  meson.override_dependency('ktest-sim', ktest_sim_dep)
endif

if has_hip
  if get_option('hip_arch') == []
    error('hip_arch must name at least one architecture, such as gfx90a')
  endif
  hip_sim_flags = ['-Xarch_device', '-Wp,-fembed-bitcode=all', '-gline-tables-only']
  # A generator inherits no flags.
  hip_flags = ['-x', 'hip', '-std=c++17', '-fPIC', '-MD', '-MF', '@DEPFILE@']
  foreach folder : [meson.current_source_dir() / 'include'] + doctest_folders
    hip_flags += '-I' + folder
  endforeach
  # The simulator runs the embedded bitcode, and names source lines by the line tables. Neither changes the machine code.
  hip_flags += hip_sim_flags
  hip_targets = []
  foreach name : get_option('hip_arch')
    hip_targets += '--offload-arch=' + name
  endforeach
  hip_compile = ['@EXTRA_ARGS@', '-c', '@INPUT@', '-o', '@OUTPUT@']
  hip = generator(
    env,
    arguments: hipcc_for_amd + hip_flags + hip_targets + hip_compile,
    output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
  )
  ktest_hip_dep = declare_dependency(dependencies: [ktest_main_dep, hip_runtime])
  meson.override_dependency('ktest-hip', ktest_hip_dep)

  # A shared library, as HIP's runtime is.
  ktest_sim_hip = shared_library(
    'ktest-sim-hip',
    objects: sim_hip_objects,
    dependencies: system_deps,
    link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'src/sim_hip.map', '-Wl,-z,nodelete'],
    link_depends: 'src/sim_hip.map',
    link_language: 'cpp',
    build_by_default: installs,
    install: installs,
  )
  ktest_sim_hip_dep = declare_dependency(link_with: ktest_sim_hip)
  meson.override_dependency('ktest-sim-hip', ktest_sim_hip_dep)
endif

if installs
  subdir('packaging')
endif
if not builds_programs
  subdir_done()
endif
if not has_cuda and not has_hip
  error('the tests and the examples need nvcc, hipcc or amdclang++: put one on PATH, or pass -Dtests=false -Dexamples=false')
endif

# Under nvcc -Wpedantic only objects to the line markers that nvcc itself writes.
cuda_options = ['warning_level=2', 'cuda_std=' + get_option('cpp_std')]
# A simulated twin shares these objects, so they also hold PTX that every simulated device can run.
oldest_ptx = '-gencode=arch=compute_75,code=compute_75'
# No flag of the build type's reaches nvcc, neither -G nor an optimisation of the host's code.
plain_cuda_options = cuda_options + ['buildtype=plain', 'optimization=plain', 'debug=false']
gpu_args = get_option('gpu_arch') == '' ? [] : ['-arch=' + get_option('gpu_arch'), oldest_ptx]
tap = {'args': ['--reporters=tap'], 'protocol': 'tap', 'timeout': 600}

hip_warnings = ['-Wall', '-Wextra', '-Wpedantic'] + (get_option('werror') ? ['-Werror'] : [])
hip_program = has_hip ? {'dependencies': ktest_hip_dep, 'link_language': 'cpp'} : {}
has_rocprim = has_hip and cpp.has_header('rocprim/rocprim_version.hpp', args: hip_headers)

gpu_programs = []
hip_examples = []
if get_option('examples')
  subdir('examples')
endif
if get_option('tests')
  subdir('selftest')
endif
if has_cuda
  alias_target('gpu-programs', gpu_programs)
endif
