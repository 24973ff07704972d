"""One line per record on standard error, kopf's included."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from trimtab.terminal import printable

_LOGFMT = structlog.processors.LogfmtRenderer(key_order=["time", "level", "message"])


def _as_text(logger: WrappedLogger, name: str, record: EventDict) -> str:
    """Records quote queries and servers' answers, which must not steer the terminal of whoever reads the log."""
    return printable(_LOGFMT(logger, name, record))


def configure(log_format: str, level: str) -> None:
    common: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso", key="time")]
    renderer: Processor = structlog.processors.JSONRenderer() if log_format == "json" else _as_text
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=common,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                structlog.processors.EventRenamer("message"),
                renderer,
            ],
        )
    )
    # Libraries stay at WARNING: below it kopf logs every event, and clients may log what they send.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, logging.getLevelName(level.upper())), force=True)
    logging.getLogger("trimtab").setLevel(level.upper())
    logging.captureWarnings(True)
