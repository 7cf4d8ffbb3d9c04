# The parts are src/main.cpp and src/sim.cpp cut into files that compile in parallel. Only a part whose name begins with
# hot_ is optimised. CMake takes every .cpp file of these folders, by the same rule.
main_parts = []
sim_parts = []
foreach folder : ['runner', 'codegen', 'engine', 'device']
  subdir(folder)
endforeach

parts = {}
foreach library, sources : {'main': main_parts, 'sim': sim_parts}
  hot = []
  cold = []
  foreach source : sources
    if fs.name(source).startswith('hot_')
      hot += source
    else
      cold += source
    endif
  endforeach
  parts += {library: {'hot': hot, 'cold': cold}}
endforeach
