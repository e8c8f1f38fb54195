"""Each recipe's library at work. They share the build of Python that `ports:data` has."""

import bz2
import lzma
import random

import pytest
import zstandard

from witbox import Limits, Sandbox


@pytest.fixture(scope="module")
def data():
    with Sandbox(["ports:data"], limits=Limits(timeout=300)) as box:
        yield box


@pytest.fixture
def python(data, request):
    """Run Python in a new folder, and return what it printed."""

    def run(code):
        result = data.run(
            f"mkdir -p '{request.node.name}' && (cd '{request.node.name}' && python -)",
            stdin=f"if True:{code}",
        )
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run


def test_markupsafe_and_pyyaml_use_their_c(python):
    assert python("""
        import markupsafe, yaml
        print(markupsafe._escape_inner.__module__, markupsafe.escape("<é & 東>"))
        print(yaml.load("a: [1, é, 2024-01-02]", yaml.CSafeLoader), repr(yaml.dump([1], Dumper=yaml.CDumper)))
        try:
            yaml.load("a: [", yaml.CSafeLoader)
        except yaml.YAMLError as error:
            print(error.problem)
    """) == [
        "markupsafe._speedups &lt;é &amp; 東&gt;",
        "{'a': [1, 'é', datetime.date(2024, 1, 2)]} '- 1\\n'",
        "did not find expected node content",
    ]


@pytest.mark.parametrize(
    ("name", "oracle"), [("bz2", bz2), ("lzma", lzma), ("zstd", zstandard)], ids=["bz2", "lzma", "zstd"]
)
def test_compression_agrees_with_the_real_libraries(data, python, name, oracle):
    text = bytes(random.Random(1).choices(b"abcdefgh \n", k=300_000))
    data.write("theirs", oracle.compress(text))
    assert python(f"""
        from compression import {name} as module
        with module.open("../theirs") as theirs, open("../ours", "wb") as ours:
            ours.write(module.compress(theirs.read()))
        try:
            module.decompress(b"not compressed at all")
        except Exception as error:
            print(type(error).__name__)
    """) == [{"bz2": "OSError", "lzma": "LZMAError", "zstd": "ZstdError"}[name]]
    assert oracle.decompress(data.read("ours")) == text


def test_numpy_computes(python):
    assert python("""
        import numpy as np
        a = np.random.default_rng(1).normal(size=(30, 30))
        u, s, v = np.linalg.svd(a)
        print(np.allclose(u * s @ v, a), np.allclose(np.fft.ifft2(np.fft.fft2(a)), a), round(a[0, 0], 6))
        print(np.unique(["b", "a", "b"]), np.datetime64("2024-02-29").item(), np.sqrt(np.longdouble(2)))
        import copy, inspect
        print(copy.copy(np.float64(1)), "f2py" in dict(inspect.getmembers(np)))
    """) == ["True True 0.345584", "['a' 'b'] 2024-02-29 1.414213562373095048801688724209698", "1.0 True"]


def test_numpy_shares_files_with_python(python):
    assert python("""
        import numpy as np
        a = np.arange(500_000.0)
        np.save("a.npy", a)
        with open("raw", "wb") as file:
            file.write(b"head"); a.tofile(file); file.write(b"tail")
        with open("raw", "rb") as file:
            print(file.read(4), (np.fromfile(file, count=a.size) == np.load("a.npy")).all(), file.read())
        a[:3].tofile("text", sep=",")
        print(open("text").read(), np.fromfile("text", sep=","))
    """) == ["b'head' True b'tail'", "0.0,1.0,2.0 [0. 1. 2.]"]


def test_pandas(python):
    assert python("""
        import io, pandas as pd
        text = "day,shop,n\\n2024-01-03,Süd,1.5\\n2024-01-20,Nord,4\\n2024-02-02,Süd,7\\n"
        pd.read_csv(io.StringIO(text)).to_csv("a.csv.xz", index=False)
        table = pd.read_csv("a.csv.xz", parse_dates=["day"])
        print(table.groupby("shop").n.sum().to_json(force_ascii=False), table.n.rolling(2).max().tolist())
        print(table.resample("MS", on="day").n.mean().tolist(), table.day[0].tz_localize("Europe/Oslo"))
    """) == ['{"Nord":4.0,"Süd":8.5} [nan, 4.0, 7.0]', "[2.75, 7.0] 2024-01-03 00:00:00+01:00"]


def test_pillow_writes_png_and_jpeg_and_draws_with_a_font_file(python):
    assert python("""
        import io, pathlib
        from PIL import Image, ImageDraw, ImageFont
        pathlib.Path("a.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
        picture = Image.new("RGB", (80, 40), "white")
        ImageDraw.Draw(picture).text((5, 5), "Hello", "black", ImageFont.truetype("a.ttf", 20))
        print(picture.convert("L").getextrema())
        for name in "a.png", "a.jpg", "a.bmp":
            picture.save(name)
            with Image.open(name) as saved:
                print(saved.format, saved.getpixel((79, 39)), saved.tobytes() == picture.tobytes())
        damaged = pathlib.Path("a.jpg").read_bytes().replace(b"\\xc4\\0\\x1f\\0", b"\\xc4\\0\\x1f\\x0f")
        try:
            Image.open(io.BytesIO(damaged)).load()  # libjpeg leaves by longjmp.
        except OSError as error:
            print(error)
    """) == [
        "(0, 255)",
        "PNG (255, 255, 255) True",
        "JPEG (255, 255, 255) False",
        "BMP (255, 255, 255) True",
        "broken data stream when reading image file",
    ]


def test_matplotlib_draws_with_contourpy_kiwisolver_and_qhull(python):
    assert python("""
        import matplotlib.pyplot as plt, numpy as np
        from PIL import Image
        figure, (left, right) = plt.subplots(1, 2, layout="constrained", facecolor="red")
        left.contourf(np.outer(range(5), range(5)))
        left.imshow(np.eye(5))
        right.triplot([0, 1, 0, 1, 0.5], [0, 0, 1, 1, 0.4])
        right.set_title(r"Sales $x^2$")
        for name in "a.png", "a.svg", "a.pdf":
            figure.savefig(name, dpi=50)
        picture = Image.open("a.png")
        print(picture.size, picture.getpixel((0, 0)), len(picture.getcolors(100_000)) > 50)
        print("<!-- Sales $x^2$ -->" in open("a.svg").read(), open("a.pdf", "rb").read(5))
        try:
            right.triplot([0, 1, 2], [0, 1, 2])  # qhull leaves by longjmp, and its wrapper throws.
        except RuntimeError as error:
            print(str(error)[:37])
    """) == ["(320, 240) (255, 0, 0, 255) True", "True b'%PDF-'", "Error in qhull Delaunay triangulation"]


def test_kiwisolver_turns_its_exceptions_into_pythons(python):
    assert python("""
        import kiwisolver
        solver, x = kiwisolver.Solver(), kiwisolver.Variable("x")
        solver.addConstraint(2 * x == 3)
        try:
            solver.addConstraint(x == 2)
        except kiwisolver.UnsatisfiableConstraint as error:
            print(error.constraint.op(), error.constraint.strength() == kiwisolver.strength.required)
        solver.updateVariables()
        print(x.name(), x.value(), "Objective" in solver.dumps())
    """) == ["== True", "x 1.5 True"]
