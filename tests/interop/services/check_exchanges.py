"""Checks what the Figma and n8n mocks received and sent against the services' OpenAPI documents.

Usage: check_exchanges.py EXCHANGES FIGMA_OPENAPI N8N_OPENAPI
"""

import json
import re
import sys
from urllib.parse import unquote

import yaml
from openapi_schema_validator import OAS30Validator, OAS31Validator

# Each must have answered 200 at least once, so that an empty recording cannot pass.
EXPECTED = {
    "figma GET /v1/files/{file_key}",
    "figma GET /v1/files/{file_key}/nodes",
    "figma GET /v1/images/{file_key}",
    "figma GET /v1/files/{file_key}/comments",
    "figma POST /v1/files/{file_key}/comments",
    "n8n GET /workflows",
    "n8n GET /workflows/{workflowId}",
    "n8n POST /workflows/{workflowId}/publish",
    "n8n POST /workflows/{workflowId}/unpublish",
    "n8n GET /executions",
    "n8n GET /executions/{executionId}",
}


class Api:
    def __init__(self, path, prefix, key_scheme):
        with open(path, encoding="utf-8") as file:
            self.document = yaml.load(file, yaml.CSafeLoader)
        self.prefix = prefix
        self.key_header = self.document["components"]["securitySchemes"][key_scheme]["name"].lower()
        dialect = OAS30Validator if self.document["openapi"].startswith("3.0") else OAS31Validator
        self.validator = dialect(self.document)

    def follow(self, item):
        while "$ref" in item:
            pointer, item = item["$ref"], self.document
            for part in pointer.split("/")[1:]:
                item = item[part.replace("~1", "/")]
        return item

    def validate(self, what, value, schema):
        for error in self.validator.evolve(schema=schema).iter_errors(value):
            yield f"{what} at {error.json_path}: {error.message[-200:]}"

    def validate_body(self, what, text, described):
        if content := self.follow(described).get("content"):
            yield from self.validate(what, json.loads(text), content["application/json"]["schema"])

    def find(self, request):
        for template, operations in self.document["paths"].items():
            pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", self.prefix + template)
            operation = operations.get(request["method"].lower())
            if operation and (match := re.fullmatch(pattern, request["path"])):
                return template, operation, {name: unquote(text) for name, text in match.groupdict().items()}
        sys.exit(f"no such endpoint: {request['method']} {request['path']}")

    def faults(self, operation, in_path, request, reply):
        if self.key_header not in request["headers"]:
            yield f"no {self.key_header} header"
        given = request["query"] | in_path
        parameters = {item["name"]: item for item in map(self.follow, operation.get("parameters", []))}
        yield from (f"unknown parameter {name}" for name in given.keys() - parameters.keys())
        for name, parameter in parameters.items():
            schema = self.follow(parameter["schema"])
            if name in given:
                value = given[name] if schema["type"] == "string" else json.loads(given[name])
                yield from self.validate(name, value, schema)
            elif parameter.get("required"):
                yield f"missing parameter {name}"

        body = operation.get("requestBody")
        if bool(request["body"]) != bool(body):
            yield "a request body where none is described, or the reverse"
        elif body:
            yield from self.validate_body("request", request["body"], body)

        if reply and (described := operation["responses"].get(str(reply["status"]))):
            yield from self.validate_body("reply", reply["body"], described)
        elif reply:
            yield f"status {reply['status']} is not described"


def main(exchanges, figma, n8n):
    apis = {"figma": Api(figma, "", "PersonalAccessToken"), "n8n": Api(n8n, "/api/v1", "ApiKeyAuth")}
    faults, answered, checked = set(), set(), 0
    with open(exchanges, encoding="utf-8") as file:
        for exchange in map(json.loads, set(file)):
            api, request, reply = apis[exchange["service"]], exchange["request"], exchange["reply"]
            if request["path"].startswith("/webhook"):
                continue  # Webhooks are defined by workflows, not by the API.
            template, operation, in_path = api.find(request)
            name = f"{exchange['service']} {request['method']} {template}"
            faults |= {f"{name}: {fault}" for fault in api.faults(operation, in_path, request, reply)}
            if reply and reply["status"] == 200:
                answered.add(name)
            checked += 1
    faults |= {f"{name}: never answered" for name in EXPECTED - answered}
    if faults:
        sys.exit("\n".join(sorted(faults)[:40]))
    print(f"{checked} exchanges on {len(answered)} endpoints agree with the OpenAPI documents")


main(*sys.argv[1:])
