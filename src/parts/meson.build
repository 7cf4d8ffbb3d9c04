# The parts are src/main.cpp, src/sim.cpp and src/sim_hip.cpp cut into files that compile in parallel. Only a part whose
# name begins with hot_ is optimised. CMake takes every .cpp file of these folders, by the same rule.
main_parts = []
engine_parts = []
sim_parts = []
sim_hip_parts = []
foreach folder : ['runner', 'codegen', 'engine', 'device', 'hip']
  subdir(folder)
endforeach

parts = {}
foreach library, sources : {'main': main_parts, 'engine': engine_parts, 'sim': sim_parts, 'sim-hip': sim_hip_parts}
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
