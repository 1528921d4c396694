"""The results that the catalog's own tests record for each function."""

import json

import pytest

from lanai_evaluator.host import Host
from lanai_evaluator.render import evaluate, render
from lanai_functions.resource_list import result_data
from lanai_kpt.pipeline import Step
from lanai_yaml import load
from tests.conformance.compare import read_files
from tests.support import needs

CASES = needs.shared("conformance/render")
NAMES = sorted(path.parent.name for path in CASES.glob("fncat-*/results.yaml") if "starlark" not in str(path))


@pytest.mark.parametrize("name", NAMES)
def test_results_are_upstreams(name):
    case = json.loads((CASES / name / "case.json").read_text())
    files = read_files(CASES / name / "input")
    if case["kind"] == "render":
        outcome = render(Host(), files)
    else:
        config = json.dumps(case["function_config"]).encode() if case.get("function_config") else b""
        outcome = evaluate(Host(), files, Step(image=case["functions"][0]), config)
    steps = load((CASES / name / "results.yaml").read_bytes())[0]["items"]
    assert [run.exit_code for run in outcome.runs] == [step["exitCode"] for step in steps]
    for run, step in zip(outcome.runs, steps, strict=True):
        expected = step.get("results", [])
        if run.exit_code:
            assert {result.severity for result in run.results} == {result["severity"] for result in expected}
        else:
            assert list(map(result_data, run.results)) == expected
