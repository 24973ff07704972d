import json

import pytest

from tests.tools.convert.converting import SAMPLES, Converted, hpa
from trimtab.manifests.documents import to_yaml
from trimtab.manifests.files import MAX_BYTES, parse_manifests, read_manifests
from trimtab.manifests.hpa import read_autoscalers
from trimtab.manifests.manifest import ManifestError

HPAS = (SAMPLES / "hpas.yaml").read_text(encoding="utf-8")
WEB = to_yaml(hpa())


def read(text):
    return list(parse_manifests(text, "in.yaml"))


def specs(path):
    return {each.name: each.spec for each in read_autoscalers([path])}


def objects():
    return [each.body for each in read(HPAS)]


FORMS = {
    "CRLF": lambda: HPAS.replace("\n", "\r\n"),
    "byte-order mark": lambda: "\ufeff" + HPAS,
    "directives and end marks": lambda: "".join(f"%YAML 1.1\n---\n{to_yaml(each)}...\n" for each in objects()),
    "List": lambda: to_yaml({"apiVersion": "v1", "kind": "List", "items": objects()}),
    "JSON List with tabs": lambda: json.dumps({"apiVersion": "v1", "kind": "List", "items": objects()}, indent="\t"),
    "JSON array": lambda: json.dumps(objects()),
    "JSON objects in a row": lambda: "\n".join(json.dumps(each, indent=2) for each in objects()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_specs(form, tmp_path):
    (tmp_path / "in").write_bytes(FORMS[form]().encode())
    assert specs(tmp_path / "in") == specs(SAMPLES / "hpas.yaml")
    assert list(specs(tmp_path / "in")) == ["cart", "search", "mailer", "gateway"]


def test_a_typed_list_gives_its_items_their_kind():
    item = {key: hpa()[key] for key in ("metadata", "spec")}
    assert Converted({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscalerList", "items": [item]}).spec


def test_a_folder_is_searched_in_order_and_its_other_files_are_ignored(tmp_path):
    for path, text in {
        "b/deep.yml": to_yaml(hpa(metadata={"name": "deep"})),
        "a.json": json.dumps(hpa(metadata={"name": "top"})),
        "values.yaml": "replicas: 3",
        "README.md": "{{ not yaml",
        ".git/old.yaml": WEB,
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    assert list(specs(tmp_path)) == ["top", "deep"]


def test_an_autoscaler_is_read_too(tmp_path):
    (tmp_path / "in").write_text(Converted(hpa(), args=["--shadow"]).stdout)
    assert specs(tmp_path / "in")["web"].mode == "Shadow"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("[y, 'y', 010, 1e3, 12:30, 2027-01-01, ~]", [True, "y", 8, 1000, "12:30", "2027-01-01", None]),
        ("[!!str 5, !!int '5', !!python/object/apply:int [7]]", ["5", 5, [7]]),
        ("[&a 1, *a, &a 2, *a]", [1, 1, 2, 2]),
        ("{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}", {"a": 2, "b": 2, "c": 4}),
        ("{'<<': 1, 2: 3, on: 4}", {"<<": 1, "2": 3, "true": 4}),
    ],
)
def test_values_mean_what_they_do_to_kubectl(text, meaning):
    (manifest,) = read(f"apiVersion: v1\nkind: A\nspec: {text}")
    assert json.dumps(manifest.get("spec"), sort_keys=True) == json.dumps(meaning, sort_keys=True)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: A\nspec:\n  max: {{ .Values.max }}\n", "in.yaml:3: this is an unrendered template"),
        ("{{- if .Values.on }}\nkind: A\n{{- end }}\n", "in.yaml:1: this is an unrendered template"),
        ("kind: A\nmetadata:\n  name: {{ .Release.Name }}-web\n", "in.yaml:3: this is an unrendered template"),
        ("kind: A\nspec:\n  {{- toYaml .x | nindent 2 }}\n", "in.yaml:3: this is an unrendered template"),
        ("---\n---\na: 1\nb: 2\na: 3\n", "in.yaml:5: duplicate key 'a', first given on line 3"),
        ('{"a": 1,\n "a": 2}', "in.yaml:2: duplicate key 'a'"),
        ("spec:\n\tmax: 1\n", "in.yaml:2: not valid YAML: indent with spaces"),
        ("a: 1\nb: [1\nc: 2\n", "in.yaml:3: not valid YAML at column 2"),
        ("a: é\nb: \x00\n", "in.yaml:2: not valid YAML: control characters"),
        ("a: &a [*a]\n", "in.yaml:1: this alias has no complete anchor"),
        ("a:\xa01\nb: 2\n", "in.yaml:1: not valid YAML: replace the no-break space"),
        ("```yaml\na: 1\n```\n", "in.yaml:1: not valid YAML: remove the Markdown fence"),
        pytest.param("---\n" * 100_001, "more than 100,000 documents", id="documents"),
        ("just words\n", "in.yaml:1: not a Kubernetes object"),
        pytest.param(ALIASES, "aliases expand to over", id="aliases"),
        pytest.param(f"a: &a {'x' * 100_000}\nb: [{'*a,' * 100}]", "aliases expand to over", id="long alias"),
        pytest.param(DEEP_ALIASES, "nested over 100 levels", id="deep aliases"),
        pytest.param("[" * 200_000, "nest", id="deep"),
        pytest.param("[" * 500 + "]" * 500, "nested over 100 levels", id="deep JSON"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    (error,) = read(text)
    assert isinstance(error, ManifestError)
    assert message in str(error)


@pytest.mark.parametrize(
    ("data", "message"),
    [(None, "No such file"), (WEB.encode("utf-16"), "save the file as UTF-8"), (MAX_BYTES + 1, "larger than 32 MiB")],
    ids=["missing", "UTF-16", "oversized"],
)
def test_a_file_that_cannot_be_read(data, message, tmp_path):
    if data:
        (tmp_path / "in").write_bytes(bytes(data))
    (error,) = read_manifests([tmp_path / "in"])
    assert message in str(error)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "maxReplicas",
            "maxReplica",
            ":10: HorizontalPodAutoscaler web: spec.maxReplica: unknown field; did you mean maxReplicas?",
        ),
        ("maxReplicas", "max_replicas", "spec.max_replicas: unknown field; did you mean maxReplicas?"),
        ("    name:", "    nmae:", ":9: HorizontalPodAutoscaler web: spec.scaleTargetRef.nmae: unknown field"),
        ("10", '"10"', "spec.maxReplicas: must be a whole number"),
        ("10", "yes", "spec.maxReplicas: must be a whole number"),
        ("10", ".inf", "spec.maxReplicas: must be a whole number"),
        ("10", "${MAX}", "spec.maxReplicas: this is an unrendered template"),
        ("name: web", 'name: "{{ .Release.Name }}"', "metadata.name: this is an unrendered template"),
        ("name: web", "name: no", "metadata.name: must be text; put it in quotes"),
        ("name: web", "name: Web", "metadata.name: must be lower-case"),
        ("spec:", "sepc:", "sepc: unknown field; did you mean spec?"),
        ("Autoscaler", "AutoScaler", "did you mean HorizontalPodAutoscaler?"),
        ("autoscaling/v2", "autoscaling/v3", "apiVersion: must be"),
        ("maxReplicas: 10", "maxReplicas: 10\n  mode: Paused", "spec.mode: unknown field"),
        ("maxReplicas: 10", "maxReplicas: 10\n  targetCPUUtilizationPercentage: 5", "only autoscaling/v1 has it"),
    ],
)
def test_a_wrong_field_is_named(old, new, message):
    assert message in Converted(WEB.replace(old, new, 1)).refusal


@pytest.mark.parametrize("text", ["Zürich 東京 🚀", "a\u2028b", "a\x85b", "\ufeffa", "a\xa0", "é\nü\n", "\x9b2J"])
def test_text_that_is_written_reads_back_the_same(text):
    written = to_yaml({"apiVersion": "v1", "kind": "A", "spec": text})
    assert read(written)[0].get("spec") == text
    assert "\x9b" not in written


def test_a_broken_document_spoils_no_other_and_is_not_quoted():
    result = Converted('kind: Secret\nstringData:\n  password: "hunter2', WEB)
    assert (result.status, len(result.objects)) == (1, 1)
    assert "left out: stdin:" in result.stderr
    assert "hunter2" not in result.stderr


def test_text_from_a_file_cannot_drive_the_terminal():
    assert "\\x1b[2J" in Converted(hpa(**{"\x1b[2J": 1})).refusal
