"""An install without the extras `demo` and `report`."""

import subprocess
import sys

import pytest

from tests.support.chart import ROOT
from trimtab.extras import MODULES

ABSENT = [module for modules in MODULES.values() for module in modules]


def plain_python(code, *args):
    script = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); {code}"
    return subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True)


def plain_trimtab(*args):
    return plain_python("from trimtab.cli.main import main; main()", *args)


@pytest.fixture
def replay(tmp_path):
    trace = tmp_path / "load.csv"
    trace.write_text("time,load\n" + "".join(f"{60 * minute},100\n" for minute in range(10)))
    return [ROOT / "deploy/examples/traces/web.yaml", "--trace", trace, "--capacity=100"]


def test_the_controller_needs_neither():
    assert plain_python("import trimtab.cli.main, trimtab.operator.main").stderr == ""


def test_the_demo_names_its_extra():
    result = plain_trimtab("demo")
    assert result.returncode == 1
    assert result.stderr.endswith("""the extra "demo"; in a clone of Trimtab, run: pip install '.[demo]'\n""")


@pytest.mark.parametrize("command", ["simulate", "tune"])
def test_only_a_report_needs_its_extra_and_says_so_before_any_work(command, replay, tmp_path):
    assert plain_trimtab(command, *replay).returncode == 0
    result = plain_trimtab(command, *replay, "--report", tmp_path / "report.html")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("""the extra "report"; in a clone of Trimtab, run: pip install '.[report]'\n""")
