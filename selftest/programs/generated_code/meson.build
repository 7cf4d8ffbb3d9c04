# Programs for the tests of generated code. Each file is built in a way of its own, whatever the build type.
ptx_only = ['-gencode=arch=compute_75,code=compute_75']
lz4 = meson.get_compiler('cuda').version().version_compare('>=12.8') ? ['--compress-mode=speed'] : []
relocatable = ['-arch=sm_75', '-rdc=true']

# A program's first file is its own source, which makes nvcc its linker.
generated_code_files = {
  'separate': {
    'checks': ['-arch=sm_75', '-lineinfo', '-maxrregcount=32', '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]'],
    'foreign': ptx_only + lz4,
    'unassembled': ptx_only + ['--no-compress'],
    'debug': ['-arch=sm_75', '-G'],
    'no_ptx': ['-gencode=arch=compute_80,code=sm_80'],
  },
  'linked': {'linked': relocatable, 'linked_callee': relocatable},
  'views': {
    'views': ['-arch=sm_80', '-gencode=arch=compute_90,code=[sm_90,compute_90]'],
    'sources': ptx_only + ['-DFROM_THE_BUILD=7000', '-I' + meson.current_source_dir() / 'include'],
  },
}

generated_code_programs = []
foreach program, files : generated_code_files
  objects = []
  main_file = {}
  foreach name, flags : files
    source = name + '.cu'
    target = {
      'sources': source,
      'cuda_args': flags,
      'override_options': plain_cuda_options,
    }
    if main_file.keys() == []
      main_file = target
    else
      objects += static_library(name, dependencies: ktest_dep, kwargs: target).extract_all_objects(recursive: false)
    endif
  endforeach
  generated_code_programs += executable(
    program,
    objects: objects,
    dependencies: ktest_main_dep,
    link_args: ['-arch=sm_75'],
    kwargs: main_file,
  )
endforeach

foreach name : ['generated_code', 'views', 'snapshots', 'sources', 'compile_suites']
  arguments = [harness, 'test_' + name]
  test(name.replace('_', ' '), python, args: arguments, depends: generated_code_programs, kwargs: whole_program)
endforeach
