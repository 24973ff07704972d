import json
import signal
import subprocess
import sys

import pytest

from tests.support.builders import as_hpa, autoscaler, condition, deployment, external_metric, replicas
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("cli")


def reader_kubeconfig(cluster, namespace, verbs):
    cluster.kubectl("-n", namespace, "create", "serviceaccount", "reader")
    cluster.kubectl(
        "-n", namespace, "create", "role", "reader", f"--verb={verbs}", "--resource=autoscalers.trimtab.dev"
    )
    cluster.kubectl(
        "-n", namespace, "create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={namespace}:reader"
    )
    token = cluster.service_account_token(namespace, "reader")
    eventually(lambda: cluster.client(token).list(cluster.api.path("trimtab.dev/v1alpha1", "Autoscaler", namespace)))
    return cluster.write_kubeconfig(token, namespace)


def test_a_reader_sees_what_the_controller_decided(cluster, api, namespace, metrics, controller, trimtab):
    web, busy, mail, old = (api.create(deployment(namespace, name, 2)) for name in ("web", "busy", "mail", "old"))
    metrics.set_external(namespace, "queue", 40)
    api.create(autoscaler(web, external_metric()))
    capped = api.create(autoscaler(busy, external_metric(), maxReplicas=2))
    failing = api.create(autoscaler(mail, external_metric("absent")))
    api.patch(failing, {"metadata": {"labels": {"team": "post"}}})
    api.create(as_hpa(autoscaler(old, external_metric())))
    beside = api.create(autoscaler(old, external_metric(average_value="20"), mode="Shadow"))
    eventually(lambda: replicas(api, web), 4)
    eventually(lambda: condition(api, autoscaler(web), "AbleToScale")["reason"], "ReadyForNewScale")
    eventually(lambda: condition(api, capped, "ScalingLimited")["status"], "True")
    eventually(lambda: condition(api, failing, "Ready")["status"], "False")
    eventually(lambda: api.get(beside)["status"]["shadow"])
    reader = ("--kubeconfig", reader_kubeconfig(cluster, namespace, "get,list"))

    fleet = json.loads(trimtab("status", *reader, "-o", "json").stdout)["items"]
    assert {each["name"]: each["state"] for each in fleet} == {
        "web": "OK",
        "busy": "AtMax",
        "mail": "Failing",
        "old": "OK",
    }
    listed = trimtab("status", *reader, "-l", "team=post").stdout
    assert listed.splitlines()[1].split()[:6] == ["mail", "Deployment/mail", "Active", "2", "1-10", "Failing"]
    assert "external metric absent failed" in listed
    assert "busy" not in listed

    explained = trimtab("explain", "tta/web", *reader).stdout
    assert "external metric queue at 40 (target 10 per pod)" in explained
    assert "2 -> 4" in explained.partition("The last day")[2]
    assert "Compared with old since" in trimtab("explain", "old", *reader).stdout
    assert json.loads(trimtab("explain", "busy", "-o", "json").stdout)["status"]["desiredReplicas"] == 2
    assert trimtab("status", "-A", *reader, status=1).stderr.startswith("Error: (Forbidden): ")
    problems = json.loads(trimtab("status", *reader, "--problems", "-o", "json").stdout)["items"]
    assert [each["name"] for each in problems] == ["busy", "mail"]


def test_mistakes_get_their_cause(trimtab, tmp_path):
    assert "No Autoscalers found" in trimtab("status").stdout
    assert "has no Autoscaler or JobScaler named nothing" in trimtab("explain", "nothing", status=1).stderr
    assert "a namespace goes after -n" in trimtab("explain", "shop/web", status=2).stderr
    assert "elsewhere" in trimtab("status", "--context", "elsewhere", status=1).stderr
    assert "cannot run kubectl" in trimtab("status", status=1, PATH=str(tmp_path)).stderr


def test_a_mistyped_name_gets_a_suggestion(api, namespace, trimtab):
    api.create(autoscaler(deployment(namespace, "frontend"), name="storefront"))
    assert "did you mean storefront?" in trimtab("explain", "storfront", status=1).stderr
    assert "did you mean storefront?" in trimtab("explain", "frontend", status=1).stderr
    assert f"did you mean -n {namespace}?" in trimtab("explain", "storefront", "-n", "default", status=1).stderr


def test_watch_prints_each_change_until_interrupted(api, namespace, trimtab_env):
    web = api.create(autoscaler(deployment(namespace)))
    command = [sys.executable, "-m", "trimtab", "explain", "web", "--watch", "-o", "json"]
    with subprocess.Popen(command, env=trimtab_env, stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert json.loads(watch.stdout.readline())["state"] == "Unseen"
            api.patch(web, {"spec": {"maxReplicas": 7}})
            assert json.loads(watch.stdout.readline())["maxReplicas"] == 7
            watch.send_signal(signal.SIGINT)
            assert watch.wait(60) == 130
        finally:
            watch.kill()
