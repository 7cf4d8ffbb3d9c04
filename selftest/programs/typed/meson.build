typed = executable(
  'typed_sim',
  'typed.cu',
  cuda_args: ['-arch=sm_90'],
  kwargs: twin,
)
test('typed', python, args: [harness, 'test_typed'], depends: typed, kwargs: whole_program)
