"""The routes, and the answers to bad requests."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from procinv import __version__
from procinv.run import Run
from procinv.runs.stored import read_run
from procinv.serving import messages
from procinv.serving.answers import answer
from procinv.serving.decoding import decode_question
from procinv.serving.messages import Answer, BadRequestError, Health, Question, Refusal, bad_field

_LIMITS = (
    f"A request may hold {messages.MOST_BYTES // 2**20} MiB, {messages.MOST_CASES:,} cases "
    f"and {messages.MOST_EVENTS:,} events."
)


def create_app(run: Run) -> FastAPI:
    """The ASGI application that answers with `run`, whose model is loaded now."""
    trained = read_run(run.path)
    shape: Any = messages.SHAPES[run.record.data.kind]
    schemas, components = msgspec.json.schema_components(
        [Question[shape], Answer, Refusal, Health], ref_template="#/components/schemas/{name}"
    )
    asked, answered, refused, healthy = (
        {"content": {"application/json": {"schema": schema}}} for schema in schemas
    )
    # One thread does all the work: more would only contend, and /health still answers meanwhile.
    worker = ThreadPoolExecutor(max_workers=1)
    app = FastAPI(title="procinv", version=__version__, description=_LIMITS, redoc_url=None)

    def respond(body: bytes) -> Response:
        # A refusal is made here too: an exception would carry the decoded body along with it.
        try:
            return _response(answer(trained, *decode_question(body, shape)))
        except BadRequestError as error:
            return _refusal(error)

    @app.get("/health", responses={200: healthy})
    async def health() -> Response:
        """Whether the server is up, and which run it serves."""
        return _response(Health("ok", run.name))

    @app.post(
        "/predict",
        responses={200: answered, 413: refused, 422: refused},
        openapi_extra={"requestBody": {"required": True, **asked}},
    )
    async def predict(request: Request) -> Response:
        """What follows in each case, taken as a running case, in the order given."""
        try:
            body = await _body(request)
            return await asyncio.get_running_loop().run_in_executor(worker, respond, body)
        except BadRequestError as error:
            return _refusal(error)
        except (ClientDisconnect, asyncio.CancelledError):
            return _refusal(bad_field("body", "The server is stopping. Ask again.", 503))

    app.openapi()["components"] = {"schemas": components}
    return app


async def _body(request: Request) -> bytes:
    """Reading stops once it is too large, whatever length its header claims."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > messages.MOST_BYTES:
            raise bad_field("body", f"It is too large. {_LIMITS}", 413)
    if "json" not in request.headers.get("content-type", "").partition(";")[0].lower():
        raise bad_field("body", "Send JSON, with the header Content-Type: application/json.")
    return bytes(body)


def _refusal(error: BadRequestError) -> Response:
    return _response(Refusal(error.problems), error.status)


def _response(message: msgspec.Struct, status: int = 200) -> Response:
    return Response(msgspec.json.encode(message), status, media_type="application/json")
