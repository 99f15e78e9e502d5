"""An OTLP receiver, and what a whole trace looks like."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from support.processes import wait_until

GIT_SEARCH = "codesearch.v1.CodeSearchService/GitSearch"
ADD_REPOSITORY = "codesearch.v1.RepositoryService/AddRepository"

# Each span is the parent of the next.
SEARCH_PATH = [
    ("gateway", "POST /api/v1/messages"),
    ("gateway", "request_codesearch_code_list"),
    ("gateway", GIT_SEARCH),
    ("agent", GIT_SEARCH),
    ("agent", "chroma query"),
]
INDEXING_PATH = [
    ("gateway", "POST /api/ragserver/v1/rag/repositories"),
    ("gateway", ADD_REPOSITORY),
    ("agent", ADD_REPOSITORY),
    ("agent", "publish repository event"),
    ("indexer", "index repository"),
    ("indexer", "embed repository"),
    ("indexer", "chroma add"),
]


@dataclass(frozen=True)
class Span:
    id: str
    parent: str
    service: str
    name: str


class Trace:
    """A caller's trace, to be continued."""

    def __init__(self):
        self.id, self.root = secrets.token_hex(16), secrets.token_hex(8)
        self.traceparent = f"00-{self.id}-{self.root}-01"
        self.headers = {"traceparent": self.traceparent}

    def wait_for_path(self, read_spans, path, one_process=False):
        """Wait until the spans hold an unbroken line from the caller's span along the path."""

        def is_whole():
            spans, parents = read_spans(self.id), {self.root}
            for service, name in path:
                step = ("codesearch" if one_process else f"codesearch-{service}", name)
                parents = {span.id for span in spans if span.parent in parents and (span.service, span.name) == step}
            return parents

        wait_until(is_whole, lambda: f"{path} in {read_spans(self.id)}")


class OtlpReceiver(trace_service_pb2_grpc.TraceServiceServicer):
    """Takes spans over HTTP at `.http_url` and over gRPC at `.grpc_url`."""

    def __init__(self, host="127.0.0.1", http_port=0):
        self.batches = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if self.path == "/v1/traces":
                    receiver.Export(trace_service_pb2.ExportTraceServiceRequest.FromString(body), None)
                self.send_response(200 if self.path == "/v1/traces" else 404)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer((host, http_port), Handler)
        self._grpc = grpc.server(ThreadPoolExecutor(1))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, self._grpc)
        self.http_url = f"http://{host}:{self._http.server_port}"
        self.grpc_url = f"http://{host}:{self._grpc.add_insecure_port(f'{host}:0')}"

    def Export(self, request, context):
        self.batches.extend(request.resource_spans)
        return trace_service_pb2.ExportTraceServiceResponse()

    def spans(self, trace_id):
        return [
            Span(span.span_id.hex(), span.parent_span_id.hex(), _service(batch), span.name)
            for batch in list(self.batches)
            for scope in batch.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace_id
        ]

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        self._grpc.start()
        return self

    def __exit__(self, *_):
        self._grpc.stop(0)
        self._http.shutdown()
        self._http.server_close()


def _service(batch):
    return next(pair.value.string_value for pair in batch.resource.attributes if pair.key == "service.name")
