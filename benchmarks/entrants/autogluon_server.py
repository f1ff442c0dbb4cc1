"""Fits AutoGluon's best_quality, and serves it as its users do: behind one plain FastAPI route."""

import json
import socket
import sys
import tempfile
from pathlib import Path

import pandas as pd
import uvicorn
from fastapi import FastAPI
from with_autogluon import Entrant

job, app = json.loads(sys.argv[1]), FastAPI()


@app.post("/predict")
def predict(body: dict) -> dict:
    return {"rows": pd.DataFrame(entrant.answer(pd.DataFrame(body["rows"]))).to_dict("records")}


with tempfile.TemporaryDirectory(dir=job["scratch"]) as folder:
    out, sys.stdout = sys.stdout, sys.stderr
    entrant = Entrant(job, Path(folder))
    entrant.fit(job["train"])
    entrant.prepare_to_serve()
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], file=out, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False)).run([listener])
