import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import penselect
from penselect.cli.analysis import GraphFit
from penselect.graph.options import GraphOptions, RowOptions, SiteOptions
from penselect.regression.options import LassoOptions, SubsetOptions

ROW_OPTIONS = {option.name for option in fields(RowOptions)}
# Each name, the declaration of its options, and those of them that it does not take.
DECLARED = [
    ("interaction_graph", GraphOptions, set()),
    ("InteractionGraph", GraphOptions, set()),
    ("bootstrap_graph", GraphOptions, set()),
    ("held_out_gain", GraphOptions, set()),
    ("description_stability", GraphOptions, set()),
    ("compare_graphs", GraphOptions, set()),
    ("directed_graph", GraphOptions, {"kinds", "rule", "required", "covariates", *ROW_OPTIONS}),
    ("NeighborhoodClassifier", SiteOptions, set()),
    ("select_subset", SubsetOptions, set()),
    ("SubsetRegressor", SubsetOptions, set()),
    ("SubsetClassifier", SubsetOptions, set()),
    ("tune_lasso", LassoOptions, set()),
    ("TunedLasso", LassoOptions, set()),
    ("choose_estimator", LassoOptions, {"refit", "max_size", "include"}),
]
OWN_DEFAULTS = {("NeighborhoodClassifier", "form"): "table"}
FUNCTIONS = [name for name in penselect.__all__ if inspect.isfunction(getattr(penselect, name))]


def test_every_name_loads_and_is_typed_and_documented():
    typed = re.findall(
        r"penselect\.\S+ import (\w+)", Path(penselect.__file__).with_suffix(".pyi").read_text()
    )
    manual = (Path(__file__).parent.parent / "docs/api.md").read_text()
    assert sorted(typed) == sorted(penselect.__all__)
    for name in penselect.__all__:
        assert getattr(penselect, name).__doc__
        assert f"penselect.{name}\n" in manual


@pytest.mark.parametrize(("name", "declaration", "absent"), DECLARED, ids=[line[0] for line in DECLARED])
def test_signatures_follow_the_declared_options(name, declaration, absent):
    public = getattr(penselect, name)
    parameters = inspect.signature(public).parameters
    assert {option.name for option in fields(declaration)} - set(parameters) == absent
    for option in (option for option in fields(declaration) if option.name not in absent):
        parameter = parameters[option.name]
        assert parameter.kind == parameter.KEYWORD_ONLY
        assert parameter.annotation == option.type
        assert parameter.default == OWN_DEFAULTS.get((name, option.name), option.default)
        assert re.search(rf"^ *{option.name} : ", public.__doc__, re.MULTILINE)


def test_the_commands_take_every_option_of_a_graph():
    # Spikes are always counts in time order, so only the command for tables has kinds and options for rows.
    assert {own.name for own in fields(GraphFit)} | {"kinds", *ROW_OPTIONS} == {
        own.name for own in fields(GraphOptions)
    }


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_show_and_describe_their_parameters(name):
    function = getattr(penselect, name)
    signature = inspect.signature(function)
    _, described = function.__doc__.split("Parameters\n")
    for parameter in signature.parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert re.search(rf"\b{parameter.name}\b", described)
    assert ("Returns\n" in described) == (signature.return_annotation is not None)
