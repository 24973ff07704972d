"""The adapter's configuration, found among the input's ConfigMaps and Deployments."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pydantic import Field

from trimtab.api.model import Model
from trimtab.convert.draft import Options
from trimtab.convert.inputs import Inputs
from trimtab.manifests.manifest import Manifest, ManifestError
from trimtab.manifests.validation import validated
from trimtab.manifests.yaml_documents import yaml_documents

# It means a Service in the adapter's namespace, which the MetricSources do not share.
_SHORT_HOST = re.compile("(?<=://)[-a-z0-9]+(?=[:/]|$)")


class AdapterError(ValueError):
    """Why a metric stays with the adapter."""


class Filter(Model):
    is_: str = Field(default="", alias="is")
    is_not: str = ""


class GroupResource(Model):
    group: str = ""
    resource: str


class Resources(Model):
    template: str = ""
    overrides: dict[str, GroupResource] = Field(default_factory=dict)
    namespaced: bool = True


class Naming(Model):
    matches: str = ""
    as_: str = Field(default="", alias="as")


class Rule(Model):
    series_query: str
    series_filters: tuple[Filter, ...] = ()
    resources: Resources = Resources()
    name: Naming = Naming()
    metrics_query: str = ""


class Config(Model):
    custom_rules: tuple[Rule, ...] = Field(default=(), alias="rules")
    external_rules: tuple[Rule, ...] = ()
    resource_rules: Any = None


class Adapter:
    def __init__(self, inputs: Inputs, options: Options) -> None:
        self._inputs, self._options = inputs, options

    @cached_property
    def config(self) -> Config | None:
        """None if the input has no rules."""
        found = {_parsed(holder, key).model_dump_json(): (holder, key) for holder, key in self._rule_files()}
        if len(found) > 1:
            places = " and ".join(holder.place() for holder, _ in found.values())
            raise AdapterError(f"the input has different rules at {places}")
        return next((_parsed(*each) for each in found.values()), None)

    @cached_property
    def flags(self) -> dict[str, str]:
        """Those of its flags that say how to reach Prometheus."""
        for deployment in self._inputs.all("Deployment"):
            flags = dict(_prometheus_flags(deployment))
            if "url" in flags:
                host, namespace = _SHORT_HOST.search(flags["url"]), self._inputs.namespace_of(deployment)
                if host and namespace:
                    flags["url"] = f"{flags['url'][: host.end()]}.{namespace}{flags['url'][host.end() :]}"
                return flags
        return {}

    @property
    def url(self) -> str:
        if url := self._options.prometheus_url or self.flags.get("url"):
            return url
        raise AdapterError("its Prometheus is not known; add the adapter's Deployment, or give --prometheus-url")

    def _rule_files(self) -> Iterator[tuple[Manifest, str]]:
        for holder in self._inputs.all("ConfigMap"):
            data = holder.get("data")
            for key, text in data.items() if isinstance(data, dict) else ():
                if isinstance(text, str) and "seriesQuery" in text and "metricsQuery" in text:
                    yield holder, key


def _parsed(holder: Manifest, key: str) -> Config:
    try:
        document = next(iter(yaml_documents(holder.get("data", key), f"{holder.title}, key {key}")), (None, None))
        if isinstance(document, ManifestError):
            raise document
        return validated(Config, document[0], holder, ("data", key))
    except ManifestError as error:
        raise AdapterError(f"its rules cannot be read: {str(error).splitlines()[0]}") from None


def _prometheus_flags(deployment: Manifest) -> Iterator[tuple[str, str]]:
    for part in ("command", "args"):
        words = deployment.get("spec", "template", "spec", "containers", 0, part)
        words = [str(word) for word in words] if isinstance(words, list) else []
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word.startswith("--prometheus-"):
                name, has_value, value = word.removeprefix("--prometheus-").partition("=")
                yield name, value if has_value else following
