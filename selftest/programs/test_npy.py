"""ktest::load_npy reads what NumPy writes, and NumPy reads what --dump writes."""
import functools
import re
import sys

from harness import SOURCE, TestCase, results_of, run
from test_tensors import FAKE


@functools.cache
def numpy_python():
    """Debian's NumPy belongs to Debian's Python, which need not be the one on PATH."""
    return next(each for each in [sys.executable, "/usr/bin/python3"] if run(each, "-c", "import numpy").status == 0)


class Npy(TestCase):
    def numpy(self, folder, code):
        done = run(numpy_python(), "-c", "import numpy as np, pickle\n" + code, cwd=folder)
        self.assertEqual(done.status, 0, done.err)

    def load(self, path, *flags, test="loads doubles"):
        return results_of(FAKE, "--test=" + test, *flags, env={"SELFTEST_NPY": path})[test]

    def test_every_form_that_numpy_saves_comes_back_the_same(self):
        folder = self.folder()
        self.numpy(folder, """
values = np.arange(24).reshape(2, 3, 4) * 5 % 23
arrays = {f"{name}{kind}": values.astype(order + kind) for name, order in [("little", "<"), ("big", ">")]
          for kind in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 g".split()}
arrays |= {"bool": values > 9, "fortran": np.asfortranarray(values), "view": values.T[::2], "scalar": np.float32(2.5),
           "negative": -values.astype(">i2"), "special": np.array([np.inf, np.nan, -0.0, 6e-8], "f2"),
           "many axes": values.reshape([1] * 20 + [24])}
for name, array in arrays.items():
    np.save(name, array)
for version in 1, 2, 3:
    with open(f"version {version}.npy", "wb") as file:
        np.lib.format.write_array(file, values, (version, 0))
with open("two arrays.npy", "wb") as file:
    np.save(file, values)
    np.save(file, values + 1)
""")
        paths = sorted(folder.glob("*.npy"))
        self.assertEqual(len(paths), 35)
        for path in paths:
            self.expect(self.load(path, f"--dump={folder}/dumps/{path.stem}"), "failed", "dumped to")
        self.numpy(folder, """
import pathlib
for path in pathlib.Path().glob("*.npy"):
    saved = np.atleast_1d(np.load(path))
    (actual,), (expected,) = (map(np.load, pathlib.Path("dumps", path.stem).glob(f"*.{side}.npy"))
                              for side in ["actual", "expected"])
    assert actual.dtype == np.float64 and actual.shape == saved.shape == expected.shape, path
    assert np.array_equal(actual, saved.astype("f8"), equal_nan=True) and (expected == 77).all(), path
""")
        self.expect(self.load(folder / "scalar.npy"), "failed", "rank 0")

    def test_an_empty_array_keeps_its_shape(self):
        folder = self.folder()
        self.numpy(folder, "np.save('a', np.zeros((3, 0, 2)))")
        self.expect(self.load(folder / "a.npy"), "passed", "rank 3")

    def test_other_element_types_convert(self):
        folder = self.folder()
        self.numpy(folder, "np.save('a', [[1.0, -2], [3, 258]]); np.save('c', np.array([1 + 2j, 3 - 4j], '>c8'))")
        for test, file in [("loads shorts", "a"), ("loads a user's numbers", "a"), ("loads pairs", "a"),
                           ("loads pairs", "c")]:
            self.expect(self.load(folder / f"{file}.npy", f"--dump={folder}/dumps", test=test), "failed")
        self.numpy(folder, """
import glob
found = [(each.dtype.str, each.tolist()) for each in map(np.load, sorted(glob.glob("dumps/*.actual.npy")))]
a = [[1, -2], [3, 258]]
assert found == [("<f4", a), ("<f4", a), ("<f4", [[1, 2], [3, -4]]), ("<i2", a)], found
""")

    def test_a_file_that_is_not_an_array_of_numbers_gets_its_cause(self):
        folder = self.folder()
        self.numpy(folder, """
np.savez("archive", a=[1])
pickle.dump(np.ones(2), open("pickle", "wb"))
for name, array in {"objects": np.array([{}, 1]), "records": np.zeros(1, "i4,f4"), "strings": np.array(["a"]),
                    "void": np.zeros(1, "V2"), "complex": np.ones(1, "c8"), "whole": np.ones((2, 5)),
                    "fraction": [[0, 1.5]], "large": [40000]}.items():
    np.save(name, array)
""")
        whole = (folder / "whole.npy").read_bytes()
        self.tree({"empty": b"", "text": "1 2 3\n", "cut data": whole[:-1], "cut header": whole[:40],
                   "cut magic": whole[:3], "future": whole[:6] + b"\4" + whole[7:],
                   "pointer": "version https://git-lfs.github.com/spec/v1\n",
                   "absurd": whole.replace(b"(2, 5), }" + b" " * 22, b"(999999999999, 999999999999), }"),
                   "negative": whole.replace(b"(2, 5)", b"(-2,5)"),
                   "no shape": whole.replace(b"shape", b"shapy")}, folder)
        for name, cause in {
            "archive.npz": "zip archive", "pickle": "it is a pickle", "objects.npy": "pickled Python objects",
            "records.npy": "records", "strings.npy": "'<U1' is not a number", "void.npy": "save bfloat16 and fp8 as",
            "complex.npy": "complex", "empty": "is empty", "text": "not a .npy file", "future": "version 4",
            "cut data": "its shape [2, 5] needs 80 bytes of data, and it has 79", "cut header": "cut short within",
            "cut magic": "cut short within", "pointer": "git lfs pull", "absurd": "too large for any machine",
            "negative": "not a size", "no shape": "has no 'shape'", "absent": "No such file", ".": "Is a directory",
        }.items():
            with self.subTest(name):
                self.expect(self.load(folder / name), "failed", "cannot load", cause)
        self.expect(self.load(folder / "fraction.npy", test="loads shorts"), "failed", "element [0, 1] is 1.5, which")
        self.expect(self.load(folder / "large.npy", test="loads shorts"), "failed", "element [0] is 40000, which")
        self.expect(self.load(folder / "whole.npy", test="loads pairs"), "failed", "the last axis must have that size")

    def test_a_path_starts_at_the_tests_folder(self):
        self.expect(self.load("absent.npy"), "failed", str(SOURCE / "selftest/programs/data/absent.npy"))

    def test_a_dump_replaces_no_file_and_says_when_it_fails(self):
        folder = self.tree({"file": ""})
        texts = [run(FAKE, "--test=is wrong in one batch", f"--dump={folder / name}").out
                 for name in ["new", "new", "file"]]
        self.assertEqual(re.findall(r"is_wrong_in_one_batch-\d+-(\d)\.actual", "".join(texts)), ["1", "2"])
        self.assertIn("not dumped: cannot make", texts[2])
