"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.sqs import SQSSource as SQSSource
