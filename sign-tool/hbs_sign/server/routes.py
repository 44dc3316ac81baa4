"""The HTTP interface. Each route passes the gate, calls one operation, and returns its result."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import asdict
from operator import attrgetter
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from ..errors import SignToolError, UsageError
from ..keys.protocol import Answer, Approval, Health, KeyDescription, Kind, NextLeaf, Refusal
from ..keys.pubkey import encode_public
from ..ledger.status import KeyStatus
from ..operations.reporting import KeyLog
from ..schemes import Tuning
from ..schemes.tuning import MAX_BITS
from .gate import Gate
from .limits import bounded, received
from .refusals import refusal_of

_READ = (attrgetter("readers"), "read")
_WHAT = {"image": "images", "bootloader": "bootloaders", "file": "files", "trust": "trust lists"}
_INTEGER_LIMIT = 1 << 31
_BYTES: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _gate(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


async def _tuning(
    tune: Annotated[int, Query(ge=0, le=MAX_BITS, description="Try 2^tune counters.")] = 0,
    tune_time: Annotated[float | None, Query(description="Search for so many seconds.")] = None,
    tune_steps: Annotated[
        int | None, Query(ge=1, lt=_INTEGER_LIMIT, description="Stop at so few steps.")
    ] = None,
) -> Tuning:
    return Tuning(tune, tune_time, tune_steps)


TheGate = Annotated[Gate, Depends(_gate)]
Asked = Annotated[Tuning, Depends(_tuning)]

# This only describes the token. The gate checks it.
_bearer = HTTPBearer(
    auto_error=False, bearerFormat="JWT", description="An OIDC token, or else a client certificate."
)
guarded = APIRouter(
    dependencies=[Depends(_bearer)],
    responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
)
public = APIRouter()


@guarded.get("/keys/{name}")
async def describe_key(name: str, request: Request, gate: TheGate) -> KeyDescription:
    """The public key, as PEM."""
    async with gate.to_key(request, name, *_READ):
        key = gate.keys[name].public
        pem = encode_public(key, "pem").decode()
        return KeyDescription(pem, key.type.name, key.hash.hex(), gate.config.limits.max_size)


@guarded.get("/keys/{name}/status")
async def status(name: str, request: Request, gate: TheGate) -> KeyStatus:
    """How much of the key is left."""
    async with gate.to_key(request, name, *_READ) as visit:
        return await visit.account.run(gate.keys[name].status)


@guarded.get("/keys/{name}/log")
async def log(
    name: str, request: Request, gate: TheGate, last: Annotated[int | None, Query(ge=1)] = None
) -> KeyLog:
    """What became of each leaf, and who asked for it."""
    async with gate.to_key(request, name, *_READ) as visit:
        limit = gate.config.limits.log_lines
        lines = min(last or limit + 1, limit + 1)
        found = await visit.account.run(lambda: gate.keys[name].log(lines), slow=True)
        if len(found.log) > limit:
            raise UsageError(f"this server sends at most the last {limit} lines (log_lines)")
        return found


@guarded.post("/keys/{name}/sign/{kind}", openapi_extra=_BYTES)
async def sign(
    name: str,
    kind: Kind,
    request: Request,
    gate: TheGate,
    tuning: Asked,
    release: Annotated[bool, Query(description="Allow spending a leaf of a release key.")] = False,
    image_name: Annotated[str | None, Query(description="For the policy.")] = None,
    dry_run: Annotated[bool, Query(description="Check the request, and sign nothing.")] = False,
) -> Answer:
    """Sign an image's header, plain payload and protected TLVs, or a file, or a trust list.

    An image with the bootloader's role is of the kind `bootloader`.
    Repeating a request costs no second leaf.
    """
    deed = f"sign {_WHAT[kind]} with"
    async with gate.to_key(request, name, lambda key: key.signers(kind), deed) as visit:
        key, limits = gate.keys[name], gate.config.limits
        tuning = bounded(tuning, key.public.type, limits)
        async with received(request, limits) as body:
            with gate.monitor.seconds.labels(name).time():
                answer = await visit.account.run(
                    lambda: key.sign(
                        visit.caller,
                        visit.account.name,
                        kind,
                        body.read(),
                        tuning,
                        release=release,
                        image_name=image_name,
                        dry_run=dry_run,
                    ),
                    slow=tuning.enabled or not key.public.type.stateful,
                )
        if not dry_run:
            gate.monitor.signatures.labels(name, kind, str(answer.reused).lower()).inc()
        return answer


@guarded.post("/keys/{name}/next-leaf", openapi_extra=_BYTES)
async def next_leaf(name: str, request: Request, gate: TheGate, tuning: Asked) -> NextLeaf:
    """The leaf that would sign this image hash or trust list, to see first if it is revoked."""
    async with gate.to_key(request, name, *_READ) as visit:
        key, limits = gate.keys[name], gate.config.limits
        tuning = bounded(tuning, key.public.type, limits)
        async with received(request, limits) as body:
            return NextLeaf(await visit.account.run(lambda: key.next_leaf(body.read(), tuning)))


@guarded.get("/keys/{name}/approvals")
async def approvals(name: str, request: Request, gate: TheGate) -> list[Approval]:
    """The digests that have been requested or approved, and have not expired."""
    async with gate.to_key(request, name, *_READ) as visit:
        return await visit.account.run(gate.keys[name].approvals.listed)


@guarded.post("/keys/{name}/approvals/{digest}")
async def approve(
    name: str,
    digest: Annotated[str, Path(pattern="^[0-9a-f]{64}$")],
    request: Request,
    gate: TheGate,
    kind: Kind | None = None,
) -> Approval:
    """Approve one digest. Its kind is needed only if no request for it is waiting."""
    async with gate.to_key(request, name, attrgetter("approvers"), "approve for") as visit:
        book = gate.keys[name].approvals
        return await visit.account.run(lambda: book.approve(visit.caller, digest, kind))


@guarded.get("/metrics", response_class=Response)
async def metrics(request: Request, gate: TheGate) -> Response:
    """Prometheus metrics of the keys that the caller may read."""
    keys = gate.config.keys
    async with gate.enter(request, gate.config.readers, "read any key") as visit:
        names = [name for name, key in keys.items() if visit.caller.among(key.readers)]
        text = await visit.account.run(lambda: gate.monitor.exposition(names))
        return Response(text, media_type=CONTENT_TYPE_LATEST)


@guarded.get("/openapi.json", response_class=JSONResponse)
async def description(request: Request, gate: TheGate) -> Response:
    """This description."""
    async with gate.enter(request, gate.config.readers, "read any key"):
        return JSONResponse(request.app.openapi())


@public.get("/health", responses={503: {"model": Health}})
async def health(response: Response, gate: TheGate) -> Health:
    """Open to anyone, so it says no more than yes or no."""
    response.status_code = 200 if gate.monitor.healthy else 503
    return Health(gate.monitor.healthy)


async def _refuse(request: Request, error: Exception) -> Response:
    status = None
    if isinstance(error, RequestValidationError):
        error = UsageError(
            "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        )
    elif isinstance(error, HTTPException):
        status, error = error.status_code, UsageError(f"{error.detail}; see /openapi.json")
    elif not isinstance(error, SignToolError):
        error = SignToolError("the server failed; its log says why")
    usual, refusal = refusal_of(error)
    status = status or usual
    (await _gate(request)).record(request, status, refusal.message)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse(asdict(refusal), status, headers)


def application(gate: Gate) -> FastAPI:
    @contextlib.asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(gate.monitor.watch(name)) for name in gate.keys]
        yield
        for task in tasks:
            task.cancel()

    failures = (SignToolError, RequestValidationError, HTTPException, Exception)
    app = FastAPI(
        title="mcuboot-hbs signing server",
        version="1",
        openapi_url=None,  # FastAPI's own route for it, and its pages, would be open to anyone
        redirect_slashes=False,
        lifespan=watching,
        exception_handlers=dict.fromkeys(failures, _refuse),
    )
    app.state.gate = gate
    app.include_router(guarded)
    app.include_router(public)
    return app
