import subprocess
import sys

from trimtab.api.kinds import KINDS

LIBRARIES = {"pg8000", "pymysql", "grpc", "google", "azure", "msal", "botocore", "aiobotocore", "cryptography"}
LIBRARIES |= {"pymongo", "temporalio", "nats", *(library for kind in KINDS.values() for library in kind.libraries)}


def test_a_controller_with_only_prometheus_loads_no_other_client_and_no_clouds_library():
    script = (
        "import sys, trimtab.cli.run\n"
        "with trimtab.cli.run.lean_imports(): import trimtab.operator.main\n"
        "import trimtab.sources.kinds.prometheus, trimtab.keda.serve.setup\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {"kopf", "trimtab.keda.translate.triggers.mongodb"} <= loaded
    assert not loaded & (LIBRARIES | {"rich"})
    assert loaded & {f"trimtab.sources.kinds.{kind.name}" for kind in KINDS.values()} == {
        "trimtab.sources.kinds.prometheus"
    }
