# FileCheck is the reference for the pattern language, and cuobjdump the fallback for reading fat binaries. A test
# that needs one and lacks it fails, and says so.
selftest_env = environment({'SELFTEST_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'})
foreach variable, names : {'FILECHECK': ['FileCheck-19', 'FileCheck'], 'CUOBJDUMP': ['cuobjdump']}
  tool = find_program(names, required: false)
  if tool.found()
    selftest_env.set(variable, tool.full_path())
  endif
endforeach

# The tests of plain C++ do not need speed, and compile in a third of the time without it.
quick_options = ['optimization=0', 'debug=false']

if has_hip
  subdir('programs/hip')
endif
if not has_cuda
  subdir_done()
endif

# What makes a simulated twin of a GPU program's objects.
twin = {'dependencies': [ktest_main_dep, ktest_sim_dep], 'override_options': cuda_options}

subdir('unit')
subdir('programs')
subdir('packages')
subdir('fuzz')
subdir('sim')
subdir('hardware')
