"""Hold an answer to the OpenAPI document."""

import jsonschema


def closed(part):
    """The document with no room for a key that it does not name.

    The published one leaves that room, so that a new field breaks no client.
    """
    if isinstance(part, list):
        return [closed(item) for item in part]
    if not isinstance(part, dict):
        return part
    copy = {key: closed(value) for key, value in part.items()}
    if part.get("type") == "object" and "properties" in part:
        copy.setdefault("additionalProperties", False)
    return copy


class Contract:
    def __init__(self, document):
        self._document = closed(document)
        self._components = self._document["components"]

    def check(self, method, path, reply):
        responses = self._document["paths"][path][method.lower()]["responses"]
        assert str(reply.status) in responses, (method, path, reply)
        response = responses[str(reply.status)]
        if "$ref" in response:
            response = self._components["responses"][response["$ref"].rpartition("/")[2]]
        for header in response.get("headers", ()):
            assert header in reply.headers, (method, path, reply)
        if "content" not in response:
            assert reply.text == "", (method, path, reply)
            return
        content = response["content"][reply.headers.get_content_type()]
        if reply.json is not None:
            self._validate(reply.json, content["schema"])
        if reply.status >= 400 and path != "/healthcheck":
            self._validate(reply.error, self._components["schemas"]["Fault"])
            assert reply.error["code"] in response["description"], (method, path, reply)

    def _validate(self, value, schema):
        whole = {**schema, "components": self._components}
        jsonschema.Draft202012Validator(whole).validate(value)
