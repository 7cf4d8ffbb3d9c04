# libcuda.so.1 is another name of libktest-sim.so, so that a process which loads both has one device. It has a folder
# of its own, where it hides NVIDIA's driver only from the programs that are pointed there.
ktest_sim_driver = custom_target(
  output: 'libcuda.so.1',
  depends: ktest_sim_preload,
  command: ['ln', '-sf', '../../libktest-sim.so', '@OUTPUT@'],
  build_by_default: installs,
)
if installs
  install_symlink('libcuda.so.1', install_dir: get_option('libdir') / 'ktest-sim', pointing_to: '../libktest-sim.so')
endif
