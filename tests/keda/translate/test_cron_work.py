"""Translating cron triggers is little work, however rarely or often they fire."""

import pytest

from tests.support.work import calls_made_by
from tests.tools.convert.converting import Converted, cron, scaled_object


@pytest.mark.parametrize(("start", "end"), [("{} 22 * 2 1#5", "{} 23 * 2 1#5"), ("{} 8 * * 1-5", "{} 18 * * 1-5")])
def test_each_of_32_cron_triggers_is_a_few_milliseconds_of_work(start, end):
    triggers = [cron(start=start.format(minute), end=end.format(minute)) for minute in range(32)]
    assert len(Converted(scaled_object(triggers[0])).spec["metrics"]) == 1
    assert calls_made_by(Converted, scaled_object(*triggers)) < 32 * 20_000
