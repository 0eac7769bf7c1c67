from statelab_grader.lessons.python_source import defined_names, indented, spliced, used_names


def test_splicing_replaces_a_definition_with_its_decorators_and_keeps_the_rest():
    base = "# Keep me.\n@old\ndef a():\n    pass\n\n\ndef b():\n    pass\n\n\ngraph = a()"
    patch = "def new():\n    return 1\n\n\n# Why.\ndef b():\n    return 2\n\n\nclass a:\n    x = 3"
    assert spliced(base, patch) == (
        "# Keep me.\ndef new():\n    return 1\n\n\nclass a:\n    x = 3\n\n\n"
        "# Why.\ndef b():\n    return 2\n\n\ngraph = a()"
    )


def test_indenting_leaves_the_value_of_a_long_string_alone():
    source = 'plain = """a\n  b"""\n\nfilled = f"""{plain}\nc"""'
    names = {}
    exec(f"if True:\n{indented(source)}", names)
    assert names["filled"] == "a\n  b\nc"


def test_a_cell_binds_its_top_level_names_only():
    source = (
        "import os\na, *b = [c for c in 'xy']\nfor d in b:\n    e: int = 1\n"
        "with open(a) as f:\n    pass\ndef g(h):\n    i = 1\nclass J:\n    k = 1\na.l = 2"
    )
    assert defined_names(source) == set("abdefgJ")


def test_a_cell_uses_the_names_that_it_reads_and_does_not_bind():
    source = "run = await trace(graph)\ndef inner(x):\n    return x + limit + run"
    assert used_names(source) == {"trace", "graph", "limit"}
