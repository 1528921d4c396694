import pytest

from lanai_core.errors import Reason
from tests.unit.render.support import resource, run_script

LIBRARIES = (
    "encoding/base64",
    "encoding/json",
    "encoding/yaml",
    "hash",
    "http",
    "krmfn",
    "math",
    "re",
    "time",
)
LOADS = "".join(f"load('{path}.star', '{path.rpartition('/')[2]}')\n" for path in LIBRARIES)

# What Go's function prints for each.
VALUES = {
    "base64.encode('é?>'), base64.decode('w6k_Pg', encoding='url_raw')": "w6k/Pg== é?>",
    "json.encode({'b': [1, 2.5, None], 'a': '<'}), json.decode('{\"a\": 1}')": (
        '{"a":"<","b":[1,2.5,null]} {"a": 1}'
    ),
    "repr(yaml.dumps({'b': [1, 'on'], 'a10': 1.0, 'a9': {'x': 'y'}}))": (
        r'"a9:\n  x: \"y\"\na10: 1\nb:\n- 1\n- \"on\"\n"'
    ),
    "yaml.loads('a: [1, x, yes]'), yaml.dumps('a: b').strip()": """{"a": [1, "x", True]} 'a: b'""",
    "hash.sha1('a')": "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8",
    "math.round(-2.5), math.ceil(1.2), math.pow(2, 3), math.mod(-5, 3)": "-3.0 2 8.0 -2.0",
    "re.search('b+', 'abbc'), re.search('x', ''), re.match('(a)(x)?', 'aa')": (
        '[1, 3] None [("a", "a", ""), ("a", "a", "")]'
    ),
    "re.sub('(?P<n>a)(b)', '${n}-$2$$$1x', 'abab'), re.sub('a*', '-', 'baaé')": "a-b$a-b$ -b-é-",
    "re.split(',', 'a,b,c', 2), re.split('', 'ab'), re.compile('[0-9]').findall('1a2')": (
        '("a", "b,c") ("a", "b") ("1", "2")'
    ),
    "time.parse_time('2024-02-29T23:05:01.5+02:00').format('Mon Jan _2 3:04PM 2006 .000 Z07:00')": (
        "Thu Feb 29 11:05PM 2024 .500 +02:00"
    ),
    "time.time(year=2024, month=13, day=1).unix, time.parse_duration('1h30m').minutes": "1735689600 90.0",
    "time.from_timestamp(5) < time.now(), time.from_timestamp(5) == time.from_timestamp(5)": "True True",
    "[krmfn.match_gvk(r, 'kpt.dev/v1', 'Kptfile') for r in ctx.resource_list['items']]": "[True, False]",
    "sorted(set([2, 1, 2])), set(['a']), '-'.join(list('aé'.codepoints()))": '[1, 2] set(["a"]) a-é',
    "'while\tb\"x\"',\t1, sep='|'": 'while\tb"x"|1',
}


@pytest.mark.parametrize("expression", VALUES)
def test_values_are_gos(expression):
    rendered = run_script(f"{LOADS}print({expression})")
    assert (rendered.error, rendered.runs[0].stderr) == (None, VALUES[expression])


@pytest.mark.parametrize(
    "source",
    [
        "while False:\n  pass",
        "http.get('x')",
        "set([1]).union([2])",
        "ctx.resource_list['items'][0]['metadata']['name'] = str(set([1]))",
        "time.now() + time.hour",
        "b'x'",
    ],
)
def test_what_the_builtin_lacks_goes_down_the_chain(source):
    error = run_script(LOADS + source).error
    assert error.reason is Reason.FUNCTION_UNAVAILABLE
    assert "the builtin lacks" in error.message


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f():\n  fail('no', 1)\nset([])\nf()", "s:2: fail: no 1"),
        ("x = 1\n{}['key']", "s:2: Key"),
        ("load('re.star', 're')\nre.search('(', '')", "s:2: FunctionFailed: error parsing regexp"),
        ("x = 1\nopen('/etc/passwd')", "s:2: Variable `open` not found"),
    ],
)
def test_a_failure_names_its_line_in_the_file(source, message):
    error = run_script(source).error
    assert (error.reason, error.file, error.line) == (Reason.RENDER_FAILED, "script.yaml", 7)
    assert message in error.message


@pytest.mark.parametrize(
    "source",
    [
        "load('../secret.star', 'x')",
        "ctx.resource_list['items'] = 3",
        "ctx.resource_list['items'].append(3)",
        "ctx.resource_list['items'].append(ctx.resource_list)",
        "ctx.resource_list['items'][1]['x'] = len",
        "def f():\n  f()\nf()",
        "x = []\nfor _ in range(250):\n  x = [x]\nctx.resource_list['items'][1]['x'] = x",
    ],
)
def test_a_bad_script_fails_cleanly(source):
    rendered = run_script(source)
    assert rendered.error is not None
    assert (list(rendered.put), rendered.deleted) == (["Kptfile"], [])


def test_values_that_the_script_leaves_keep_their_spelling():
    numbers = "[0x1F, 1.0, 1e3, 0.1234567890123456789, 18446744073709551615, 2024-01-01, ~, 'é']"
    text = resource("a", rest=f"  annotations: [odd]\ndata:\n  80: {numbers}\n  z: 1\n")
    rendered = run_script("ctx.resource_list['items'][1]['data']['z'] = True", a=text)
    assert rendered.text("a.yaml") == text.replace("z: 1", "z: true")
