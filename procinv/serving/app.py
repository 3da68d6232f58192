"""The routes, and the answers to bad requests."""

import asyncio
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import HTTPException, RequestValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from procinv import __version__
from procinv.run import Run
from procinv.runs.stored import read_run
from procinv.serving import messages
from procinv.serving.answers import answer
from procinv.serving.messages import Answer, BadRequestError, Health, Problem, Refusal

_QUESTIONS = {
    "log": messages.LogQuestion,
    "text": messages.TextQuestion,
    "sensor": messages.SensorQuestion,
}
_MOST_PROBLEMS = 20
_LIMITS = (
    f"A request may hold {messages.MOST_BYTES // 2**20} MiB, {messages.MOST_CASES:,} cases "
    f"and {messages.MOST_EVENTS:,} events."
)


def create_app(run: Run) -> FastAPI:
    """The ASGI application that answers with `run`, whose model is loaded now."""
    trained = read_run(run.path, run.record)
    question_shape: Any = _QUESTIONS[run.record.data.kind]
    # One thread does all the work: more would only contend, and /health still answers meanwhile.
    worker = ThreadPoolExecutor(max_workers=1)
    app = FastAPI(title="procinv", version=__version__, description=_LIMITS, redoc_url=None)
    app.add_middleware(_LimitedBody)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(BadRequestError)(_refused)
    app.exception_handler(_TooLargeError)(_too_large)

    @app.get("/health")
    async def health() -> Health:
        """Whether the server is up, and which run it serves."""
        return Health(status="ok", run=run.name)

    @app.post(
        "/predict",
        response_model_exclude_defaults=True,
        responses={413: {"model": Refusal}, 422: {"model": Refusal}},
    )
    async def predict(question: question_shape) -> Answer:
        """What follows in each case, taken as a running case, in the order given."""
        return await asyncio.get_running_loop().run_in_executor(worker, answer, trained, question)

    return app


class _TooLargeError(HTTPException):
    """FastAPI lets only its own kind of exception through while it reads a body."""


class _LimitedBody:
    """Stops reading a body once it is too large, whatever length its header claims."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > messages.MOST_BYTES:
                raise _TooLargeError(413)
            return message

        await self.app(scope, counting, send)


async def _too_large(request: Request, error: _TooLargeError) -> Response:
    return _refusal([Problem(field="body", message=f"It is too large. {_LIMITS}")], 413)


async def _refused(request: Request, error: BadRequestError) -> Response:
    return _refusal([error.problem], error.status)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        hint = "Send JSON, with the header Content-Type: application/json."
        return _refusal([Problem(field="body", message=hint)], 422)
    return _refusal(map(_problem, error.errors()[:_MOST_PROBLEMS]), 422)


def _problem(error: dict[str, Any]) -> Problem:
    if error["type"] == "json_invalid":
        place = f"at character {error['loc'][1]}: {error['ctx']['error']}"
        return Problem(field="body", message=f"It is not valid JSON {place}.")
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"][1:])
    return Problem(field="".join(steps).removeprefix(".") or "body", message=error["msg"])


def _refusal(problems: Iterable[Problem], status: int) -> Response:
    document = Refusal(detail=list(problems)).model_dump()
    return Response(json.dumps(document), status, media_type="application/json")
