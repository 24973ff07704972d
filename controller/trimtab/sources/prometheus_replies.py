"""Moved to trimtab.sources.interface."""

from trimtab.sources.interface import Point as Point
