"""The server against other people's clients."""

from itertools import product

import numpy as np
import pytest
import schemathesis
import tritonclient.http as triton
from changing_world import orders
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

import fitwright


@pytest.fixture(scope="module")
def server(first_store):
    with fitwright.serve(fitwright.load(first_store), port=0, background=True) as started:
        yield started


@pytest.mark.parametrize("is_binary", [True, False])
def test_an_open_inference_client_gets_predictions(server, first_store, is_binary):
    client, rows = triton.InferenceServerClient(server.url.removeprefix("http://")), orders(5, 1)
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready(server.name)
    inputs = []
    for each in client.get_model_metadata(server.name)["inputs"]:
        inputs.append(triton.InferInput(each["name"], [5], each["datatype"]))
        inputs[-1].set_data_from_numpy(rows[each["name"]].to_numpy(), binary_data=is_binary)
    result, expected = (
        client.infer(server.name, inputs, server.version, request_id="7"),
        fitwright.predict(first_store, rows),
    )
    assert result.as_numpy("prediction").tolist() == expected["prediction"].to_list()
    np.testing.assert_array_equal(result.as_numpy("probability_yes"), expected["probability_yes"])
    assert result.get_response()["id"] == "7"
    with pytest.raises(triton.InferenceServerException, match='lacks the column "depot"'):
        client.infer(server.name, inputs[:2])
    assert not client.is_model_ready("another")


def test_one_tensor_may_hold_all_the_columns(first_store, serve):
    tensor = {"name": "rows", "shape": [2, 3], "datatype": "BYTES", "data": [[150, 50, "north"], [50, 50, "east"]]}
    answer = serve(first_store / "models" / "000001.fw").post(
        "/v2/models/000001/infer", json={"inputs": [tensor], "outputs": [{"name": "prediction"}]}
    )
    assert answer.json()["outputs"] == [
        {"name": "prediction", "datatype": "BYTES", "shape": [2], "data": ["yes", "no"]}
    ]


def test_no_request_that_the_schema_suggests_breaks_the_server(server):
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    schema.validate()
    assert schema.raw_schema["components"]["schemas"]["Row"]["required"] == ["distance", "load", "depot"]
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation, mode in product(operations, schemathesis.GenerationMode):
        if operation.method == "post" or mode is schemathesis.GenerationMode.POSITIVE:

            @settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def ask(case):
                case.call_and_validate(checks=[not_a_server_error, response_schema_conformance])

            ask()
