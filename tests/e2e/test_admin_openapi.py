"""The OpenAPI document is valid, and tells the truth."""

import json
from pathlib import Path

from doubts import DONE, NOT_DONE, listed, put_in_doubt
from jsonschema import Draft4Validator, RefResolver

from jobs import SECRET, outcome, saga, script

OFFICIAL_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")


def as_strict_schema(node, document):
    """Plain JSON Schema, in which an object has no members but those that are described."""
    if isinstance(node, list):
        return [as_strict_schema(each, document) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return as_strict_schema(RefResolver.from_schema(document).resolve(node["$ref"])[1], document)
    schema = {name: as_strict_schema(value, document) for name, value in node.items()}
    for part in schema.pop("allOf", []):
        schema["properties"] = schema.get("properties", {}) | part["properties"]
        schema["required"] = schema.get("required", []) + part["required"]
    if schema.get("nullable"):
        schema["type"] = [schema["type"], "null"]
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def test_the_document_fits_the_official_schema(semel):
    Draft4Validator(json.loads(OFFICIAL_SCHEMA.read_text())).validate(semel.api("/openapi.json").json)


def test_every_operation_answers_as_described(start, api):
    semel = start(saga(api, False).replace("/payments", "/orders"), env=SECRET)
    document = semel.api("/openapi.json").json
    paths = as_strict_schema(document["paths"], document)
    succeeded = set()

    def check(status, template, operation_id="", body=None, query=""):
        reply = semel.api(template.format(id=operation_id) + query, body)
        method = "get" if body is None else "post"
        operation = paths[f"/api{template}"][method]
        assert reply.status == status, reply.body
        content = operation["responses"][str(status)]["content"]
        Draft4Validator(content[reply.headers["Content-Type"]]["schema"]).validate(reply.json)
        if status == 200:
            succeeded.add((f"/api{template}", method))
        if status == 200 and body is not None:
            Draft4Validator(operation["requestBody"]["content"]["application/json"]["schema"]).validate(body)

    one, other = (put_in_doubt(semel, api, key) for key in ("one", "other"))
    semel.post("done")
    done = listed(semel, key="done")[0]["id"]
    check(200, "/info")
    check(200, "/openapi.json")
    check(200, "/keys")
    check(200, "/keys", query="?limit=1")
    check(400, "/keys", query="?limit=0")
    check(200, "/keys/{id}/resolve", one["id"], NOT_DONE | {"attempt": one["attempt"], "note": "why"})
    check(409, "/keys/{id}/resolve", done, DONE)
    verdicts = [{"id": each} | DONE for each in (one["id"], other["id"], "0" * 64)]
    check(200, "/keys/resolve", body={"verdicts": verdicts, "dry_run": False})
    for each in (one["id"], other["id"], done):
        check(200, "/keys/{id}", each)
    check(200, "/keys/{id}/forget", done, {})
    check(404, "/keys/{id}", done)

    script(api, reserve=[500, 500], charge=[500])
    accepted = semel.post("job", path="/orders")
    job = accepted.json["operation"]
    for verb, given in (("retry", {"not_done": True}), ("resolve", {"response": {"status": 200}}), ("compensate", {})):
        outcome(semel, accepted)
        for template in ("/jobs", "/jobs/{id}", "/keys/{id}"):
            check(200, template, job)
        given["stoppage"] = semel.api(f"/jobs/{job}").json["stoppage"]["id"]
        check(200, "/jobs/{id}/" + verb, job, given)
        check(409, "/jobs/{id}/" + verb, job, given)
    outcome(semel, accepted)
    check(200, "/jobs/{id}", job)
    check(404, "/jobs/{id}", done)
    assert succeeded == {(path, method) for path in paths for method in paths[path]}

    for listing in ("/keys", "/jobs"):
        detail = semel.api(f"{listing}?unknown=1").json["detail"]
        known = detail.partition(" are ")[2].replace(" and", ",").split(", ")
        assert sorted(known) == sorted(parameter["name"] for parameter in paths[f"/api{listing}"]["get"]["parameters"])
