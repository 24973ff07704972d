import subprocess
import sys

import pytest

_LOG = """
import logging, sys, structlog
from trimtab.operator import logs
logs.configure(sys.argv[1], "info")
text = "up\\x1b[2J\\x9b\\r\\u202e\\nlevel=error"
structlog.get_logger("trimtab").warning(text, query=text)
logging.getLogger("kopf").warning(text)
"""


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_terminal_escapes_are_spelt_out_in_the_log(log_format):
    log = subprocess.run([sys.executable, "-c", _LOG, log_format], capture_output=True, check=True).stderr.decode()
    *lines, _ = log.split("\n")
    assert len(lines) == 2 and all(line.isprintable() and "[2J" in line for line in lines)
