"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.sqs.client import client_options as client_options
from trimtab.sources.kinds.sqs.client import refusal as refusal
