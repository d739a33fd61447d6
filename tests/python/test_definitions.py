"""The command, Python and the messages agree, since each command has one definition."""

import ast
import inspect
import re
import runpy

import pytest

import mvr_data
from mvr_data import _native
from support import CHECKOUT, command

COMMANDS = {name: definition for name, _, definition in _native.describe_commands()}


def functions_in(source):
    return [ast.unparse(node) for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]


def test_the_generated_functions_are_current():
    for path, source in runpy.run_path(CHECKOUT / "bindings/python/generate.py")["sources"]().items():
        assert functions_in(path.read_text()) == functions_in(source), "run `make python-commands`"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_is_public_and_documents_each_argument(name):
    function = getattr(mvr_data, name)
    assert name in mvr_data.__all__
    for argument, parameter in inspect.signature(function).parameters.items():
        assert re.search(rf"^ +{argument}: \S", function.__doc__, re.MULTILINE)
        assert parameter.annotation is not parameter.empty


def test_the_writers_options_have_the_commands_defaults():
    convert = inspect.signature(mvr_data.convert).parameters
    options = mvr_data.WriterOptions()
    assert (options.compression, options.shard_bytes) == (convert["compression"].default, convert["shard_size"].default)


def test_a_bad_value_is_refused_under_its_arguments_name(tmp_path):
    with pytest.raises(TypeError, match=r"^sample: "):
        mvr_data.convert(tmp_path, tmp_path / "out", sample="5")
    with pytest.raises(ValueError, match=r"^sample: "):
        mvr_data.convert(tmp_path, tmp_path / "out", sample=-1)


def test_none_for_a_required_argument_and_a_set_whose_order_matters_are_wrong_types(tmp_path):
    with pytest.raises(TypeError, match=r"^package: "):
        mvr_data.search(None)
    with pytest.raises(TypeError, match=r"^packages: a set has no order"):
        mvr_data.merge(tmp_path / "out", {"original", "corrections"}, replace=True)
    with pytest.raises(TypeError, match=r"^runs: a set has no order"):
        mvr_data.compare(tmp_path, {"baseline.trec", "mine.trec"})


def test_every_flag_that_a_message_names_exists():
    flags = set(re.findall(r"--([a-z][a-z0-9-]*)", command("completions", "bash").stdout))
    named = set()
    for path in CHECKOUT.glob("crates/*/src/**/*.rs"):
        if not path.stem.endswith("tests"):
            code = re.sub(r"//.*", "", path.read_text().split("#[cfg(test)]\nmod tests {")[0])
            named.update(re.findall(r'(?:spelling::(?:option|option_with|switch)|unused_option)\(\s*"([^"]+)"', code))
            named.update(re.findall(r'[ "`]--([a-z][a-z0-9-]*[a-z0-9])', code))
    assert len(named) > 40
    assert named - flags == set()
