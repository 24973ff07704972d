"""What `take-over` finds that an uninstall of KEDA would delete. test_take_over.py has it on Helm's real records."""

import base64
import gzip
import json

import pytest

from trimtab.keda.uninstall import Uninstall, read_releases
from trimtab.tools.kubectl import Kubectl, KubectlError

KEDA, RBAC = "keda.sh/v1alpha1", "rbac.authorization.k8s.io/v1"
BY_HELM = {"meta.helm.sh/release-name": "keda", "meta.helm.sh/release-namespace": "keda"}
KEEP = {"helm.sh/resource-policy": "keep"}


def made(api_version, kind, title, annotations=(), metadata=(), **fields):
    namespace, _, name = title.rpartition("/")
    metadata = {"name": name, "annotations": dict(annotations), **dict(metadata)}
    metadata |= {"namespace": namespace} if namespace else {}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def marked(body, annotations):
    return body | {"metadata": body["metadata"] | {"annotations": annotations}}


def record(*objects, version=1, status="deployed"):
    manifest = "".join(f"---\n{json.dumps(each)}\n" for each in objects)
    release = {"namespace": "keda", "version": version, "info": {"status": status}, "manifest": manifest}
    packed = gzip.compress(json.dumps(release | {"chart": {"metadata": {"version": "2.20.2"}}}).encode())
    data = {"release": base64.b64encode(base64.b64encode(packed)).decode()}
    return made("v1", "Secret", f"keda/release.v{version}", data=data)


def role(name, *verbs, to="edit"):
    labels = {f"rbac.authorization.k8s.io/aggregate-to-{to}": "true"} if to else {}
    rules = [{"apiGroups": ["keda.sh"], "resources": ["scaledobjects"], "verbs": verbs}]
    return made(RBAC, "ClusterRole", name, metadata={"labels": labels}, rules=rules)


OPERATOR = made("apps/v1", "Deployment", "keda/keda-operator", BY_HELM)
CRD = made("apiextensions.k8s.io/v1", "CustomResourceDefinition", "scaledobjects.keda.sh", spec={"group": "keda.sh"})
LOGIN = made(KEDA, "ClusterTriggerAuthentication", "shared", spec={"secretTargetRef": [{"name": "token"}]})
VAULT = made("external-secrets.io/v1", "ExternalSecret", "keda/vault")
OWNERS = {"ownerReferences": [{"apiVersion": VAULT["apiVersion"], "kind": "ExternalSecret", "name": "vault"}]}
SECRET = made("v1", "Secret", "keda/token", metadata=OWNERS)
TRIGGER = {
    "metadata": {"scalerAddress": "scaler.keda.svc:9090"},
    "authenticationRef": {"kind": LOGIN["kind"], "name": "shared"},
}
WEB = made(KEDA, "ScaledObject", "shop/web", spec={"scaleTargetRef": {"name": "web"}, "triggers": [TRIGGER]})


def losses(records, *others, operator=OPERATOR, crd=CRD, login=LOGIN, hpas=()):
    class Listing(Kubectl):
        def _get(self, arguments, flags):
            resources, *names = arguments
            kinds = {each.partition(".")[0].lower().removesuffix("s") for each in resources.split(",")}
            found = records if flags.get("selector") else (SECRET, *others)
            return {
                "items": [
                    each
                    for each in found
                    if each["kind"].lower() in kinds and (not names or each["metadata"]["name"] in names)
                ]
            }

    releases = read_releases(Listing(), [operator, crd])
    return list(Uninstall(Listing(), "keda", [operator, crd], releases).losses([WEB], [login], hpas))


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (LOGIN, "ClusterTriggerAuthentication shared, which ScaledObject shop/web needs"),
        (made("v1", "Secret", "token"), "Secret keda/token, which ClusterTriggerAuthentication shared needs"),
        (VAULT, "ExternalSecret keda/vault, which Secret keda/token needs"),
        (WEB, "ScaledObject shop/web, which is in use"),
        (made("apps/v1", "Deployment", "shop/web"), "Deployment shop/web, which ScaledObject shop/web needs"),
        (made("v1", "Service", "scaler"), "Service keda/scaler, which ScaledObject shop/web needs"),
        (made("v1", "Namespace", "keda"), "Namespace keda, which Secret keda/token needs"),
        (CRD, "its CRDs, and every object of keda.sh with them. Have its chart keep them: helm upgrade keda"),
    ],
)
def test_what_is_in_use_is_named_until_the_release_keeps_it(extra, words):
    [found] = losses([record(OPERATOR, extra)])
    assert words in found
    assert losses([record(OPERATOR, marked(extra, KEEP))]) == []


def test_what_nothing_uses_may_go():
    unused = made(KEDA, LOGIN["kind"], "old"), made("v1", "Secret", "certs"), made("v1", "Service", "aler")
    assert losses([record(OPERATOR, *unused)]) == []


def test_only_the_latest_record_counts_and_not_what_was_added_by_hand():
    assert losses([record(version=10), record(LOGIN, version=9)]) == []
    assert losses([record(LOGIN, status="uninstalled")]) == []
    assert len(losses([record(LOGIN)], login=marked(LOGIN, KEEP))) == 1


def test_a_record_that_cannot_be_read_is_not_taken_for_an_empty_one():
    with pytest.raises(KubectlError, match="Secret keda/release is labelled as Helm's"):
        losses([made("v1", "Secret", "keda/release", data={"release": "eHg="})])


@pytest.mark.parametrize(
    ("tool", "keeps"),
    [
        ("argocd.argoproj.io/tracking-id", ("argocd.argoproj.io/sync-options", "Delete=false,Prune=false")),
        ("kustomize.toolkit.fluxcd.io/name", ("kustomize.toolkit.fluxcd.io/prune", "disabled")),
    ],
)
def test_what_gitops_deploys_with_keda_goes_with_it(tool, keeps):
    def under(marks):
        return losses([], operator=marked(OPERATOR, {tool: "keda"}), login=marked(LOGIN, marks))

    [found] = under({tool: "keda"})
    assert ": ".join(keeps) in found
    assert under(dict([(tool, "keda"), keeps])) == under({tool: "logins"}) == []
    assert "its CRDs" in losses([], crd=marked(CRD, {tool: "crds"}))[0]


def test_users_keep_the_rights_that_kedas_roles_gave_them():
    theirs = role("keda:edit", "patch", "create")
    [found] = losses([record(theirs)], theirs, role("other", "patch"))
    assert "out of the roles edit. Set keda.aggregate=true" in found
    assert losses([record(theirs)], theirs, role("trimtab:edit", "patch", "create", "delete")) == []


def test_a_binding_of_kedas_role_to_users_is_named():
    theirs = role("keda:edit", "patch", to=None)
    reference = {"kind": "ClusterRole", "name": "keda:edit"}
    own = made(RBAC, "RoleBinding", "shop/keda", roleRef=reference, subjects=[{"namespace": "keda"}])
    team = made(RBAC, "RoleBinding", "shop/team", roleRef=reference, subjects=[{"name": "team"}])
    [found] = losses([record(theirs)], theirs, own, team)
    assert "ClusterRole keda:edit, which RoleBinding shop/team grants" in found


def test_an_hpa_that_reads_kedas_metrics_api_is_named():
    spec = {"metrics": [{"type": "External"}]}
    own = made("autoscaling/v2", "HorizontalPodAutoscaler", "shop/own", spec=spec)
    kedas = own | {"metadata": {"name": "keda-hpa-web", "ownerReferences": [{"kind": "ScaledObject"}]}}
    [found] = losses([record(made("apiregistration.k8s.io/v1", "APIService", "metrics"))], hpas=[own, kedas])
    assert "read by HorizontalPodAutoscaler shop/own." in found
