"""A JSON Schema of the guideline file, for editors."""

from typing import Any

from kithguard.core.guideline import Guideline


def guideline_schema() -> dict[str, Any]:
    """The model's own schema, widened by the spellings that the file reader also takes."""
    schema = Guideline.model_json_schema()
    schema["properties"]["base"] = {
        "type": "integer",
        "minimum": 1,
        "description": "The version that this file was edited from. `kithguard guideline show` writes it.",
    }
    safe = schema["$defs"]["Question"]["properties"]["safe"]
    # An editor that reads YAML 1.1 sees a bare yes or no as a boolean.
    safe.update(type=["string", "boolean"], enum=["yes", "no", True, False])
    only_if = schema["$defs"]["Harm"]["properties"]["only_if"]
    only_if.update(only_if["items"], type=["string", "array"])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """The same schema without references, which would dangle inside the API description."""

    def resolve(node: Any) -> Any:
        if isinstance(node, list):
            return [resolve(item) for item in node]
        if not isinstance(node, dict):
            return node
        target = schema["$defs"][node["$ref"].removeprefix("#/$defs/")] if "$ref" in node else {}
        return {key: resolve(value) for key, value in (target | node).items() if not key.startswith("$")}

    return dict(resolve(schema))
