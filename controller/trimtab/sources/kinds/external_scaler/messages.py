"""The protocol's messages. They are declared here so that no generated code ties us to one release of protobuf."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

_PACKAGE = "externalscaler"
SERVICE = f"{_PACKAGE}.ExternalScaler"

# Each message's fields, numbered from 1, with their types. A list holds the type of a repeated field.
_FIELDS: dict[str, dict[str, str | list[str]]] = {
    # A map is sent as a list of these.
    "Entry": {"key": "string", "value": "string"},
    "Reference": {"name": "string", "namespace": "string", "metadata": ["Entry"]},
    "Activity": {"active": "bool"},
    "MetricsRequest": {"reference": "Reference", "metric_name": "string"},
    # A metric's target and its value have the same layout. Older scalers set only the whole number.
    "Amount": {"metric_name": "string", "whole": "int64", "exact": "double"},
    "Amounts": {"amounts": ["Amount"]},
}


def _classes() -> dict[str, Any]:
    file = FileDescriptorProto(name=f"{_PACKAGE}.proto", package=_PACKAGE, syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, (field_name, declared) in enumerate(fields.items(), 1):
            field = message.field.add(name=field_name, number=number, label=FieldDescriptorProto.LABEL_OPTIONAL)
            if isinstance(declared, list):
                field.label, declared = FieldDescriptorProto.LABEL_REPEATED, declared[0]
            if declared in _FIELDS:
                field.type, field.type_name = FieldDescriptorProto.TYPE_MESSAGE, f".{_PACKAGE}.{declared}"
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{declared.upper()}")
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return {name: classes[f"{_PACKAGE}.{name}"] for name in _FIELDS}


_CLASSES = _classes()
Reference, Activity = _CLASSES["Reference"], _CLASSES["Activity"]
MetricsRequest, Amounts = _CLASSES["MetricsRequest"], _CLASSES["Amounts"]
