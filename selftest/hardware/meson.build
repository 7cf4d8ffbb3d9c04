# Each runs on a GPU for tools/test-hardware, and on the simulator for the replay.
answers = executable('answers', 'answers.cu', cuda_args: gpu_args, override_options: plain_cuda_options)
sweep_cost = executable(
  'sweep_cost',
  'sweep_cost.cu',
  dependencies: ktest_main_dep,
  cuda_args: gpu_args,
  override_options: cuda_options,
)
recorded_on_simulator = [
  executable(
    'answers_sim',
    objects: answers.extract_all_objects(recursive: true),
    dependencies: ktest_sim_dep,
    override_options: cuda_options,
  ),
  executable('sweep_cost_sim', objects: sweep_cost.extract_all_objects(recursive: true), kwargs: twin),
  simulated_examples['hidden_bugs'],
  simulated_examples['hopper_product'],
  engine_tests,
  orders,
] + layouts_and_replay
gpu_programs += [answers, sweep_cost] + recorded_on_simulator

hardware_env = selftest_env
hardware_env.prepend('PYTHONPATH', meson.current_source_dir())
test(
  'hardware records',
  python,
  args: [harness, 'test_records'],
  depends: recorded_on_simulator,
  kwargs: whole_program + {'env': hardware_env},
)
